"""Factorisations and optimisers, with no knowledge of any model."""
