"""Lets one entry of a docstring describe several names, as in "lower, upper: The ends."."""

import re

import griffe

_NAMES = re.compile(r"^ {4}\w+(?:,\s+\w+)+(?=:)", re.M)


class SeveralNames(griffe.Extension):
    """Griffe would take all that follows the first space for a type."""

    def on_instance(self, *, obj, **_):
        if obj.docstring is not None:
            obj.docstring.value = _NAMES.sub(
                lambda found: re.sub(r",\s+", ",\N{EN SPACE}", found[0]), obj.docstring.value
            )
