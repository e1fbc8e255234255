"""AdaptiveNB: a list of evidence terms, weighed by one optimiser. Start at `engine.py`."""
