"""The public classes, and the files that hold them."""
