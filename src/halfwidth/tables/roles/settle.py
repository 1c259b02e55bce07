"""The one place that settles the role of each column, for every command alike."""

from collections.abc import Callable

from halfwidth.tables.roles import (
    blocks,
    bookkeeping,
    counters,
    dates,
    goal_columns,
    molecules,
    named,
    outcomes,
    planned,
    positions,
    recipe_labels,
    second_results,
    source,
    summary_columns,
)
from halfwidth.tables.roles.declared import Declared, Search
from halfwidth.tables.roles.draft import Draft
from halfwidth.tables.roles.role import Roles
from halfwidth.tables.table import Table

RULES: tuple[Callable[[Draft], None], ...] = (
    # This comes first, so that the names in the arguments are looked up among the other columns.
    bookkeeping.pasted_predictions,
    # What the arguments say, and the plan that the sheet came from.
    named.named_outright,
    source.named_as_source,
    blocks.named_as_blocks,
    named.named_as_group,
    named.named_as_time,
    named.named_as_errors,
    named.named_in_passing,
    goal_columns.named_by_search,
    named.named_in_equations,
    planned.columns_of_a_plan,
    # What a column shows by itself.
    molecules.structures,
    counters.repeated_runs,
    recipe_labels.labels_of_recipes,
    bookkeeping.known_by_itself,
    dates.dates_cannot_be_set,
    outcomes.not_set_in_every_run,
    # After this rule, every target is known.
    goal_columns.input_or_target,
    # What a column shows beside the targets.
    outcomes.statuses,
    blocks.named_like_blocks,
    summary_columns.summaries,
    outcomes.written_as_results,
    dates.dates_of_runs,
    goal_columns.shared_with_candidates,
    counters.counts_of_rows,
    second_results.second_results,
    positions.results_before_the_targets,
    positions.results_after_a_target,
    source.kept_by_some_sources,
)
"""In order. A rule decides what it can of the columns that the earlier ones left undecided."""

_COVARIATE_RULES = positions.not_among_the_settings, outcomes.empty_while_pending
"""These come last, and leave no column out. They only find more inputs that cannot be set."""


def settle(
    table: Table, declared: Declared, search: Search | None = None, *, only_to_fit: bool = False
) -> Roles:
    """Each column's role, with the reason for it. The table's replicates are stacked already.

    A fit takes inputs and covariates alike, so `only_to_fit` spares the tests that tell them apart.
    """
    table = source.with_source_as_text(planned.with_planned_categories(table, declared), declared)
    draft = Draft(table, declared, search)
    for rule in RULES if only_to_fit else (*RULES, *_COVARIATE_RULES):
        rule(draft)
    return draft.finished()
