"""The commands and their flags. The work is imported only once a command runs."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import halfwidth
from halfwidth.cli.methods import METHODS
from halfwidth.cli.options import FitOptions, Grouping, Reading, Source
from halfwidth.cli.terminal import tell, warnings_as_messages
from halfwidth.core.errors import HalfwidthError

app = typer.Typer(
    help="Put error bars on a regression model, and check them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _column(text: str) -> object:
    return Option(metavar="COL", help=text)


Target = Annotated[str, _column("The measured column. Any unique start of a name will do.")]
GroupBy = Annotated[str | None, _column("Rows with one value here belong together.")]
GroupExcept = Annotated[
    list[str] | None,
    _column("Rows that agree in all inputs but these belong together. Repeatable."),
]
Na = Annotated[
    list[str] | None, Option(metavar="TEXT", help="A code for a missing value. Repeatable.")
]
SheetName = Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="For text that is not UTF-8, UTF-16 or Windows-1252.")
]
Decimal = Annotated[
    str | None, Option(metavar="MARK", help='"." or ",", if the file leaves it open.')
]
LaterLevel = Annotated[
    float | None, Option(metavar="P", help="The coverage.  [default: the model's, or 0.9]")
]


def _version(asked: bool) -> None:
    if asked:
        typer.echo(f"halfwidth {halfwidth.__version__}")
        raise typer.Exit


@app.callback()
def _common(
    version: Annotated[
        bool, Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Typer needs a callback to hang --version on."""


@app.command()
def fit(
    data: Annotated[list[str], Argument(help="CSV, Excel or Parquet files; - for standard input.")],
    target: Target,
    ignore: Annotated[list[str] | None, _column("A column that is no input. Repeatable.")] = None,
    group_by: GroupBy = None,
    group_except: GroupExcept = None,
    holdout: Annotated[
        list[str] | None,
        Option(
            metavar="SPEC",
            help="random, last, low:COL, high:COL, low:A/B or COL=VALUE. Repeatable.  "
            "[default: random, and the edges that matter most]",
        ),
    ] = None,
    method: Annotated[
        str, Option(metavar="NAME", help=f"The method to save: {', '.join(METHODS)}.")
    ] = "surrogate",
    compare: Annotated[
        str | None,
        Option(
            metavar="NAME,...|all|none", help="Methods to test beside it.  [default: the usual]"
        ),
    ] = None,
    level: Annotated[float, Option(metavar="P", help="The coverage to ask for.")] = 0.9,
    na: Na = None,
    sheet: SheetName = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    seed: Annotated[
        int, Option(metavar="N", min=0, help="The same seed gives the same result.")
    ] = 0,
    jobs: Annotated[int, Option(metavar="N", help="Fits to run at once; -1 for every core.")] = -1,
    out: Annotated[
        Path, Option(metavar="DIR", help="For model.hw, report.html and report.json.")
    ] = Path("halfwidth-out"),
) -> None:
    """Test methods on held-out rows, then save a model and a report."""
    from halfwidth.cli.fit import run

    options = FitOptions(holdout or [], method, compare, level, seed, jobs, out)
    reading, grouping = (
        Reading(sheet, encoding, na or [], decimal),
        Grouping(group_by, group_except or []),
    )
    run(data, target, ignore or [], grouping, reading, options)


@app.command()
def predict(
    model: Annotated[Path, Argument(help="A model.hw from fit.")],
    new: Annotated[str, Argument(help="A table with the model's inputs; - for standard input.")],
    level: LaterLevel = None,
    above: Annotated[
        float | None, Option(metavar="V", help="Add p_spec, the chance of measuring above V.")
    ] = None,
    below: Annotated[
        float | None, Option(metavar="V", help="The same below V; with --above, between the two.")
    ] = None,
    na: Na = None,
    sheet: SheetName = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the CSV here, not to standard output.")
    ] = None,
) -> None:
    """Predict new rows, with intervals and whether to trust them."""
    from halfwidth.cli.predict import run

    run(model, new, Reading(sheet, encoding, na or [], decimal), level, above, below, out)


@app.command()
def check(
    data: Annotated[str, Argument(help="A table of measurements; - for standard input.")],
    target: Target,
    mean: Annotated[str | None, _column("The predictions.")] = None,
    std: Annotated[str | None, _column("Their standard deviations, taken as normal.")] = None,
    lower: Annotated[str | None, _column("The intervals' lower ends.")] = None,
    upper: Annotated[str | None, _column("The intervals' upper ends.")] = None,
    model: Annotated[
        Path | None, Option(metavar="FILE", help="A model.hw to make the predictions.")
    ] = None,
    level: LaterLevel = None,
    by: Annotated[
        list[str] | None, _column("Give coverage by region of this. Repeatable.  [default: all]")
    ] = None,
    group_by: GroupBy = None,
    min_coverage: Annotated[
        float | None, Option(metavar="P", min=0, max=1, help="Exit with 1 if coverage is lower.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print every figure as JSON.")] = False,
    na: Na = None,
    sheet: SheetName = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Also write report.html and report.json here.")
    ] = None,
) -> None:
    """Test anyone's error bars against measurements."""
    from halfwidth.cli.check import run

    source, reading = (
        Source(mean, std, lower, upper, model),
        Reading(sheet, encoding, na or [], decimal),
    )
    result = run(data, target, source, reading, level, by or [], group_by, as_json, out)
    if min_coverage is not None and not result.coverage >= min_coverage:
        tell(f"Coverage is {result.coverage:.1%}, below --min-coverage {min_coverage:g}.")
        raise typer.Exit(1)


def main() -> None:
    try:
        with warnings_as_messages():
            app(prog_name="halfwidth")
    except (HalfwidthError, OSError) as error:
        tell(f"Error: {error}")
        sys.exit(2)
