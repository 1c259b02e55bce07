"""Inputs that cannot be changed alone: parts of a mixture, properties of a category, and ratios."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from halfwidth.core.arrays import Array, Mask, floats
from halfwidth.design.quotients import Quotient, find_quotients
from halfwidth.domain.balancing import balanced
from halfwidth.domain.domain import Domain
from halfwidth.domain.properties import Property
from halfwidth.domain.relations import Relation
from halfwidth.workflows.exploring.controls import Control

# A sum of a few doubles is right to about this many digits, and the rest is rounding error.
_DIGITS = 12


@dataclass(frozen=True, eq=False)
class Ties:
    """What the training rows all obeyed. Points are rows of codes, one for each of `controls`."""

    controls: Sequence[Control]
    relations: Sequence[Relation] = ()
    properties: Sequence[Property] = ()
    quotients: Sequence[Quotient] = ()

    @classmethod
    def of(cls, controls: Sequence[Control], domain: Domain | None) -> "Ties":
        if domain is None:
            return cls(controls)
        exact = {tuple(own.columns): own for own in domain._all_relations() if own.is_exact}

        def has_same_codes(j: int) -> bool:
            """Not so for a long list of molecules, of which only some are offered."""
            levels = getattr(domain.inputs_.kinds[j], "levels", [])
            return (controls[j].categories or [])[: len(levels)] == levels

        properties = [
            own
            for own in domain._properties
            if has_same_codes(own.category) and has_same_codes(own.column)
        ]
        # A category sets its properties together, which keeps any relation among them.
        followers = {own.column for own in properties}
        relations = [own for own in exact.values() if not followers >= {*own.columns}]
        quotients = [own for own in find_quotients(domain._sample()) if own.column not in followers]
        return cls(controls, relations, properties, quotients)

    @property
    def mixtures(self) -> list[Relation]:
        """The relations that are plain sums of amounts."""
        return [
            own
            for own in self.relations
            if (own.weights == 1).all() and (self._ends[0, own.columns] >= 0).all()
        ]

    def describe(self) -> list[str]:
        labels = [control.label for control in self.controls]
        each: list[Relation | Property | Quotient]
        each = [*self.relations, *self.properties, *self.quotients]
        return [own.describe(labels) for own in each]

    def touches(self, j: int) -> bool:
        """Whether moving this input moves another."""
        return (
            any(j in own.columns for own in self.relations)
            or any(j == own.category for own in self.properties)
            or any(j in own.columns for own in self.quotients)
        )

    def follows(self, j: int) -> bool:
        """Whether moving another input can move this one."""
        return (
            any(j in own.columns for own in self.relations)
            or any(j == own.column for own in self.properties)
            or any(j in (own.column, own.top) for own in self.quotients)
        )

    def breaks(self, points: Array, relations: Sequence[Relation] | None = None) -> Mask:
        """For each point, whether it is further off a relation than the data's own rounding."""
        found = np.zeros(len(points), dtype=bool)
        for own in self.relations if relations is None else relations:
            found[own.range.outside(points[:, own.columns] @ own.weights)] = True
        return found

    def followed(
        self, points: Array, moved: Sequence[int], held: Mask, *, gives_way: bool = False
    ) -> Array:
        """The points after the other inputs, unless `held`, have followed the `moved` ones.

        Where they cannot restore a relation, a point is left as it is. But if it `gives_way`, the
        one moved input is taken back as far as is needed.
        """
        free = ~held & ~np.isin(np.arange(len(held)), moved)
        found = points.copy()
        for own in self.properties:
            if own.category in moved and free[own.column]:
                values = own.of(found[:, own.category].clip(max=len(own.codes)))
                found[:, own.column] = np.where(np.isnan(values), found[:, own.column], values)
        if touched := [own for own in self.relations if {*own.columns} & {*moved}]:
            yielding = moved[0] if gives_way else -1
            made = balanced(found, yielding, free, self.relations, *self._ends)
            is_amount = self._ends[0] >= 0
            is_possible = ~self.breaks(made, touched) & ~(is_amount & (made < 0))[:, moved].any(1)
            found[is_possible] = made[is_possible]
        changed = {*moved, *np.flatnonzero((found != points).any(axis=0)).tolist()}
        return self._with_ratios(found, changed, free)

    def _with_ratios(self, points: Array, changed: set[int], free: Mask) -> Array:
        for own in self.quotients:
            if not own.columns & changed:
                continue
            unknown = own.column if free[own.column] else own.top
            if free[unknown] and not own.weights[unknown]:
                values = own.solved(points, unknown)
                points[:, unknown] = np.where(np.isnan(values), points[:, unknown], values)
        return points

    def rescaled(self, point: Array, held: Mask) -> Array:
        """With each mixture's parts in the same proportions, but at its total."""
        found = point.copy()
        for own in self.mixtures:
            parts = [j for j in own.columns if not held[j]]
            found[parts] = found[parts].clip(0)
            room = own.usual[0] - found[own.columns].sum() + found[parts].sum()
            if room > 0 and found[parts].sum() > 0:
                found[parts] *= room / found[parts].sum()
        if self.relations:
            found = balanced(found[None], -1, ~held, self.relations, *self._ends)[0]
        changed = {*np.flatnonzero(found != point).tolist()}
        return floats(self._with_ratios(found[None], changed, ~held)[0])

    def rounded(self, point: Array, before: Array) -> Array:
        """What differs from `before` gets few digits, so that the recipe shown is the one asked.

        The largest such part of a mixture takes up what the others lose by that.
        """
        found, is_changed = point.copy(), point != before
        properties = {own.column for own in self.properties}
        for j in np.flatnonzero(is_changed).tolist():
            if j not in properties:
                found[j] = self.controls[j].rounded(point[j : j + 1])[0]
        for own in self.relations:
            if parts := [k for k, j in enumerate(own.columns) if is_changed[j]]:
                k = max(parts, key=lambda k: abs(point[own.columns[k]] * own.weights[k]))
                lost = (point - found)[own.columns] @ own.weights
                j = own.columns[k]
                found[j] = _without_rounding_error(found[j] + lost / own.weights[k], own.usual[0])
        # Where relations share their inputs, mending one can break another.
        return point if self.breaks(found[None])[0] and not self.breaks(point[None])[0] else found

    @property
    def _ends(self) -> Array:
        return floats([(own.low or 0, own.high or 0) for own in self.controls]).T


def _without_rounding_error(value: float, total: float) -> float:
    size = max(abs(value), abs(total))
    return round(value, _DIGITS - int(np.ceil(np.log10(size)))) + 0.0 if size else 0.0
