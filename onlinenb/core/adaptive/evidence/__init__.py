"""One file for each kind of evidence. They are listed in `terms.py`."""
