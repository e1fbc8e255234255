"""Joining late labels to their events. Start at `joiner.py`."""
