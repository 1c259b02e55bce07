"""Conformal prediction: intervals with a coverage guarantee, around any model."""

from halfwidth.conformal.quantile import threshold

__all__ = ["threshold"]
