"""What AdaptiveNB adds to the textbook likelihoods."""
