"""Containers: tables of floats, and the vocabulary."""
