"""Correcting a fitted model by the results that have come in since."""
