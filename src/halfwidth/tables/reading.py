"""What a user can say about a file, where the file itself leaves it open."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from halfwidth.core.errors import InputError
from halfwidth.core.messages import argument

SEPARATORS = {",": ",", ";": ";", "|": "|", "tab": "\t", "space": " "}


@dataclass(frozen=True)
class Reading:
    """See `read_table`. What is None is found from the file."""

    na: Sequence[str] = ()
    text: Sequence[str] = ()
    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header: int | None = None
    decimal: str | None = None
    dates: str | None = None
    failed: Sequence[str] = ()
    limits: Sequence[str] = ()
    replicates: Sequence[str] = ()
    _source_column: str | None = None
    """The column that names each row's source, as it was typed, if there are several sources."""
    _known_sources: Sequence[str] = ()
    """Those of the model that is to take these results, with the real one first."""
    _usual_dates: str | None = None
    """The order of day and month in a model's training file, for a file that leaves it open."""
    _for_model: bool = False
    """Whether a fitted model is to take the rows, so that its training file settled the codes."""
    _usual_units: Mapping[str, str] | None = None
    """By column, the units that the cells of that training file had, if the model knows."""

    @classmethod
    def from_arguments(
        cls,
        *,
        na: Any = None,
        text: Any = None,
        failed: Any = None,
        limit: Any = None,
        replicates: Any = None,
        source: Mapping[str, Any] | None = None,
        **layout: Any,
    ) -> "Reading":
        """From Python values: one item or several, and dicts for `limit` and `replicates`."""
        if isinstance(replicates, Mapping):
            replicates = {name: ",".join(as_texts(own)) for name, own in replicates.items()}
        return cls(
            na=as_texts(na),
            text=as_texts(text),
            failed=as_texts(failed),
            limits=as_texts(limit),
            replicates=as_texts(replicates),
            _source_column=next(iter(source or ()), None),
            **layout,
        )

    def __post_init__(self) -> None:
        for name, choices in (
            ("separator", [*SEPARATORS, "\t", " "]),
            ("decimal", [".", ","]),
            ("dates", ["dmy", "mdy"]),
        ):
            if (given := getattr(self, name)) not in (None, *choices):
                listed = " or ".join(f'"{choice}"' for choice in choices if choice.strip())
                raise InputError(argument(name) + f" must be {listed}; got {given!r}.")
        if self.header is not None and (type(self.header) is not int or self.header < 0):
            raise InputError(
                argument("header") + f" must be a line's number, or 0; got {self.header!r}."
            )


def as_texts(given: Any) -> list[str]:
    """The items of an argument that is None, one item, several, or a dict of any of those.

    An entry of a dict becomes NAME=VALUE, or just VALUE if its key is None.
    """
    if given is None:
        return []
    if isinstance(given, Mapping):
        entries = ((name, text) for name, own in given.items() for text in as_texts(own))
        return [text if name is None else f"{name}={text}" for name, text in entries]
    if isinstance(given, Iterable) and not isinstance(given, str):
        return [text for item in given for text in as_texts(item)]
    return [str(given).removesuffix(".0") if isinstance(given, float) else str(given)]
