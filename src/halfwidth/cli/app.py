"""The commands and their flags. The work is imported only once a command runs."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import halfwidth
from halfwidth.cli import flags
from halfwidth.cli.endings import orderly
from halfwidth.cli.flags import column
from halfwidth.cli.methods import METHODS
from halfwidth.cli.options import CheckOptions, FitOptions, PredictOptions, Roles, Source
from halfwidth.cli.terminal import tell, warnings_as_messages
from halfwidth.tables.reading import Reading

app = typer.Typer(
    help="Put error bars on a regression model, and check them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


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
    target: flags.Target,
    ignore: Annotated[list[str] | None, column("A column that is no input. Repeatable.")] = None,
    group_by: flags.GroupBy = None,
    group_except: flags.GroupExcept = None,
    holdout: Annotated[
        list[str] | None,
        Option(
            metavar="SPEC",
            help="random, last, low:COL, high:COL, low:A/B or COL=VALUE. Repeatable.  "
            "[default: random, and the edges that matter most]",
        ),
    ] = None,
    method: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help=f"The method to save: {', '.join(METHODS)}.  "
            "[default: surrogate; noisy-input-gp with --x-std; gp with --y-std alone]",
        ),
    ] = None,
    compare: Annotated[
        str | None,
        Option(
            metavar="NAME,...|all|none", help="Methods to test beside it.  [default: the usual]"
        ),
    ] = None,
    level: Annotated[float, Option(metavar="P", help="The coverage to ask for.")] = 0.9,
    x_std: flags.XStd = None,
    y_std: Annotated[
        str | None, Option(metavar="SIZE", help=f"The target's standard error: {flags.SIZE}.")
    ] = None,
    least: Annotated[
        float | None, Option("--min", metavar="V", help="The target cannot be below V.")
    ] = None,
    most: Annotated[
        float | None, Option("--max", metavar="V", help="The target cannot be above V.")
    ] = None,
    seed: Annotated[
        int, Option(metavar="N", min=0, help="The same seed gives the same result.")
    ] = 0,
    jobs: Annotated[int, Option(metavar="N", help="Fits to run at once; -1 for every core.")] = -1,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run the fits on this Dask cluster.")
    ] = None,
    out: Annotated[
        Path, Option(metavar="DIR", help="For model.hw, report.html and report.json.")
    ] = Path("halfwidth-out"),
    na: flags.Na = None,
    text: flags.Text = None,
    sheet: flags.Sheet = None,
    encoding: flags.Encoding = None,
    separator: flags.Separator = None,
    header: flags.Header = None,
    decimal: flags.Decimal = None,
    dates: flags.Dates = None,
) -> None:
    """Test methods on held-out rows, then save a model and a report."""
    from halfwidth.cli.fit import run

    reading = Reading(na or [], text or [], sheet, encoding, separator, header, decimal, dates)
    roles = Roles(target, ignore or [], group_by, group_except or [], x_std or [], y_std)
    options = FitOptions(
        holdout or [], method, compare, level, (least, most), seed, jobs, scheduler, out
    )
    run(data, reading, roles, options)


@app.command()
def predict(
    model: Annotated[Path, Argument(help="A model.hw from fit.")],
    new: Annotated[str, Argument(help="A table with the model's inputs; - for standard input.")],
    level: flags.LaterLevel = None,
    above: Annotated[
        float | None, Option(metavar="V", help="Add p_spec, the chance of measuring above V.")
    ] = None,
    below: Annotated[
        float | None, Option(metavar="V", help="The same below V; with --above, between the two.")
    ] = None,
    x_std: flags.XStd = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the CSV here, not to standard output.")
    ] = None,
    na: flags.Na = None,
    text: flags.Text = None,
    sheet: flags.Sheet = None,
    encoding: flags.Encoding = None,
    separator: flags.Separator = None,
    header: flags.Header = None,
    decimal: flags.Decimal = None,
    dates: flags.Dates = None,
) -> None:
    """Predict new rows, with intervals and whether to trust them."""
    from halfwidth.cli.predict import run

    reading = Reading(na or [], text or [], sheet, encoding, separator, header, decimal, dates)
    run(model, new, reading, PredictOptions(level, above, below, x_std or [], out))


@app.command()
def check(
    data: Annotated[str, Argument(help="A table of measurements; - for standard input.")],
    target: flags.Target,
    mean: Annotated[str | None, column("The predictions.")] = None,
    std: Annotated[str | None, column("Their standard deviations, taken as normal.")] = None,
    lower: Annotated[str | None, column("The intervals' lower ends.")] = None,
    upper: Annotated[str | None, column("The intervals' upper ends.")] = None,
    model: Annotated[
        Path | None, Option(metavar="FILE", help="A model.hw to make the predictions.")
    ] = None,
    level: flags.LaterLevel = None,
    by: Annotated[
        list[str] | None, column("Give coverage by region of this. Repeatable.  [default: all]")
    ] = None,
    group_by: flags.GroupBy = None,
    x_std: flags.XStd = None,
    min_coverage: Annotated[
        float | None, Option(metavar="P", min=0, max=1, help="Exit with 1 if coverage is lower.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print every figure as JSON.")] = False,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Also write report.html and report.json here.")
    ] = None,
    na: flags.Na = None,
    text: flags.Text = None,
    sheet: flags.Sheet = None,
    encoding: flags.Encoding = None,
    separator: flags.Separator = None,
    header: flags.Header = None,
    decimal: flags.Decimal = None,
    dates: flags.Dates = None,
) -> None:
    """Test anyone's error bars against measurements."""
    from halfwidth.cli.check import run

    reading = Reading(na or [], text or [], sheet, encoding, separator, header, decimal, dates)
    options = CheckOptions(level, by or [], group_by, x_std or [], as_json, out)
    result = run(data, reading, target, Source(mean, std, lower, upper, model), options)
    if min_coverage is not None and not result.coverage >= min_coverage:
        tell(f"Coverage is {result.coverage:.1%}, below --min-coverage {min_coverage:g}.")
        raise typer.Exit(1)


def main() -> None:
    with orderly(), warnings_as_messages():
        app(prog_name="halfwidth")
