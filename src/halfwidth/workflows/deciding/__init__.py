"""What forms need of `suggest` and `optimize`: their arguments row by row, and their results."""
