"""What matters: the effect of each input, and its share of the variation."""
