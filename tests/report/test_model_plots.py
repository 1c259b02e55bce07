import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from support import plant, sine

import halfwidth as hw
from halfwidth import plots


def fresh():
    return Figure().subplots()


def test_a_band_is_the_models_interval_with_every_row_drawn():
    X, y = sine(30)
    model = hw.GaussianProcess().fit(X, y)
    ax = plots.band(model, X, y, fresh(), level=0.8)
    grid, mean = ax.lines[0].get_data()
    np.testing.assert_allclose(mean, model.predict(grid[:, None]))
    heights = ax.collections[0].get_paths()[0].vertices[:, 1]
    interval = model.predict_interval(grid[:, None], 0.8)
    np.testing.assert_allclose(np.unique(heights), np.unique(interval))
    assert len(ax.collections[1].get_offsets()) == 30


def test_a_slice_holds_the_other_inputs_at_a_row():
    X, y = plant(40)
    model = hw.GaussianProcess().fit(X, y)
    grid, mean = plots.band(model, X, y, fresh(), column="DOSE", row=3).lines[0].get_data()
    np.testing.assert_allclose(mean, model.predict(X.iloc[[3] * len(grid)].assign(dose=grid)))
    with pytest.raises(hw.HalfwidthError, match="Name the column"):
        plots.band(model, X, ax=fresh())


def test_the_added_width_of_a_line_is_known():
    X = np.linspace(0, 1, 20)[:, None]
    model = hw.GaussianProcess(hw.kernels.Linear(), noise=1e-3).fit(X, 2 * X[:, 0])
    added = plots.added_width(model, X, np.full((20, 1), 0.5), fresh()).lines[0].get_ydata()
    np.testing.assert_allclose(added, 2 * 1.645, rtol=0.03)


def test_the_page_shows_input_error_for_a_model_that_kept_it_apart(tmp_path):
    X, y = sine(40)
    pd.DataFrame({"x": X[:, 0], "y": y}).to_csv(tmp_path / "data.csv", index=False)
    data, path = hw.read_dataset(tmp_path / "data.csv", "y"), tmp_path / "page.html"
    for model, shown in ((hw.NoisyInputGP(x_std=0.02), True), (hw.GaussianProcess(), False)):
        result = hw.audit({"m": model}, data.X, data.y, holdouts=["random"])
        hw.save_report(result, path, dataset=data, model=model.fit(data.X, data.y))
        page = path.read_text("utf-8")
        assert 'id="model"' in page
        assert ('id="input-error"' in page) is shown


@pytest.mark.parametrize(
    ("model", "message"),
    [(hw.GaussianProcess(), "does not rehearse"), (hw.Surrogate(), "not fitted")],
)
def test_a_rehearsal_that_cannot_be_drawn_says_why(model, message):
    with pytest.raises(hw.HalfwidthError, match=message):
        plots.rehearsal(model, fresh())
