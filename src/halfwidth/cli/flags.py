"""The flags that several commands share."""

from typing import Annotated

from typer import Option

SIZE = "a number, a percentage of the reading such as 2%, or the column that holds it"


def column(text: str) -> object:
    return Option(metavar="COL", help=text)


Target = Annotated[str, column("The measured column. Any unique start of a name will do.")]
GroupBy = Annotated[str | None, column("Rows with one value here belong together.")]
GroupExcept = Annotated[
    list[str] | None,
    column("Rows that agree in all inputs but these belong together. Repeatable."),
]
XStd = Annotated[
    list[str] | None,
    Option(metavar="COL=SIZE", help=f"An input's standard error: {SIZE}. Repeatable."),
]
LaterLevel = Annotated[
    float | None, Option(metavar="P", help="The coverage.  [default: the model's, or 0.9]")
]

Na = Annotated[
    list[str] | None, Option(metavar="TEXT", help="A code for a missing value. Repeatable.")
]
Text = Annotated[
    list[str] | None, column("A column of categories that look like numbers. Repeatable.")
]
Sheet = Annotated[
    str | None, Option(metavar="NAME", help="The sheet of a workbook, or a MATLAB file's matrix.")
]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="For text that is not UTF-8, UTF-16 or Windows-1252.")
]
Separator = Annotated[
    str | None, Option(metavar="MARK", help='",", ";", "|", tab or space.  [default: found]')
]
Header = Annotated[
    int | None,
    Option(metavar="LINE", min=0, help="The line of the names; 0 for none.  [default: found]"),
]
Decimal = Annotated[
    str | None, Option(metavar="MARK", help='"." or ",", if the file leaves it open.')
]
Dates = Annotated[
    str | None, Option(metavar="ORDER", help="dmy or mdy, if the file leaves it open.")
]
