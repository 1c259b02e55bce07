"""What the person who signs needs to know of one target, in four short statements."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from halfwidth.core.findings import counted, figure
from halfwidth.report.answers import AnsweredQuestion
from halfwidth.report.places import listed
from halfwidth.report.verdict import TOO_WIDE, Tone, Verdict

_OPENING = re.compile(r"(\w+(?: \w+)?)[.:] (.+)", re.DOTALL)
_MOST_NAMED = 3  # a judgement: the failed tests that fit into a short statement


@dataclass(frozen=True)
class Statement:
    """`lead` is the answer in a word or two, and `text` its evidence."""

    heading: str
    tone: Tone | None
    lead: str
    text: str


@dataclass(frozen=True)
class Glance:
    """The `advice` on a model, its `tone`, and the statements that it rests on.

    Only the main test and the model's accuracy can make it bad. A model that passed those, and
    failed beyond one edge of its data, is still of use.
    """

    tone: Tone
    advice: str
    statements: Sequence[Statement]


def glance_at(
    answers: Mapping[str, AnsweredQuestion], verdicts: Sequence[Verdict], claims: str
) -> Glance:
    """The first of the `verdicts` is on the main test. `claims` are such as "90% intervals"."""
    predicts, (main, *harder) = answers["predicts"], verdicts
    statements = [
        _accuracy(predicts),
        Statement(f"Did its {claims} hold?", main.tone, main.word, main.in_brief),
        _reach(main, harder, can_predict=predicts.tone != "bad"),
    ]
    if "next" in answers:
        statements.append(Statement("What next?", None, "", answers["next"].answer))
    if predicts.tone == "bad":
        return Glance("bad", "Do not rely on it", statements)
    if main.tone == "bad":
        return Glance("bad", f"Do not rely on its {claims}", statements)
    if predicts.tone != "good" or main.tone != "good":
        return Glance("unsure", "Use it with care", statements)
    if not all(own.tone == "good" or own.is_undecided for own in harder):
        return Glance("unsure", "Trust it, but not everywhere", statements)
    if any(own.is_undecided for own in harder):
        return Glance("good", "It passed where it could be tested", statements)
    return Glance("good", "It passed its tests", statements)


def _accuracy(predicts: AnsweredQuestion) -> Statement:
    """Most answers open with a word or two, as "Partly." and "Distrust this:" do."""
    lead, text = "Unclear", predicts.answer
    if (opening := _OPENING.fullmatch(text)) is not None:
        lead, text = opening[1], opening[2][0].upper() + opening[2][1:]
    if (rmse := predicts.numbers.get("rmse")) is not None:
        guessed = figure(predicts.numbers["baseline_rmse"])
        text += f" Its typical error is {figure(rmse)}, against {guessed} by guessing the average."
    tone = None if predicts.tone == "plain" else predicts.tone
    return Statement("Can the inputs predict it?", tone, lead, text)


def _reach(main: Verdict, harder: Sequence[Verdict], *, can_predict: bool) -> Statement:
    """The harder tests are of rows unlike the training rows, such as those beyond an edge."""
    heading = "Where may it be used?"
    if main.tone == "bad" or not can_predict:
        return Statement(heading, "bad", "Nowhere yet", "It failed its main test.")
    if failed := [own.where for own in harder if own.tone == "bad"]:
        places = listed(failed[:_MOST_NAMED])
        if len(failed) > _MOST_NAMED:
            places += f", among {counted(len(failed), 'test')}"
        return Statement(heading, "unsure", "Only within its data", f"It failed on {places}.")
    if not harder:
        return Statement(heading, None, "Within its data", "Nothing beyond them was tested.")
    counts = {
        "held": sum(own.tone == "good" for own in harder),
        "held only by being very wide": sum(own.word == TOO_WIDE for own in harder),
        "could not be judged": sum(own.is_undecided for own in harder),
    }
    counts["fell short for some rows"] = len(harder) - sum(counts.values())
    outcomes = listed([f"{count} {outcome}" for outcome, count in counts.items() if count])
    text = f"Of {counted(len(harder), 'harder test')}, such as beyond an edge, {outcomes}."
    return Statement(
        heading, "good" if counts["held"] == len(harder) else None, "Within its data", text
    )
