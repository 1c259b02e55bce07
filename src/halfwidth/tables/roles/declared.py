"""What a user says that the columns are for."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias

from halfwidth.core.errors import InputError
from halfwidth.core.messages import argument
from halfwidth.tables.reading import as_texts
from halfwidth.tables.sources import Source

if TYPE_CHECKING:
    from halfwidth.design.goal import Goal

Bounds: TypeAlias = tuple[float | None, float | None]


@dataclass(frozen=True)
class Declared:
    """See `read_dataset`. Names are as they were typed.

    Each of `x_std` is COLUMN=SIZE, and from `y_std` to `decreasing` an item may start with TARGET=.
    They stay whole, since only the table's names can tell where "OD=600=0.1" is to be cut.
    """

    target: Sequence[str] = ()
    ignore: Sequence[str] = ()
    keep: Sequence[str] = ()
    covariate: Sequence[str] = ()
    log: Sequence[str] = ()
    linear: Sequence[str] = ()
    whole: Sequence[str] = ()
    molecule: Sequence[str] = ()
    descriptors: Mapping[str, Source] = field(default_factory=dict)
    block: Sequence[str] = ()
    source: Mapping[str, str] = field(default_factory=dict)
    equation: Sequence[str] = ()
    start: Mapping[str, float] = field(default_factory=dict)
    bound: Mapping[str, Bounds] = field(default_factory=dict)
    discrepancy: bool | None = None
    relative: bool | None = None
    numeric: Sequence[str] = ()
    group_by: str | None = None
    group_except: Sequence[str] = ()
    x_std: Sequence[str] = ()
    y_std: Sequence[str] = ()
    min: Sequence[str] = ()
    max: Sequence[str] = ()
    increasing: Sequence[str] = ()
    decreasing: Sequence[str] = ()
    keep_suspects: bool = False
    time: str | None = None
    time_as_input: bool = False

    def __post_init__(self) -> None:
        for name in ("start", "bound", "discrepancy", "relative"):
            if getattr(self, name) not in (None, {}) and not self.equation:
                raise InputError(argument(name) + " needs " + argument("equation") + ".")

    @classmethod
    def from_arguments(
        cls,
        *,
        group_by: str | None = None,
        time: str | None = None,
        time_as_input: bool | None = False,
        keep_suspects: bool | None = False,
        descriptors: Mapping[str, Any] | None = None,
        source: Mapping[str, Any] | None = None,
        start: Mapping[str, float] | None = None,
        bound: Mapping[str, Bounds] | None = None,
        discrepancy: bool | None = None,
        relative: bool | None = None,
        **lists: Any,
    ) -> "Declared":
        """From Python values. Each of the `lists` is None, one item, several, or a dict by name."""
        return cls(
            group_by=group_by,
            time=time,
            time_as_input=bool(time_as_input),
            keep_suspects=bool(keep_suspects),
            descriptors=dict(descriptors or {}),
            source={name: as_texts(real)[0] for name, real in (source or {}).items()},
            start=dict(start or {}),
            bound=dict(bound or {}),
            discrepancy=discrepancy,
            relative=relative,
            **{name: as_texts(given) for name, given in lists.items()},
        )


@dataclass(frozen=True)
class Search:
    """What a search for new runs says about the columns, besides what is `Declared`.

    Attributes:
        goal: Each of its columns is a target, or else an input.
        space: The inputs that the space names, as they were typed.
        candidates: The columns of the table from which the runs are chosen, if there is one.
        is_own_list: Whether that table is the sheet itself.
    """

    goal: "Goal"
    space: Sequence[str] = ()
    candidates: Collection[str] | None = None
    is_own_list: bool = False
