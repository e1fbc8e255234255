"""An input of any kind becomes an `Event`. Reading changes nothing in a model."""
