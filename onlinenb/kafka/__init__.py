"""Kafka as a source, a sink and a checkpoint store. Only `client` imports kafka-python."""
