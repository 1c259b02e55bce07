"""--help, with a command's flags under headings."""

from typing import Any

from typer.core import TyperCommand

_OWN = "Options"
# In the order of the page. A flag that is not listed stands under `_OWN`.
_HEADINGS = {
    "Columns": "--target --ignore --keep --group-by --group-except",
    "Error bars to test": "--mean --std --lower --upper --model",
    "Goal": "--maximize --minimize --spec --above --below --confidence --margin",
    "What may be tried": "--vary --fix --step --rule --candidates",
    "Methods and tests": "--method --compare --holdout --terms --cover --by --min-coverage",
    _OWN: "",
    "What you know": "--x-std --y-std --min --max --increasing --decreasing --keep-suspects",
    "Rows in time": "--time --time-as-input --delay --update-every",
    "Lab sheets": "--replicates --failed --limit",
    "Reading a file": "--na --text --sheet --encoding --separator --header --decimal --dates",
    "Output": "--level --out --plot --json",
    "Running": "--seed --jobs --scheduler --config --help",
}


class GroupedHelp(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        homes = {flag: heading for heading, own in _HEADINGS.items() for flag in own.split()}
        sections = {heading: list[tuple[str, str]]() for heading in ("Arguments", *_HEADINGS)}
        for parameter in self.get_params(ctx):
            if (record := parameter.get_help_record(ctx)) is not None:
                heading = homes.get(max(parameter.opts, key=len), _OWN)
                is_argument = parameter.param_type_name == "argument"
                sections["Arguments" if is_argument else heading].append(record)
        for heading, records in sections.items():
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records)
