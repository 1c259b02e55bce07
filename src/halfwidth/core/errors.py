"""The errors and the warning that halfwidth raises."""

import warnings


class HalfwidthError(Exception):
    """The base of every error that halfwidth raises."""


class InputError(HalfwidthError, ValueError):
    """A value, row, column or argument is wrong. The message names it."""


class InputTypeError(InputError, TypeError):
    """An input is of a kind that cannot be used at all."""


class RowError(InputError):
    """The message says "row N" of the `row` at that position, for want of its place in a file."""

    def __init__(self, message: str, row: int) -> None:
        super().__init__(message)
        self.row = row

    def __reduce__(self) -> tuple[type, tuple[str, int]]:
        return type(self), (self.args[0], self.row)

    def placed(self, place: str) -> InputError:
        return InputError(str(self).replace(f"row {self.row}", place, 1))


class FitError(InputError):
    """These rows do not determine a model: they are too few, or its fit does not converge."""


class UnavailableError(HalfwidthError, ValueError):
    """The method cannot know what was asked, such as a density from an interval alone."""


class ModelFileError(InputError):
    """A model cannot be saved, or a file cannot be opened as a model."""


class MissingLibraryError(HalfwidthError, ImportError):
    """A method needs a library that this machine lacks. The message says how to get it."""


class HalfwidthWarning(UserWarning):
    """The result is valid, but probably not what was hoped for."""


class FindingWarning(HalfwidthWarning):
    """A warning that the model also keeps among its `findings_`, with more detail."""


def warn(message: str, category: type[HalfwidthWarning] = HalfwidthWarning, depth: int = 0) -> None:
    """`depth` counts the calls between the public function and this one's caller."""
    warnings.warn(message, category, stacklevel=3 + depth)
