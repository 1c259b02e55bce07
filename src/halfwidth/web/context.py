"""What every route works with: the model, the study if there is one, and where work can run."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Protocol, TypeVar

from fastapi import Depends, Request, Response

from halfwidth.runtime.threads import Threads
from halfwidth.tables.output import to_json
from halfwidth.web.jobs import Jobs
from halfwidth.web.limits import RefusedError
from halfwidth.web.model_source import Served
from halfwidth.web.requests import JSON
from halfwidth.web.study import Study

# A judgement: more threads would only take turns at Python's lock.
_THREADS = 4
# A judgement: many requests may wait for one reading of the sheet, and others must get past them.
_WAITING_THREADS = 32
_TRIES = 3  # a judgement: a file that changes so often is still being written
_Result = TypeVar("_Result")


class Source(Protocol):
    """It follows a model's file. `problem` says why `current` is not what that file holds now."""

    @property
    def problem(self) -> str | None: ...

    def current(self) -> Served: ...


class Context:
    def __init__(self, source: Source, jobs: Jobs, study: Study | None = None) -> None:
        self.source, self.jobs, self._study = source, jobs, study
        # Reading a long sheet must not hold up the model's answers, so each has its own threads.
        self._for_the_model, self._for_the_study = Threads(_THREADS), Threads(_WAITING_THREADS)

    @property
    def is_study(self) -> bool:
        return self._study is not None

    @property
    def study(self) -> Study:
        if self._study is None:
            raise RefusedError(404, "This server shows one model, and has no study.")
        return self._study

    async def answer(self, work: Callable[[], object]) -> Response:
        """Short work, whose result is sent as JSON."""
        return await _as_json(self._for_the_study, work)

    async def reread(self, work: Callable[[], object]) -> Response:
        """The same for work that only reads, which starts again if a file changes under it."""
        for _ in range(_TRIES - 1):
            try:
                return await self.answer(work)
            except RefusedError as error:
                if error.code != "conflict":
                    raise
        return await self.answer(work)

    async def quickly(self, answer: Callable[[Served], dict[str, Any]]) -> Response:
        """The same for a question to the model, whose version goes with the answer."""

        def work() -> dict[str, Any]:
            served = self.source.current()
            return answer(served) | {"version": served.version}

        return await _as_json(self._for_the_model, work)

    async def slowly(
        self, request: Request, answer: Callable[..., _Result], *given: Any
    ) -> _Result:
        """A long question to the model, which is dropped if the page no longer waits for it."""
        work = partial(answer, await asyncio.to_thread(self.source.current), *given)
        return await self.jobs.run(work, request.is_disconnected)


async def _as_json(threads: Threads, work: Callable[[], object]) -> Response:
    found = await asyncio.wrap_future(threads.start(lambda: to_json(work(), None)))
    return Response(found, media_type=JSON)


async def _context(request: Request) -> Context:
    found: Context = request.app.state.context
    return found


Here = Annotated[Context, Depends(_context)]
