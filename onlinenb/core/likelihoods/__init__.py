"""One file for each textbook likelihood."""
