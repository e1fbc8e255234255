"""Bytes to events and back: JSON Lines and tables."""
