"""Running the server. The libraries that it needs may be missing, so they are imported late."""

import importlib
import ipaddress
import os
import secrets
import socket
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from halfwidth.core.errors import InputError
from halfwidth.core.findings import Finding
from halfwidth.core.messages import argument
from halfwidth.runtime import cores
from halfwidth.runtime.processes import preloading

if TYPE_CHECKING:
    from fastapi import FastAPI

    from halfwidth.web.guard import Hosts

# Judgements: room for a few dozen browsers, and how long Ctrl-C waits for answers in progress.
_MOST_CONNECTIONS, _GRACE_SECONDS = 256, 1
_NO_LOGIN = Finding(
    "no_login",
    "This server has no login. Anyone who can reach this machine can use the model and see what "
    "its data look like, and nothing is encrypted.",
)
_TOKEN_BYTES = 32  # the default of Python's own `secrets`
_NOT_ENCRYPTED = Finding(
    "not_encrypted",
    "Anyone who has the link below can read and change this study. Nothing is encrypted, so use "
    "it only on a network that you trust.",
)


def serve(
    model: Path,
    host: str,
    port: int,
    allow_host: Sequence[str],
    report: Callable[[Finding], object],
) -> None:
    """Until Ctrl-C. `report` gets what is to be said to whoever runs the server."""
    _require_libraries("serve")
    from halfwidth.web.app import application
    from halfwidth.web.model_source import ModelSource

    source = ModelSource(model, report)
    with _listening(host, port) as listener:
        hosts, address = _reached_as(listener, host, allow_host)
        if hosts.any_address:
            report(_NO_LOGIN)
        app = application(source, hosts)
        report(Finding("serving", f"Serving {model} at {address} until Ctrl-C.", "note"))
        _run(app, listener)


def open_study(folder: Path, host: str, port: int, report: Callable[[Finding], object]) -> None:
    """The same for a whole study. A folder that does not exist yet is made."""
    _require_libraries("app")
    from halfwidth.web.app import PRELOAD, study_application
    from halfwidth.web.study import Study

    with _listening(host, port) as listener:
        if not os.path.lexists(folder):
            folder.mkdir(parents=True)
        study = Study(folder)
        hosts, address = _reached_as(listener, host, ())
        token = secrets.token_urlsafe(_TOKEN_BYTES) if hosts.any_address else None
        if token is not None:
            report(_NOT_ENCRYPTED)
            address += f"?token={token}"
        app = study_application(study, hosts, token)
        message = f"The study in {study.folder.root} is open at {address} until Ctrl-C."
        with preloading(PRELOAD):  # So that the first upload does not wait for the imports.
            report(Finding("serving", message, "note"))
            _run(app, listener)


def _require_libraries(command: str) -> None:
    try:
        importlib.import_module("uvicorn")
        importlib.import_module("halfwidth.web.app")
    except ModuleNotFoundError as error:
        raise InputError(
            f'{command} needs {error.name}. In a clone, install it with: pip install ".[web]"'
        ) from error
    from halfwidth.web.routes.page import library_files

    library_files()


def _reached_as(listener: socket.socket, host: str, aliases: Sequence[str]) -> tuple["Hosts", str]:
    """The names that the server answers to, and the address to show."""
    from halfwidth.web.guard import Hosts

    address, port = listener.getsockname()[:2]
    bound, names = ipaddress.ip_address(address.partition("%")[0]), [host]
    if not bound.is_loopback:
        names += [socket.gethostname(), f"{socket.gethostname()}.local"]
    shown = socket.gethostname() if bound.is_unspecified else host
    shown = f"[{shown}]" if ":" in shown else shown
    return Hosts.of(names, aliases, any_address=not bound.is_loopback), f"http://{shown}:{port}/"


def _run(app: "FastAPI", listener: socket.socket) -> None:
    import uvicorn

    config = uvicorn.Config(
        app,
        log_level="error",
        limit_concurrency=_MOST_CONNECTIONS,
        timeout_graceful_shutdown=_GRACE_SECONDS,
        proxy_headers=False,
        server_header=False,
        ws="none",
    )
    # Requests run side by side, so threads inside each would only compete.
    with cores.limited_to(1):
        uvicorn.Server(config).run([listener])


def _listening(host: str, port: int) -> socket.socket:
    """Bound here, so that a failure is one plain message and the true port can be shown."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        # The name is looked up first, since `create_server` hides that this was what failed.
        address = socket.getaddrinfo(host or None, port, family, flags=socket.AI_PASSIVE)[0][4]
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        cause = "that name is not known"
        if isinstance(error, OSError) and not isinstance(error, socket.gaierror):
            # Windows numbers a socket's errors in its own way, so the system's words are used.
            cause = str(error.strerror).partition(" (while attempting")[0].rstrip(".")
        cure = "Give another " + argument("host") + " or " + argument("port") + "."
        raise InputError(f"Cannot listen on {host}:{port}: {cause}. " + cure) from error
    # Connections inherit this. Without it, an answer in two pieces can wait 40 ms for its second.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
