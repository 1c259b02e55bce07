import pytest

from halfwidth.core.findings import Finding
from halfwidth.core.messages import argument
from halfwidth.web.wording import finding_json, for_the_page, remedies_in


def test_an_argument_is_worded_as_the_pages_field():
    text = "Give " + argument("decimal", ",") + " or " + argument("sheet") + "."
    assert for_the_page(text) == "Give “Decimal mark” as “,” or “Sheet”."


def test_an_argument_that_a_read_only_page_lacks_is_said_to_be_elsewhere():
    found = for_the_page("Give " + argument("keep", "Lot") + ".", read_only=True)
    assert found.startswith("Give “Input” as “Lot”. Such options are not on")


def test_a_cure_names_the_buttons_that_apply_it():
    cure = "To use it, give " + argument("keep", "Date") + " or " + argument("time", "Date")
    found = finding_json(Finding("left_out", "Left out.", cure=cure))
    assert found["cure"] == (
        "To use it, choose “Use Date as an input” or “Use Date as the time of the run”."
    )
    assert [own["arguments"] for own in found["remedies"]] == [{"keep": "Date"}, {"time": "Date"}]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Leave out " + argument("log", "a") + ".", [{"without": {"log": "a"}}]),
        ("It is past " + argument("min", 0) + ". Correct one of them.", []),
        ("Consider " + argument("method", "gp") + ".", [{"method": "gp"}]),
    ],
    ids=str,
)
def test_only_advice_becomes_a_remedy(text, expected):
    assert [own["arguments"] for own in remedies_in(text)] == expected


def test_a_parsers_complaint_begins_with_the_field():
    assert for_the_page("--vary a=1..x: no number.") == "“Range” a=1..x: no number."
