"""Sharing this machine's cores among processes and their threads."""

import contextlib
import os
import threading
import time
import warnings
from collections.abc import Iterator

import joblib
from threadpoolctl import threadpool_info, threadpool_limits


@contextlib.contextmanager
def limited(jobs: int = 1) -> Iterator[None]:
    """Every joblib loop inside gets `jobs` processes, whose threads together fill the cores.

    We use joblib's count of the cores: it respects a container's quota, and BLAS and XLA do not.
    """
    cores = joblib.cpu_count()
    jobs = min(joblib.effective_n_jobs(jobs), cores)
    own = min([cores, *(pool["num_threads"] for pool in threadpool_info())])
    each = min(own, cores // jobs)
    with (
        threadpool_limits(own),
        joblib.parallel_config(
            "loky",
            n_jobs=jobs,
            inner_max_num_threads=each,
            initializer=_start_worker,
            initargs=(each, os.getpid()),
        ),
        warnings.catch_warnings(),
    ):
        # joblib replaces a worker that has grown or idled, between two jobs. No work is lost.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
        yield


def _start_worker(threads: int, parent: int) -> None:
    # XLA sizes its pool by this variable, which is not among those that joblib sets.
    os.environ["PJRT_NPROC"] = str(threads)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """A parent that is killed outright cannot stop its workers, so they watch for that."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
