"""Long work in other processes, where it slows no other request and can be stopped."""

import asyncio
import contextlib
import os
import secrets
import signal
import tempfile
import threading
import time
import warnings
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Literal, TypeVar

from halfwidth.core.errors import HalfwidthError
from halfwidth.core.findings import Finding
from halfwidth.runtime import cores
from halfwidth.runtime.processes import end_with_parent, process_context
from halfwidth.web import limits
from halfwidth.web.limits import RefusedError
from halfwidth.web.wording import finding_json, for_the_page, remedies_in
from halfwidth.workflows.log import Listener, Stage
from halfwidth.workflows.studies.folder import WORK

_POLL_SECONDS = 0.02
_KEPT = 20  # a judgement: a page asks for its finished job long before so many more have ended
_NO_ANSWER = "The work ended without an answer. The server's log may say why."
_Result = TypeVar("_Result")


@dataclass(eq=False)
class Job:
    """Work that goes on whether or not a page is waiting for it."""

    kind: str
    command: str | None
    id: str = field(default_factory=lambda: secrets.token_hex(6))
    state: Literal["running", "done", "failed", "cancelled"] = "running"
    stages: list[Stage] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    result: Any = None
    error: RefusedError | None = None
    is_unwanted: bool = False
    _start: float = field(default_factory=time.monotonic)
    _end: float | None = None

    def hear(self, event: Finding | Stage) -> None:
        """One stage may run inside another."""
        if isinstance(event, Finding):
            self.findings.append(event)
            return
        others = [stage for stage in self.stages if stage.label != event.label]
        self.stages = others if event.is_over else [*others, event]

    def as_json(self) -> dict[str, Any]:
        stages, stage, error = self.stages, None, None
        if stages and self.state == "running":
            stage = replace(stages[-1], label=for_the_page(stages[-1].label))
        if self.error is not None:
            said = self.error.message
            error = {"error": for_the_page(said), "remedies": remedies_in(said)}
        return {
            "id": self.id,
            "kind": self.kind,
            "state": self.state,
            "stage": stage,
            "seconds": round((self._end or time.monotonic()) - self._start, 1),
            "command": self.command,
            "findings": [finding_json(finding) for finding in self.findings],
            "result": self.result,
            "error": error,
        }


class Jobs:
    """`preload` is a module that imports what the jobs need. `scratch` gives a folder for them."""

    def __init__(self, preload: str, scratch: Callable[[], Path] | None = None) -> None:
        self._context, self._scratch = process_context(preload), scratch
        self._turns, self._present = asyncio.Semaphore(limits.RUNNING), 0
        self._jobs: dict[str, tuple[Job, asyncio.Task[None]]] = {}

    async def run(
        self, work: Callable[[], _Result], is_abandoned: Callable[[], Awaitable[bool]]
    ) -> _Result:
        """For a request that waits, and so within the limit of time."""
        self._make_room()
        self._present += 1
        try:
            async with self._turns:
                start = time.monotonic()

                async def check() -> None:
                    if await is_abandoned():
                        raise RefusedError(400, "The request was withdrawn.")
                    if time.monotonic() - start > limits.SECONDS:
                        limit = f"That takes more than the limit of {limits.SECONDS} seconds."
                        raise RefusedError(413, f"{limit} Ask for less, or use the command line.")

                found: _Result = await self._in_process(partial(_on_one_core, work), check)
                return found
        finally:
            self._present -= 1

    def start(
        self,
        kind: str,
        work: Callable[..., Any],
        command: str | None = None,
        finish: Callable[[Any], Any] | None = None,
    ) -> Job:
        """`work` is called with a listener as `progress`. Call this in the server's own loop.

        `finish` gets its result in this process, and gives the job's. So a job that saves its
        files there has changed nothing if it is cancelled.
        """
        if sum(job.state == "running" for job, _ in self._jobs.values()) > limits.RUNNING:
            raise RefusedError(429, "Too much is running already. Try again when it has ended.")
        job = Job(kind, command)
        self._jobs[job.id] = job, asyncio.create_task(self._see_through(job, work, finish))
        ended = [own.id for own, _ in self._jobs.values() if own.state != "running"]
        for old in ended[:-_KEPT]:
            del self._jobs[old]
        return job

    def find(self, name: str) -> Job:
        if name not in self._jobs:
            raise RefusedError(404, "That work is not known. The server may have been restarted.")
        return self._jobs[name][0]

    def latest(self, *kinds: str) -> Job | None:
        found = [job for job, _ in list(self._jobs.values()) if job.kind in kinds]
        return found[-1] if found else None

    async def cancel(self, name: str) -> Job:
        """It returns once the process is gone. A job that is saving its result ends as done."""
        job = self.find(name)
        job.is_unwanted = True
        await asyncio.shield(self._jobs[name][1])
        return job

    async def close(self) -> None:
        for name in list(self._jobs):
            await self.cancel(name)

    def _make_room(self) -> None:
        if self._present >= limits.RUNNING + limits.WAITING:
            raise RefusedError(429, "Too many searches and tables are waiting. Try again shortly.")

    async def _see_through(
        self, job: Job, work: Callable[..., Any], finish: Callable[[Any], Any] | None
    ) -> None:
        async def check() -> None:
            if job.is_unwanted:
                raise RefusedError(400, "The work was cancelled.", "cancelled")

        try:
            found = await self._in_process(partial(_with_progress, work), check, job.hear)
            job.result = found if finish is None else await asyncio.to_thread(finish, found)
            job.state = "done"
        except HalfwidthError as error:
            refused = RefusedError.of(error)
            if refused.code == "cancelled":
                job.state = "cancelled"
            else:
                job.error, job.state = refused, "failed"
        finally:
            if job.state == "running":
                job.error, job.state = RefusedError(500, _NO_ANSWER), "failed"
            job._end = time.monotonic()

    async def _in_process(
        self,
        work: Callable[[Listener], Any],
        check: Callable[[], Awaitable[None]],
        listener: Listener | None = None,
    ) -> Any:
        """`check` is called while the work runs, and ends it by raising."""
        ours, theirs = self._context.Pipe(duplex=False)
        inside = None if self._scratch is None else self._scratch()
        # The folder is made here, so that it goes even if the job is killed.
        with ours, tempfile.TemporaryDirectory("", WORK, inside, True) as folder:
            # Python lets a daemon start no workers, and a fit may want some.
            process = self._context.Process(
                target=_job, args=(work, theirs, folder), daemon=listener is None
            )
            with theirs:
                await asyncio.to_thread(process.start)
            try:
                while True:
                    await check()
                    if not ours.poll():
                        await asyncio.sleep(_POLL_SECONDS)
                        continue
                    is_last, found = await asyncio.to_thread(ours.recv)
                    if isinstance(found, RefusedError):
                        raise found
                    if is_last:
                        return found
                    if listener is not None:
                        listener(found)
            # A dead job's pipe gives EOFError, but OSError inside an answer and on Windows.
            except (EOFError, OSError) as error:
                raise RefusedError(500, _NO_ANSWER) from error
            finally:
                process.kill()
                process.join()


def _job(work: Callable[[Listener], Any], answer: Connection, folder: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which ends its jobs.
    end_with_parent()
    tempfile.tempdir, sending = folder, threading.Lock()

    def send(found: object, *, is_last: bool = False) -> None:
        with sending:
            answer.send((is_last, found))

    with warnings.catch_warnings(action="ignore"):
        try:
            send(work(send), is_last=True)
        except HalfwidthError as error:
            send(RefusedError.of(error))
        except MemoryError:
            send(RefusedError(413, "That does not fit in the memory. Take a sample of the rows."))


def _on_one_core(work: Callable[[], _Result], listener: Listener) -> _Result:
    """It gives way to the server's own answers. A fit need not, as it leaves a core for those."""
    with contextlib.suppress(AttributeError):  # Windows has no such call.
        os.nice(10)
    with cores.limited_to(1):
        return work()


def _with_progress(work: Callable[..., _Result], listener: Listener) -> _Result:
    return work(progress=listener)
