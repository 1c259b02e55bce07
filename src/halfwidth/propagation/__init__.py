"""Carrying error in the inputs through any model."""
