"""Snapshots, the journal, and recovering from them. `folder.py` has the order of writes."""
