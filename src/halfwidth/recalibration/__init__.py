"""Wrappers that correct a model's own distribution on held-out rows."""
