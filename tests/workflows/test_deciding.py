"""The forms' view of `suggest` and `optimize`."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import halfwidth as hw
from halfwidth.core.errors import InputError
from halfwidth.options import config
from halfwidth.options.commands import SUGGEST
from halfwidth.workflows import models
from halfwidth.workflows.deciding import campaign, pins, recipes
from halfwidth.workflows.deciding.columns import KnownColumns, KnownInput
from halfwidth.workflows.deciding.pins import Pin
from halfwidth.workflows.deciding.problems import problems
from halfwidth.workflows.deciding.question import Aim, Input, Mixture, Quantity, Question
from halfwidth.workflows.deciding.sheet_runs import (
    Cell,
    SheetRuns,
    as_a_run,
    checked_cells,
    read_runs,
)
from halfwidth.workflows.studies.sheet import Sheet
from halfwidth.workflows.toml_text import as_toml

NONE = KnownColumns()
FORM = Question(
    inputs=[
        Input("oil (%)", low=0, high=100, step=5),
        Input("wax", low=0, high=100, error="2%"),
        Input("wax dose", low=0.001, high=1, scale="log"),
        Input("coats", low=1, high=4, whole=True, per_batch=True),
        Input("solvent", "choices", choices=["water", "1,4-dioxane"]),
        Input("age", "fixed", value="28"),
    ],
    mixtures=[Mixture(["oil (%)", "wax"], 100)],
    rules=["if solvent == 'water' then coats <= 2"],
    results=["gloss (GU)", "clear"],
    quantities=[Quantity("cost (€)", "2*wax + `oil (%)`")],
    aims=[
        Aim("gloss (GU)", {"age": "1"}, low=3),
        Aim("gloss (GU)", {"age": "28"}, "match", 6, 5, 7),
        Aim("clear", passes=True),
        Aim("cost (€)", direction="minimize"),
    ],
)


def test_a_form_comes_back_from_its_file_and_its_runs_obey_it(tmp_path):
    assert not problems(FORM, NONE)
    given = {name: own for name, own in FORM.arguments().items() if own and name != "confidence"}
    (path := tmp_path / "goal.toml").write_text(as_toml(given), "utf-8")
    read = config.read(path, SUGGEST)
    found = Question.of(read, NONE)
    assert sorted(found.aims, key=repr) == sorted(map(with_floats, FORM.aims), key=repr)
    assert replace(found, aims=FORM.aims) == FORM

    runs = campaign.suggested(read | {"runs": 4})
    sheet = pd.read_csv(io.BytesIO(runs.sheets["csv"]))
    assert sheet["age"].tolist() == [1, 28] * 4
    assert np.allclose(sheet["oil (%)"] + sheet["wax"], 100)
    assert sheet["coats"].nunique() == 1
    assert [own.computed["cost (€)"] for own in runs.runs.recipes] == pytest.approx(
        (2 * sheet["wax"] + sheet["oil (%)"])[::2].tolist()
    )


def with_floats(aim):
    numbers = {name: getattr(aim, name) for name in ("value", "low", "high")}
    return replace(aim, **{name: own and float(own) for name, own in numbers.items()})


@pytest.mark.parametrize(
    ("part", "row", "words", "is_unfinished"),
    [
        ("inputs", Input("heat", low=3), "both ends", True),
        ("inputs", Input("heat", low=3, high=1), "lower end", False),
        ("inputs", Input("WAX", low=1, high=3), "is taken", False),
        ("inputs", Input("heat", low=0, high=1, scale="log"), "cannot reach zero", False),
        ("inputs", Input("heat", low=0, high=1, error="a bit"), "must be a number", False),
        ("inputs", Input("lid", "choices", choices=["on"]), "two values", True),
        ("inputs", Input("", low=0, high=1), "a name", True),
        ("mixtures", Mixture(["wax", "solvent"], 1), "holds text", False),
        ("rules", "caots < 3", 'Did you mean "coats"', False),
        ("rules", "solvent != 'watre'", 'Did you mean "water"', False),
        ("results", "coats", "is taken", False),
        ("quantities", Quantity("value", "gloss / hours"), '"hours"', False),
        ("quantities", Quantity("value", "value + 1"), "circle", False),
        ("aims", Aim("wax", low=5, high=5), "below the upper", False),
        ("aims", Aim("wax", direction="match"), "value to come near", True),
        ("aims", Aim("clear", passes=False), "A row above", False),
    ],
)
def test_a_problem_is_placed_in_its_own_row(part, row, words, is_unfinished):
    [found] = problems(replace(FORM, **{part: [*getattr(FORM, part), row]}), NONE)
    assert (found.part, found.index) == (part, len(getattr(FORM, part)))
    assert words in found.message
    assert found.is_unfinished == is_unfinished


def test_with_data_names_are_given_in_full_and_one_that_is_gone_is_marked():
    inputs = [KnownInput("Temperature (°C)", "number", 20, 90), KnownInput("hours", "number", 1, 8)]
    known = KnownColumns(inputs, ["Yield (%)"])
    given = {"vary": {"temp": (30, None), "lost": (0, 1)}, "spec": {"yield[hours=2]": (50, None)}}
    found = Question.of(given, known)
    assert [own.name for own in found.inputs] == ["Temperature (°C)", "hours", "lost"]
    assert found.aims == [Aim("Yield (%)", {"hours": "2"}, low=50)]
    assert [(own.part, own.index) for own in problems(found, known)] == [("inputs", 2)]


def model_of(columns=("cement", "age", "note")):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"cement": rng.uniform(200, 500, 60), "age": rng.choice([1, 7, 28], 60)})
    X = X.assign(note=rng.choice(["007", "=A1"], 60), slag=rng.uniform(0, 100, 60))
    y = pd.Series(0.1 * X["cement"] + X["age"] / 2 + rng.normal(size=60), name="strength")
    X = X[list(columns)].astype({"note": "category"} if "note" in columns else {})
    bundle = models.bundle_of(hw.LeastSquares().fit(X, y))
    return replace(bundle, domain=hw.Domain().fit(X))


CHEAPEST = {
    "define": {"cost": "0.1*cement", "value": "strength[age=28] / cement"},
    "minimize": ["cost"],
    "spec": {"strength[age=1]": (30, None), "strength[age=28]": (44, None)},
}


def test_a_pinned_recipe_has_the_figures_of_its_search_also_after_its_file(tmp_path):
    bundle = model_of()
    found = recipes.found(bundle, CHEAPEST | {"recipes": 2}).comparison
    assert (found.settings, found.computed) == (["cement", "age", "note"], ["cost"])
    assert found.goals == ["cost"]
    (path := tmp_path / pins.FILE).write_bytes(
        pins.content([Pin(f"=+{k}", own.settings) for k, own in enumerate(found.recipes)])
    )
    kept = pins.read(path)
    assert [pin.name for pin in kept] == ["=+0", "=+1"]
    again = recipes.pinned(bundle, kept, CHEAPEST).comparison
    for first, second in zip(found.recipes, again.recipes, strict=True):
        assert (second.settings, second.computed) == (first.settings, first.computed)
        assert second.p_spec == pytest.approx(first.p_spec)
        for name, figures in first.predicted.items():
            assert second.predicted[name] == pytest.approx(figures)


def test_a_pin_keeps_its_values_under_a_model_with_other_columns():
    old = Pin("old", {"cement": 300, "age": 28, "note": "007"})
    new = Pin("new", {"cement": 300, "slag": 20, "age": 7})
    odd = Pin("odd", {"cement": "lots", "slag": 20})
    given = {"spec": {"strength": (30, None)}, "rule": ["cement <= 250"]}
    bundle = model_of(("cement", "slag"))
    found = recipes.pinned(bundle, [old, new, odd], given)
    lacking, whole, unreadable = found.comparison.recipes
    assert lacking.settings == {"cement": "300", "age": "28", "note": "007"}
    assert (lacking.predicted, lacking.p_spec) == ({}, None)
    assert 'no value for "slag"' in lacking.note
    assert '"lots"' in unreadable.note
    assert whole.settings == {"cement": 300, "slag": 20, "age": "7"}
    assert whole.note == 'breaks "cement <= 250"; the model does not use "age"'
    p = bundle.model.predict_dist(pd.DataFrame({"cement": [300], "slag": [20]}))
    assert whole.p_spec == pytest.approx(1 - p.cdf(30)[0])
    sheet = pd.read_csv(io.BytesIO(found.sheets["csv"]))
    assert sheet["strength_mean"].isna().tolist() == [True, False, True]
    assert sheet["cement"].tolist() == ["300", "300.0", "lots"]


def test_a_pin_is_still_predicted_if_the_goal_names_what_the_model_has_lost():
    found = recipes.pinned(model_of(["cement"]), [Pin("a", {"cement": 300})], CHEAPEST)
    assert "strength" in found.comparison.recipes[0].predicted
    assert [own.code for own in found.findings] == ["goal_left_out"]


def test_a_pin_where_an_equation_has_no_value_says_so():
    X = pd.DataFrame({"dose": np.linspace(1, 9, 12)})
    y = pd.Series(2 * np.log(X["dose"]) + np.resize([0.01, -0.01], 12), name="y")
    bundle = models.bundle_of(hw.Equation("a * log(dose)", discrepancy=False).fit(X, y))
    found = recipes.pinned(bundle, [Pin("a", {"dose": -1}), Pin("b", {"dose": np.e})], {})
    undefined, defined = found.comparison.recipes
    assert (undefined.predicted, "no value here" in undefined.note) == ({}, True)
    assert defined.predicted["y"]["mean"] == pytest.approx(2, abs=0.01)


def test_runs_wait_only_while_they_have_no_result_at_all(tmp_path):
    (path := tmp_path / "runs.csv").write_text(
        "Run,heat,a1,a2,b\n1,10,3,4,5\n2,20,,6,\n3,30,failed,,\n\n4,40,,,\n5,50,PENDING,,\n"
    )
    given = {"data": [str(path)], "target": ["a", "b"], "replicates": {"a": ["a1", "a2"]}}
    found = read_runs(given | {"vary": {"misspelt": (0, 1)}})
    assert (found.done, found.failed, found.waiting, found.incomplete) == (2, 1, [6, 7], [3])
    assert (found.settings, found.results) == (["heat"], ["a1", "a2", "b"])


def test_a_recipe_becomes_a_run_in_the_notation_of_the_sheet(tmp_path):
    rows = (f"{k},2024-01-0{k},{k % 3}.5 kg,{5 * k % 7 + 22}:30:00,{k * k}\n" for k in range(1, 7))
    (path := tmp_path / "runs.csv").write_text("Run,Date,mass,time,y\n" + "".join(rows))
    runs = read_runs(given := {"data": [str(path)], "target": ["y"]})
    assert runs.known.units == {"mass": "kg", "time": "s"}
    run = as_a_run({"Date": "2024-01-06T00:00:00", "mass": 2.25, "time": 5400}, runs, given)
    assert run.decode().splitlines()[1] == "7,,2.25 kg,1:30:00,"


def test_a_typed_result_gets_the_decimal_mark_of_the_sheet_or_is_refused():
    sheet = Sheet.of(["heat", "y"], [["1", "2.5"], ["2", ""], ["3", ""]])

    def typed(*texts, sheet=sheet):
        cells = [Cell(k + 1, "y", text) for k, text in enumerate(texts)]
        return [cell.text for cell in checked_cells(sheet, cells, SheetRuns(results=["y"]), {})]

    assert typed(" 3,25", "<0,5") == ["3.25", "<0.5"]
    assert typed("failed") == ["failed"]
    with_commas = replace(Sheet.of(["y"], [["2,5"], [""]]), separator=";")
    assert typed("1.234", sheet=with_commas) == ["1,234"]
    for text, words in (("17O", 'Line 3.*"17O"'), ("1,234", "two numbers")):
        with pytest.raises(InputError, match=words):
            typed(text)
