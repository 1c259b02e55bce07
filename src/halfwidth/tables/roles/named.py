"""The columns that an argument names. What is declared overrules whatever a column looks like."""

from halfwidth.core import names
from halfwidth.core.errors import InputError
from halfwidth.core.findings import Finding, quoted
from halfwidth.core.messages import argument
from halfwidth.data.targets import MOST_TARGETS
from halfwidth.tables import standard_errors, time_column
from halfwidth.tables.roles import equations
from halfwidth.tables.roles.by_target import about_targets
from halfwidth.tables.roles.draft import Draft
from halfwidth.tables.roles.role import MODEL_INPUTS, Role


def named_outright(draft: Draft) -> None:
    """The targets, the inputs, and the columns to ignore."""
    named_in = dict[str, str]()
    for name, role, reason in (
        ("target", Role.TARGET, "was named as a target"),
        ("keep", Role.INPUT, "was named as an input"),
        ("covariate", Role.COVARIATE, "was named as a covariate"),
        ("ignore", Role.LEFT_OUT, "was named to be ignored"),
    ):
        for typed in getattr(draft.declared, name):
            if is_only_a_candidates(draft, typed):
                continue
            column = draft.find(typed, argument(name))
            if (earlier := named_in.setdefault(column, name)) != name:
                both = argument(earlier) + " and in " + argument(name)
                raise InputError(f'"{column}" is in ' + both + ", but can have only one role.")
            draft.decide(column, role, reason)
    for name, own in draft.table.replicates.items():
        if named_in.get(name, "target") != "target":
            raise _is_a_target(draft, name)
        draft.decide(name, Role.TARGET, f"is measured in {quoted(own)}")
    if (count := len(draft.targets)) > MOST_TARGETS:
        raise InputError(f"There can be {MOST_TARGETS} targets at most; got {count:,}.")
    if ignored := draft.having(Role.LEFT_OUT):
        draft.say(Finding("ignored", f"Ignored {quoted(ignored)}.", "note"))


def is_only_a_candidates(draft: Draft, typed: str) -> bool:
    """Whether the name is that of a column, such as a price, which the sheet itself lacks."""
    if draft.search is None or names.matches(draft.table.alias(typed), draft.table.names):
        return False
    return bool(names.matches(typed, list(draft.search.candidates or ())))


def named_as_group(draft: Draft) -> None:
    declared = draft.declared
    if declared.group_by is None:
        return
    if declared.group_except:
        either = argument("group_by") + " or " + argument("group_except")
        raise InputError("Give " + either + ", not both.")
    draft.group = draft.find(declared.group_by, argument("group_by"))
    _claim(draft, draft.group, Role.GROUP, "was named as giving the groups")


def named_as_time(draft: Draft) -> None:
    declared = draft.declared
    if declared.time is not None:
        draft.time = time_column.find(draft.table, declared.time)
    if draft.time is None:
        if declared.time_as_input:
            needs = argument("time_as_input", True) + " needs a column in " + argument("time")
            raise InputError(needs + ".")
    elif declared.time_as_input:
        _claim(draft, draft.time, Role.COVARIATE, "was named as the time, and as an input")
    else:
        _claim(draft, draft.time, Role.TIME, "was named as the time")


def named_as_errors(draft: Draft) -> None:
    about = about_targets(draft.declared, draft.targets, draft.table.names)
    y_std = [own.y_std for own in about.values() if own.y_std is not None]
    for name in standard_errors.error_columns(draft.declared.x_std, y_std, draft.table):
        _claim(draft, name, Role.STANDARD_ERROR, "was named as holding standard errors")


def named_in_passing(draft: Draft) -> None:
    """A column is an input if it has a direction, an error or a scale, or may vary in a group."""
    declared, free = draft.declared, draft.undecided()
    about = about_targets(declared, draft.targets, draft.table.names).values()
    directed = [name for own in about for name in (*own.increasing, *own.decreasing)]
    in_error = [pair[0] for item in declared.x_std if (pair := names.assignment(item, free))]
    for typed_names, reason in (
        (directed, "was given a direction"),
        (in_error, "was given a standard error"),
        ([*declared.log, *declared.linear], "was given a scale"),
        (declared.whole, "was named as holding whole numbers"),
        (declared.molecule, "was named as holding structures"),
        (list(declared.descriptors), "was given descriptors"),
        (declared.group_except, "was named as varying within a group"),
    ):
        for typed in typed_names:
            if len(found := names.matches(typed, free)) == 1:
                draft.decide(found[0], Role.INPUT, reason)


def named_in_equations(draft: Draft) -> None:
    """An equation's left side is the target if no other is named, and its columns are inputs."""
    declared, where = draft.declared, argument("equation")
    columns = [name for name in draft.table.names if name not in draft.having(Role.LEFT_OUT)]
    is_told = bool(draft.targets) or draft.search is not None
    for text in declared.equation:
        if not is_told and (typed := equations.result_of(text, columns)) is not None:
            draft.decide(draft.find(typed, where), Role.TARGET, "is what an equation gives")
    for text in declared.equation:
        for name in equations.formula_of(text, declared, columns).columns:
            if name not in draft.decisions:
                draft.decide(name, Role.INPUT, "is in the equation")
            elif name not in draft.having(*MODEL_INPUTS):
                refusal = f'The equation uses "{name}", which {draft.decisions[name].reason}, and '
                refusal += "so is no input."
                if name == draft.time:
                    raise InputError(refusal + " Give " + argument("time_as_input", True) + ".")
                raise InputError(refusal)


def _claim(draft: Draft, name: str, role: Role, reason: str) -> None:
    """A column may be ignored as well, for the sake of a command that has no use for this role."""
    if name in draft.targets:
        raise _is_a_target(draft, name)
    if name in draft.source:
        raise InputError(f'"{name}" gives each row\'s source, so it can have no other role.')
    draft.decide(name, role, reason)


def _is_a_target(draft: Draft, name: str) -> InputError:
    which = "a" if len(draft.targets) > 1 else "the"
    return InputError(f'"{name}" is {which} target, so it can have no other role.')
