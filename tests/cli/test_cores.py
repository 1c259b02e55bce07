import os
import signal
import sys
import time

import joblib
import pytest

from halfwidth.cli import cores
from halfwidth.cli.terminal import clean_exit


@pytest.fixture
def four_cores(monkeypatch):
    """And a user whose environment gives each process all of them."""
    monkeypatch.setattr(joblib, "cpu_count", lambda: 4)
    monkeypatch.setattr(cores, "threadpool_info", lambda: [{"num_threads": 4}])
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "4")


@pytest.mark.usefixtures("four_cores")
def test_processes_times_threads_stay_within_the_cores():
    with cores.limited(64):
        assert joblib.effective_n_jobs(None) == 4
    with cores.limited(2):
        names = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "PJRT_NPROC")
        assert joblib.Parallel()(map(joblib.delayed(os.getenv), names)) == ["2"] * 3


@pytest.mark.usefixtures("four_cores")
def test_a_worker_that_grew_is_replaced_without_a_word(recwarn):
    def hoard():
        vars(sys).setdefault("hoard", []).append(b"x" * 320_000_000)
        time.sleep(1.1)
        return os.getpid()

    with cores.limited(2):
        workers = joblib.Parallel(batch_size=1)(joblib.delayed(hoard)() for _ in range(6))
    assert len(set(workers)) > 2
    assert not recwarn.list


@pytest.mark.usefixtures("four_cores")
def test_a_killed_worker_or_a_full_memory_gives_one_message(capsys):
    with pytest.raises(SystemExit, match="2"), clean_exit(), cores.limited(2):
        joblib.Parallel()([joblib.delayed(signal.raise_signal)(signal.SIGTERM)])
    with pytest.raises(SystemExit, match="2"), clean_exit():
        raise MemoryError
    assert [line[:22] for line in capsys.readouterr().err.splitlines()] == [
        "Error: A worker proces",
        "Error: Out of memory. ",
    ]
