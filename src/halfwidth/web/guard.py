"""Keeping other sites' pages from using this server through a visitor's browser.

Such a page can send requests here under its own origin, or under its own name once it has pointed
that name at this machine (DNS rebinding). Browsers say both in headers that a page cannot set.
Other people, who can reach the server if it is not on a loopback address, are kept out by a token.
"""

import hashlib
import ipaddress
import re
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from fastapi import Request, Response
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from halfwidth.core.errors import InputError
from halfwidth.core.messages import argument
from halfwidth.tables.output import to_json

_HEADERS = {
    # Vue compiles its templates in the page, and the grid and the charts add styles of their own.
    "Content-Security-Policy": "default-src 'none'; script-src 'self' 'unsafe-eval'; "
    "style-src 'self' 'unsafe-inline'; connect-src 'self'; img-src 'self' data:; font-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_NO_TOKEN = "This study needs its token. Open the whole link that halfwidth app printed."
_AUTHORITY = re.compile(r"(?:\[(?P<address>[0-9a-f:.]+)\]|(?P<name>[\w.-]+))(?::(?P<port>\d+))?")


@dataclass(frozen=True)
class Hosts:
    """The names under which the server answers. An address in figures cannot be rebound.

    Attributes:
        aliases: Each name that the owner allowed, with its port. A page that was loaded from one
            is this server's own, even if a proxy has rewritten the request's Host.
    """

    names: frozenset[str]
    aliases: frozenset[tuple[str, str | None]]
    any_address: bool

    @classmethod
    def of(cls, names: Iterable[str], aliases: Iterable[str] = (), *, any_address: bool) -> "Hosts":
        allowed = set()
        for alias in aliases:
            if (found := _name_and_port(_without_scheme(alias).removesuffix("/"))) is None:
                raise InputError(
                    argument("allow_host")
                    + f' takes a name such as lab.example:8000, not "{alias}".'
                )
            allowed.add(found)
        known = {"localhost", *(name.lower() for name in names), *(name for name, _ in allowed)}
        return cls(frozenset(known), frozenset(allowed), any_address)

    def allows(self, header: str) -> bool:
        if (found := _name_and_port(header)) is None:
            return False
        if found[0] in self.names:
            return True
        try:
            return ipaddress.ip_address(found[0]).is_loopback or self.any_address
        except ValueError:
            return False

    def is_own_page(self, origin: str, host: str) -> bool:
        """Another port of the same machine is another site."""
        return _name_and_port(_without_scheme(origin)) in {_name_and_port(host), *self.aliases}


def _name_and_port(authority: str) -> tuple[str, str | None] | None:
    """Browsers leave out the ports 80 and 443, so those count as none."""
    if (found := _AUTHORITY.fullmatch(authority.lower())) is None:
        return None
    port = None if found["port"] in ("80", "443") else found["port"]
    return found["address"] or found["name"], port


def _without_scheme(address: str) -> str:
    return address.rpartition("://")[2]


@dataclass(frozen=True)
class Guard:
    """Middleware that refuses such requests, and gives responses the headers that they lack."""

    app: ASGIApp
    hosts: Hosts
    token: str | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        answer = self.app
        if scope["type"] == "http":
            if (objection := self._objection(scope)) is not None:
                answer = error_response(403, objection)
            elif self.token is not None:
                answer = _admission(Request(scope), self.token) or answer
        await answer(scope, receive, with_headers)

    def _objection(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        host, origin = headers.get("host", ""), headers.get("origin")
        if not self.hosts.allows(host):
            return (
                f'This server is not known as "{host[:100]}". If it should be, whoever runs it can '
                "give that name as an allowed host."
            )
        is_foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        is_foreign |= origin is not None and not self.hosts.is_own_page(origin, host)
        # A link from elsewhere may open the page, which holds nothing of the model.
        if is_foreign and (scope["method"], scope["path"]) != ("GET", "/"):
            return (
                "Requests from another site's page are refused. If you reach this server through "
                "a proxy, whoever runs it can give the proxy's name and port as an allowed host."
            )
        return None


def _admission(request: Request, token: str) -> Response | None:
    """None for a request that has the token. The printed link trades it for a cookie.

    Browsers share cookies among the ports of a machine, so each server names its own.
    """

    def is_token(given: str | None) -> bool:
        return given is not None and secrets.compare_digest(given.encode(), token.encode())

    cookie = "halfwidth-" + hashlib.sha256(token.encode()).hexdigest()[:8]
    is_page = (request.method, request.scope["path"]) == ("GET", "/")
    if is_page and is_token(request.query_params.get("token")):
        welcome = RedirectResponse("./", 303)
        # A strict cookie would be withheld after a link from elsewhere, such as a mail.
        welcome.set_cookie(cookie, token, httponly=True, samesite="lax")
        return welcome
    bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
    if is_token(request.cookies.get(cookie)) or is_token(bearer):
        return None
    return PlainTextResponse(_NO_TOKEN, 401) if is_page else error_response(401, _NO_TOKEN, "token")


def error_response(
    status: int, message: str, code: str | None = None, remedies: Sequence[object] = ()
) -> Response:
    """The keys besides "error" are there only if they have something to say."""
    said = {"error": message[:2000], "code": code, "remedies": remedies}
    found = {key: own for key, own in said.items() if own or key == "error"}
    return Response(to_json(found, None), status, media_type="application/json")
