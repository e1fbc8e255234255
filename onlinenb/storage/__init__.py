"""Stored data: the sealed envelope, model files, and migrations from older formats."""
