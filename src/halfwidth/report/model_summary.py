"""The saved model itself, as the page shows it."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from halfwidth.core import dispatch, frames, names
from halfwidth.core.arrays import Data, Estimator
from halfwidth.core.rows import Rows
from halfwidth.report import model_plots, rehearsal_plots
from halfwidth.report.drawing import plain
from halfwidth.report.pictures import Picture, picture
from halfwidth.report.slices import Slice, can_slice

_MOST_SLICES = 6
_MOST_WITH_ERRORS = 4


@dataclass(frozen=True)
class ModelSummary:
    """`with_errors` alternates a band and the width that input error adds to it."""

    sliced: bool
    bands: list[Picture]
    with_errors: list[Picture]
    rehearsal: list[Picture]


def model_summary(model: Estimator, rows: Rows, level: float, target: str) -> ModelSummary:
    X = rows.X
    labels = names.short(frames.labels_of(X))
    order = _by_effect(model, X)

    def draw_band(j: int, x_std: Data, ax: Axes) -> None:
        model_plots.band(model, X, rows.y, ax, column=j, level=level, x_std=x_std)
        ax.set_ylabel(plain(names.short([target])[0], 36))

    bands = [picture(labels[j], partial(draw_band, j, None)) for j in order[:_MOST_SLICES]]
    # A plain model has taken the inputs' error for noise, and has no band for exact inputs.
    learned, with_errors = getattr(model, "x_std_", np.zeros(1)), []
    if learned.any():
        x_std = learned if rows.x_std is None else rows.x_std
        for j in sorted(order, key=lambda j: not learned[j])[:_MOST_WITH_ERRORS]:
            difference = partial(model_plots.added_width, model, X, x_std, column=j, level=level)
            with_errors.append(picture(labels[j], partial(draw_band, j, x_std)))
            with_errors.append(picture(f"{labels[j]}: the difference", difference))
    return ModelSummary(X.shape[1] > 1, bands, with_errors, _rehearsal(model))


def _rehearsal(model: Estimator) -> list[Picture]:
    if len(getattr(model, "rehearsal_", ())) < 2:
        return []
    draw = partial(rehearsal_plots.rehearsal, model)
    return [
        picture("Coverage", partial(draw, show="coverage")),
        picture("Width", partial(draw, show="width")),
    ]


def _by_effect(model: Estimator, X: Data) -> list[int]:
    """The number columns, first those along which the mean moves most."""
    rows = frames.take_rows(X, np.arange(0, X.shape[0], -(-X.shape[0] // 2000)))

    def effect(j: int) -> float:
        return float(np.ptp(dispatch.predict_mean(model, Slice.through(rows, j, None).table[::10])))

    usable = [j for j, column in enumerate(frames.columns(rows)) if can_slice(column)]
    return sorted(usable, key=effect, reverse=True)
