"""How an object turns into plain data and back.

Plain data is None, numbers, text, arrays, lists, tuples and dicts of these, and other objects
that have a state. The keys of a state are part of the model file's format.
"""

import dataclasses
from typing import Any, ClassVar, Self, TypeAlias

State: TypeAlias = dict[str, Any]


class Record:
    """Gives a dataclass a state: the fields that its constructor takes."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def _to_state(self) -> State:
        return {f.name: getattr(self, f.name) for f in dataclasses.fields(self) if f.init}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        return cls(**state)
