"""Telling a fit, however deep inside other models, that its model will not be kept."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_ONLY_TESTED = ContextVar("only_tested", default=False)


@contextmanager
def only_tested() -> Iterator[None]:
    """A model that is fitted in here only predicts held-out rows, and is then thrown away.

    So it need not measure how much each source helped, or be fit for saving. Its predictions are
    the same either way.
    """
    token = _ONLY_TESTED.set(True)
    try:
        yield
    finally:
        _ONLY_TESTED.reset(token)


def is_only_tested() -> bool:
    return _ONLY_TESTED.get()
