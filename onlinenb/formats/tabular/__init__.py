"""Tables in other formats. Each is turned into CSV as it is read, so it gives the same result."""
