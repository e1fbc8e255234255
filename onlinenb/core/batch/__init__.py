"""Many rows at once. `routes.py` decides which kernel applies."""
