"""What some models can do. A wrapper asks for these, and never what a model is."""

from typing import Protocol, runtime_checkable

from halfwidth.core.arrays import Array, Data
from halfwidth.core.findings import Finding
from halfwidth.core.prediction import Prediction


@runtime_checkable
class HasGradient(Protocol):
    def predict_gradient(self, X: Data) -> Array:
        """The slope of the mean by each input, shape (n, d), in the units of the data."""


@runtime_checkable
class HasLeaveOneOut(Protocol):
    def leave_one_out(self, groups: Data = None) -> Prediction:
        """Each training row's prediction by the same model without it, or without its group."""


@runtime_checkable
class HasDiagnoses(Protocol):
    def diagnose(self, groups: Data = None) -> tuple[Finding, ...]:
        """Which of the model's assumptions its training rows contradict."""
