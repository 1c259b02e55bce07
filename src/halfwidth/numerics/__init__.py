"""Factorisations, optimisers and samplers, with no knowledge of any model."""
