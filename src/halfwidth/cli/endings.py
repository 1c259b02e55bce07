"""How a command ends when it cannot finish: one message, an exit code, and no draft left."""

import contextlib
import signal
import sys
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from typing import NoReturn

from halfwidth.cli.terminal import tell
from halfwidth.core.errors import HalfwidthError


@contextlib.contextmanager
def orderly() -> Iterator[None]:
    # Left alone, these end the process on the spot, and its drafts and workers stay behind.
    stops = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    caught = [stop for stop in stops if signal.getsignal(stop) == signal.SIG_DFL]
    for stop in caught:
        signal.signal(stop, lambda number, _: sys.exit(128 + number))
    try:
        yield
    except (HalfwidthError, OSError) as error:
        _fail(str(error))
    except MemoryError:
        _fail("Out of memory. Take a sample of the rows, or give fewer --jobs.")
    except BrokenExecutor:
        _fail("A worker process was killed, most often for want of memory. Give fewer --jobs.")
    finally:
        for stop in caught:
            signal.signal(stop, signal.SIG_DFL)


def _fail(message: str) -> NoReturn:
    tell(f"Error: {message}")
    sys.exit(2)
