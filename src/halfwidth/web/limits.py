"""What one request may ask for. These are judgements, and the manual states them."""

from halfwidth.core.errors import HalfwidthError
from halfwidth.core.messages import message_of
from halfwidth.workflows.studies.folder import ConflictError

JSON_BYTES = 4_000_000
JSON_ROWS = 5_000
UPLOAD_BYTES = 20_000_000
UPLOAD_ROWS = 200_000
PAGE_ROWS = 2_000
"""Of a sheet, in one answer."""
RECIPES = 10
SECONDS = 120
"""For a search or an uploaded table, which is then stopped. A fit may take any time."""
SECONDS_TO_SEND = 60
RUNNING, WAITING = 2, 30
"""How many searches and uploads run at once, and how many may wait for their turn."""


class RefusedError(HalfwidthError):
    """A request that is not carried out, with its HTTP status, and any `code` for the page."""

    def __init__(self, status: int, message: str, code: str | None = None) -> None:
        super().__init__(status, message, code)
        self.status, self.message, self.code = status, message, code

    @classmethod
    def of(cls, error: HalfwidthError) -> "RefusedError":
        """Any error that a request caused. Its arguments are worded when it is sent."""
        if isinstance(error, RefusedError):
            return error
        if isinstance(error, ConflictError):
            return cls(409, str(error), "conflict")
        return cls(400, message_of(error))

    def __str__(self) -> str:
        return str(self.message)


def check(count: int, most: int, what: str, advice: str = "") -> None:
    if count > most:
        raise RefusedError(413, f"That is past the limit of {most:,} {what}. {advice}".strip())
