"""What a flag and a command are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from halfwidth.options.syntax import One, Syntax


class Topic(Enum):
    """The headings under which flags are listed, in order."""

    COLUMNS = "Columns"
    STRUCTURE = "Blocks and scales"
    ERROR_BARS = "Error bars to test"
    GOAL = "Goal"
    SPACE = "What may be tried"
    PLAN = "Planning a study"
    METHODS = "Methods and tests"
    OWN = "Options"
    KNOWN = "What you know"
    KNOWLEDGE = "Related data and equations"
    TIME = "Rows in time"
    LAB_SHEETS = "Lab sheets"
    READING = "Reading a file"
    OUTPUT = "Output"
    RUNNING = "Running"


@dataclass(frozen=True)
class Flag:
    """One argument of a workflow, as it is typed.

    Attributes:
        name: The workflow's argument. The flag is the same with hyphens.
        metavar: What stands for the value in the help.
        default: What the command uses if the flag is not given. None leaves it to the workflow.
        short: Another spelling, such as "-n".
        is_path: Whether it names files.
    """

    name: str
    metavar: str
    help: str
    topic: Topic = Topic.OWN
    syntax: Syntax = field(default_factory=One)
    default: Any = None
    short: str | None = None
    is_path: bool = False

    @property
    def spelling(self) -> str:
        return "--" + self.name.replace("_", "-")


@dataclass(frozen=True)
class Operand:
    """Files that are named by their position. `name` is the workflow's argument."""

    name: str
    help: str
    is_list: bool = False
    is_required: bool = True


@dataclass(frozen=True)
class Command:
    """With `previews`, it also takes what it can from that command's section of a file of flags."""

    name: str
    summary: str
    operands: Sequence[Operand]
    flags: Sequence[Flag]
    epilog: str | None = None
    previews: str | None = None

    @property
    def defaults(self) -> dict[str, Any]:
        return {flag.name: flag.default for flag in self.flags if flag.default is not None}

    def parse(self, texts: Mapping[str, Sequence[str]]) -> dict[str, Any]:
        """The workflow's arguments, from the texts that were typed for each, by its name."""
        found: dict[str, Any] = {}
        for operand in self.operands:
            if own := texts.get(operand.name):
                found[operand.name] = list(own) if operand.is_list else own[0]
        for flag in self.flags:
            if own := texts.get(flag.name):
                found[flag.name] = flag.syntax.parse(own, flag.spelling)
        return found
