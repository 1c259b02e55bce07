"""The report's pictures of the saved model."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes

from halfwidth.core import dispatch, frames, names
from halfwidth.core.arrays import Data, Estimator
from halfwidth.core.dispatch import learned_input_errors
from halfwidth.core.rows import Rows
from halfwidth.report import model_plots
from halfwidth.report.drawing import Picture, picture, plain
from halfwidth.report.slices import can_slice, slice_through, thinned

# Judgements of how many plots a reader will look at, and of how many rows suffice to rank inputs.
_MOST_SLICES, _MOST_WITH_ERRORS, _MOST_ROWS = 6, 4, 2000


def model_summary(
    model: Estimator, rows: Rows, level: float, target: str
) -> dict[str, list[Picture]]:
    """The pictures by section. "with_errors" alternates a band and the width added to it."""
    rows = _without_suspects(model, rows)
    X = rows.X
    labels = names.short(frames.labels_of(X))
    order = _by_effect(model, X)

    def draw_band(j: int, x_std: Data, ax: Axes) -> None:
        model_plots.band(model, X, rows.y, ax, column=j, level=level, x_std=x_std)
        ax.set_ylabel(plain(names.short([target])[0], 36))

    bands = [picture(labels[j], partial(draw_band, j, None)) for j in order[:_MOST_SLICES]]
    # A model without x_std_ has absorbed input error as noise, and has no band for exact inputs.
    learned, with_errors = learned_input_errors(model), []
    if learned is not None and learned.any():
        x_std = learned if rows.x_std is None else rows.x_std
        for j in sorted(order, key=lambda j: not learned[j])[:_MOST_WITH_ERRORS]:
            difference = partial(model_plots.added_width, model, X, x_std, column=j, level=level)
            with_errors.append(picture(labels[j], partial(draw_band, j, x_std)))
            with_errors.append(picture(f"{labels[j]}: the difference", difference))
    rehearsal = []
    if len(getattr(model, "rehearsal_", ())) > 1:
        draw = partial(model_plots.rehearsal, model)
        rehearsal = [picture(s.capitalize(), partial(draw, show=s)) for s in ("coverage", "width")]
    return {"bands": bands, "with_errors": with_errors, "rehearsal": rehearsal}


def _without_suspects(model: Estimator, rows: Rows) -> Rows:
    """A slip that the model left out would stretch the axes, and pass for data."""
    inner = dispatch.last_step(model)
    if getattr(inner, "keep_suspects", True):
        return rows
    return rows.take(np.setdiff1d(np.arange(len(rows)), inner.suspects_))


def _by_effect(model: Estimator, X: Data) -> list[int]:
    """The numeric columns, in falling order of how far the predicted mean moves along them."""
    rows = frames.take_rows(X, thinned(np.arange(X.shape[0]), _MOST_ROWS))

    def effect(j: int) -> float:
        return float(np.ptp(dispatch.predict_mean(model, slice_through(rows, j, None).table[::10])))

    usable = [j for j, column in enumerate(frames.columns(rows)) if can_slice(column)]
    return sorted(usable, key=effect, reverse=True)
