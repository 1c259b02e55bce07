"""The flags that bring in related data and equations."""

from halfwidth.options.flags import Flag, Topic
from halfwidth.options.syntax import NUMBER, RANGE, TEXT, YES_OR_NO, ByName, Many, One

KNOWLEDGE_FLAGS = (
    Flag(
        "source",
        "COL=REAL",
        "The column that names each row's source, and the real one. The others, such as a "
        "simulator, only inform the model. A file without the column counts by its own name.",
        Topic.KNOWLEDGE,
        ByName(TEXT, "COL=REAL, such as origin=lab"),
    ),
    Flag(
        "equation",
        "TEXT",
        "A formula in the columns' names, whose other names are constants to estimate, such as "
        "'rate = top * conc / (half + conc)'. Give one for each target that has one.",
        Topic.KNOWLEDGE,
        Many(),
    ),
    Flag(
        "start",
        "NAME=VALUE",
        "A first guess at a constant. Repeatable.  [default: searched for]",
        Topic.KNOWLEDGE,
        ByName(NUMBER, "NAME=VALUE, such as top=200", repeats="replaces"),
    ),
    Flag(
        "bound",
        "NAME=LOW..HIGH",
        "The values that a constant may have. Repeatable.",
        Topic.KNOWLEDGE,
        ByName(RANGE, "NAME=LOW..HIGH, such as half=0..", repeats="replaces"),
    ),
    Flag(
        "discrepancy",
        "yes|no",
        "Whether to allow for what the equation misses.  [default: yes]",
        Topic.KNOWLEDGE,
        One(YES_OR_NO),
    ),
    Flag(
        "relative",
        "yes|no",
        "Whether an equation's errors grow in proportion to the result.  [default: found]",
        Topic.KNOWLEDGE,
        One(YES_OR_NO),
    ),
)
