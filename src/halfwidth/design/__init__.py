"""Choosing inputs: what may be tried, what is wanted, and the search for the best."""
