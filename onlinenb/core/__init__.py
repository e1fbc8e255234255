"""The compiled core: likelihoods, the tokeniser, and the engines that sum them. No I/O."""
