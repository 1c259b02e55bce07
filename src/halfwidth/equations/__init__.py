"""A formula with constants to estimate, and a Gaussian process for what it misses."""
