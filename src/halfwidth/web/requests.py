"""Reading what a request carries, within the limits."""

import asyncio
from typing import TypeVar

from fastapi import Request
from pydantic import BaseModel, ConfigDict, ValidationError
from starlette.requests import ClientDisconnect

from halfwidth.web import limits
from halfwidth.web.limits import RefusedError

JSON, BYTES = "application/json", "application/octet-stream"
_Body = TypeVar("_Body", bound=BaseModel)


class Body(BaseModel):
    """A key that is not known is refused, since it is probably a typo."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Write(Body):
    """`versions` are those of the study's files as the page last saw them."""

    versions: dict[str, str]


async def content(request: Request, kind: str = BYTES, most: int | None = None) -> bytes:
    """A page cannot send either kind to another site without that site's consent."""
    most = limits.UPLOAD_BYTES if most is None else most
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != kind:
        raise RefusedError(415, f"Send this with the header Content-Type: {kind}.")
    limits.check(int(request.headers.get("content-length", 0)), most, "bytes in a request")
    found = bytearray()
    try:
        async with asyncio.timeout(limits.SECONDS_TO_SEND):
            async for piece in request.stream():
                found += piece
                limits.check(len(found), most, "bytes in a request")
    except (TimeoutError, ClientDisconnect) as error:
        raise RefusedError(408, "The request did not arrive whole and in time.") from error
    return bytes(found)


async def parsed(request: Request, body: type[_Body], most: int | None = None) -> _Body:
    return validated(await content(request, JSON, most or limits.JSON_BYTES), body)


def validated(text: bytes | str, body: type[_Body]) -> _Body:
    try:
        return body.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "The request"
        raise RefusedError(400, f"{where}: {first['msg']}.") from error
