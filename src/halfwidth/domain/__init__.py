"""Where the training data lie."""
