"""Sharing this machine's cores among processes and their threads."""

import contextlib
import os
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
            initializer=_limit_jax,
            initargs=(each,),
        ),
        warnings.catch_warnings(),
    ):
        # joblib replaces a worker that has grown or idled, between two jobs. No work is lost.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
        yield


def _limit_jax(threads: int) -> None:
    """XLA sizes its pool by this variable, which is not among those that joblib sets."""
    os.environ["PJRT_NPROC"] = str(threads)
