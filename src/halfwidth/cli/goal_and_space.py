"""The flags that `optimize` and `suggest` share, as the library's objects."""

from collections.abc import Sequence

from halfwidth.cli import goals
from halfwidth.cli.flags import GoalFlags, SpaceFlags
from halfwidth.design.goal import Goal
from halfwidth.design.space import Space


def goal_and_space(
    wanted: GoalFlags, allowed: SpaceFlags, known: Sequence[str]
) -> tuple[Goal, Space]:
    """`known` are the names that a flag may use. The candidates are the caller's to add."""
    goal = Goal(wanted.maximize or (), wanted.minimize or (), goals.ranges(wanted.spec, known))
    return goal, Space(
        vary=goals.varied(allowed.vary, known),
        fix=goals.assignments(allowed.fix, "--fix", known),
        step=goals.steps(allowed.step, known),
        rules=allowed.rule or (),
    )
