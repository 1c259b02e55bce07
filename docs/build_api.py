"""Writes api.md from the docstrings. A test fails when the two differ."""

import inspect
import re
from pathlib import Path

import halfwidth as hw
from halfwidth.core.base import DistributionRegressor

HEAD = """# API

`make docs` builds this page from the docstrings. It lists all that is public.
"""


def signature(function):
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name not in ("self", "cls")
    ]
    return str(inspect.Signature(parameters))


def markdown(thing):
    """A docstring, with its `Args:` and `Attributes:` as lists."""
    text = re.sub(r"\n {8}", " ", inspect.getdoc(thing) or "")
    text = re.sub(
        r"^ {4}([\w, ]+):", lambda m: f"- `{m[1].replace(', ', '`, `')}`:", text, flags=re.M
    )
    return re.sub(r"^(Args|Attributes):$", r"\1:\n", text, flags=re.M).replace(
        "Args:", "Arguments:"
    )


def members(owner, skipped=()):
    lines = []
    for name, member in inspect.getmembers(owner):
        function = member.fget if isinstance(member, property) else member
        ours = getattr(function, "__module__", "") or ""
        if name.startswith("_") or name.endswith("_") or name in skipped:
            continue
        if callable(function) and ours.startswith("halfwidth"):
            call = "" if isinstance(member, property) else signature(function)
            text = markdown(function).replace("\n", "\n  ").replace("\n  \n", "\n\n")
            lines.append(f"- `.{name}{call}` {text}".rstrip())
    return "\n".join(lines)


def entry(name, thing):
    parts = [f"## {name}"]
    is_class = inspect.isclass(thing)
    if not is_class or hasattr(thing, "fit") or "Args:" in thing.__doc__:
        parts.append(f"`hw.{name}{signature(thing)}`")
    parts.append(markdown(thing))
    if is_class:
        shared = ("predict", "predict_dist", "predict_interval")
        is_plain = issubclass(thing, DistributionRegressor)
        parts.append(members(thing, ("get_params", "set_params", *shared * is_plain)))
    return "\n\n".join(part for part in parts if part)


def page():
    entries = [HEAD, f"## Every model with a distribution\n\n{members(DistributionRegressor)}\n"]
    for name in hw.__all__:
        thing = getattr(hw, name)
        if inspect.ismodule(thing):
            entries += [entry(f"{name}.{own}", getattr(thing, own)) + "\n" for own in thing.__all__]
        else:
            entries.append(entry(name, thing) + "\n")
    return "\n".join(entries)


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(page(), encoding="utf-8")
