"""The two applications: a whole study, and the part of it that only reads one model.

Every error is JSON with the message under "error".
"""

import contextlib
import importlib
import pkgutil
from collections.abc import AsyncIterator

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException

from halfwidth.core.errors import HalfwidthError
from halfwidth.web import guard, routes
from halfwidth.web.context import Context
from halfwidth.web.guard import error_response
from halfwidth.web.jobs import Jobs
from halfwidth.web.limits import RefusedError
from halfwidth.web.model_source import ModelSource
from halfwidth.web.study import Study
from halfwidth.web.wording import for_the_page, remedies_in

PRELOAD = "halfwidth.web.preload"
_MODULES = [
    importlib.import_module(found.name)
    for found in pkgutil.iter_modules(routes.__path__, f"{routes.__name__}.")
]


def application(source: ModelSource, hosts: guard.Hosts) -> FastAPI:
    """That of `serve`."""
    return _application(Context(source, Jobs(__name__)), hosts, None)


def study_application(study: Study, hosts: guard.Hosts, token: str | None = None) -> FastAPI:
    """That of `app`. With a `token`, it answers only those who have that."""
    jobs = Jobs(PRELOAD, study.folder.private)
    return _application(Context(study.model, jobs, study), hosts, token)


def _application(context: Context, hosts: guard.Hosts, token: str | None) -> FastAPI:
    @contextlib.asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        yield
        await context.jobs.close()

    # FastAPI's own pages fetch scripts from elsewhere, so they are turned off.
    app = FastAPI(openapi_url=None, docs_url=None, redoc_url=None, lifespan=lifespan)
    app.state.context = context
    app.add_middleware(guard.Guard, hosts=hosts, token=token)
    for module in _MODULES:
        for name in ("router", "study_router") if context.is_study else ("router",):
            if hasattr(module, name):
                app.include_router(getattr(module, name))

    @app.exception_handler(HalfwidthError)
    def refusal(request: Request, error: HalfwidthError) -> Response:
        refused = RefusedError.of(error)
        message = for_the_page(refused.message, read_only=not context.is_study)
        remedies = remedies_in(refused.message) if context.is_study else []
        return error_response(refused.status, message, refused.code, remedies)

    @app.exception_handler(HTTPException)
    def no_such_route(request: Request, error: HTTPException) -> Response:
        return error_response(
            error.status_code, f"{error.detail}: {request.method} {request.scope['path'][:100]}"
        )

    @app.exception_handler(Exception)
    def failure(request: Request, error: Exception) -> Response:
        return error_response(500, "The server failed on this request. Its log says why.")

    return app
