"""Plots as images that sit inside the page."""

import base64
import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Text stays text, so the browser's fonts draw any script; a fixed salt repeats the same page.
_STYLE: Any = {"svg.fonttype": "none", "svg.hashsalt": "halfwidth", "font.size": 9}


@dataclass(frozen=True)
class Picture:
    caption: str
    source: str


def picture(
    caption: str, draw: Callable[[Axes], object], width: float = 4.4, height: float = 3.2
) -> Picture:
    buffer = io.BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        canvas = Figure((width, height), layout="constrained")
        draw(canvas.subplots())
        canvas.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})
    return Picture(
        caption, "data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode()
    )
