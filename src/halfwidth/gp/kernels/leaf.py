"""The settings of a single kernel: their defaults, checks, bounds, and the columns it acts on."""

import copy
import numbers
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np

from halfwidth.core import vectors
from halfwidth.core.arguments import check_choice
from halfwidth.core.arrays import Array, floats
from halfwidth.core.errors import InputError
from halfwidth.core.names import resolve
from halfwidth.gp.kernels.base import Block, FreeSetting, Kernel, Reference

Columns: TypeAlias = int | str | Sequence[int | str] | None
Fixed: TypeAlias = bool | str | Collection[str]
Bounds: TypeAlias = Mapping[str, tuple[float, float]] | None


@dataclass(frozen=True)
class Default:
    """A setting's typical value in some data. Its bounds lie `bound_factor` below and above.

    An array marks a setting that may hold one value for each column. The kernels' factors are
    judgements: wide enough not to bind in an ordinary fit, and far from overflow.
    """

    value: float | Array
    bound_factor: float
    sensitivity: float = 1.0


class Leaf(Kernel):
    """A kernel that is not a combination of others.

    Every one takes:
        amplitude: The standard deviation of the function, in the units of y.
        columns: The names or positions of the inputs that it acts on; all of them if None.
        fixed: The names of settings that a fit must leave alone, or True for all.
        bounds: `{setting: (low, high)}`, in the setting's units.

    A setting that is None is taken from the data. One that is given is where the fit starts.
    """

    _settings: ClassVar[tuple[str, ...]]
    amplitude: Any
    columns: Any
    fixed: Fixed
    bounds: Bounds

    def _defaults(self, data: Reference) -> dict[str, Default]:
        """The default of every setting but the amplitude."""
        return {}

    def _all_defaults(self, data: Reference) -> dict[str, Default]:
        amplitude = Default(data.amplitude or 1.0, 1e3)
        return self._defaults(data) | {"amplitude": amplitude}

    def _active_columns(self, X: Array) -> Array:
        return X if self.columns is None else floats(X[:, self.columns])

    def _positions(self, X: Array) -> list[int]:
        return list(range(X.shape[1]) if self.columns is None else self.columns)

    def _resolved(self, data: Reference) -> Self:
        kernel = copy.copy(self)
        kernel.columns = _find_columns(self.columns, data)
        named = [self.fixed] if isinstance(self.fixed, str) else self.fixed or ()
        fixed = self._settings if named is True else tuple(named)
        for name in (*fixed, *(self.bounds or ())):
            check_choice(name, f"A setting of {type(self).__name__}", self._settings)
        if data.amplitude is None and self.amplitude is None:
            fixed += ("amplitude",)
        kernel.fixed = tuple(name for name in self._settings if name in fixed)
        for name, default in kernel._all_defaults(data).items():
            setattr(kernel, name, self._checked(name, default))
        return kernel

    def _checked(self, name: str, default: Default) -> float | Array:
        where, given = f"{type(self).__name__}'s {name}", getattr(self, name)
        limits = vectors.numbers((self.bounds or {}).get(name, (0, np.inf)), f"{where} bounds")
        if limits.shape != (2,) or not 0 <= limits[0] < limits[1]:
            raise InputError(f"The bounds of {where} must be (low, high), with 0 <= low < high.")
        value = np.clip(default.value, *limits) if given is None else vectors.numbers(given, where)
        if value.shape not in ((), np.shape(default.value)):
            each = f", or one for each of its {np.size(default.value)} columns"
            raise InputError(f"{where} must be one number{each if np.ndim(default.value) else ''}.")
        if not (np.isfinite(value) & (value > 0)).all():
            raise InputError(f"{where} must be positive and finite; got {given!r}.")
        # A value that was fitted to a bound may lie outside it by rounding error.
        if (value < limits[0] * (1 - 1e-9)).any() or (value > limits[1] * (1 + 1e-9)).any():
            raise InputError(f"{where} is {given!r}, outside its bounds {tuple(limits.tolist())}.")
        return floats(value) if value.ndim else float(value)

    def _free_names(self) -> list[str]:
        assert isinstance(self.fixed, tuple)
        return [name for name in self._settings if name not in self.fixed]

    def _free(self, data: Reference) -> list[FreeSetting]:
        """One entry for each number to fit. A shared setting takes its columns' typical size."""
        free, defaults = [], self._all_defaults(data)
        for name in self._free_names():
            values, default = np.atleast_1d(getattr(self, name)), defaults[name]
            sizes = np.atleast_1d(default.value)
            if len(sizes) != len(values):
                sizes = np.sqrt(np.mean(sizes**2, keepdims=True))
            low, high = (self.bounds or {}).get(name, (0, np.inf))
            for value, size in zip(values, sizes, strict=True):
                bottom = low if low > 0 else min(size, value) / default.bound_factor
                top = high if high < np.inf else max(size, value) * default.bound_factor
                free.append(FreeSetting(name, value, size, bottom, top, default.sensitivity))
        return free

    def _with(self, values: Iterator[float]) -> Self:
        kernel = copy.copy(self)
        for name in self._free_names():
            old = getattr(self, name)
            shared = isinstance(old, float)
            setattr(kernel, name, next(values) if shared else np.fromiter(values, float, len(old)))
        return kernel

    def _diagonal(self, A: Array) -> Block:
        variance = self.amplitude**2
        return np.full(len(A), variance), lambda w: self._gradient(amplitude=2 * variance * w.sum())

    def _gradient(self, **parts: Array | float) -> Array:
        """The free settings' gradients in order. A shared setting gets its columns' sum."""
        gradient = [np.empty(0)]
        for name in self._free_names():
            value = getattr(self, name)
            part = floats(parts[name] if name in parts else 0 * value).reshape(-1)
            gradient.append(part.sum(keepdims=True) if isinstance(value, float) else part)
        return np.concatenate(gradient)


@dataclass(eq=False, repr=False)
class LengthScaled(Leaf):
    """A kernel with a length scale: one number for all its columns, or one for each."""

    _settings: ClassVar[tuple[str, ...]] = ("length_scale", "amplitude")

    length_scale: Any = None
    amplitude: Any = None
    _: KW_ONLY
    columns: Columns = None
    fixed: Fixed = ()
    bounds: Bounds = None


def _find_columns(columns: Columns, data: Reference) -> list[int] | None:
    if columns is None:
        return None
    width, positions = data.X.shape[1], []
    for column in np.atleast_1d(np.asarray(columns, dtype=object)):
        if isinstance(column, str):
            if data.names is None:
                raise InputError(f'The kernel names the column "{column}", but X has no names.')
            column = data.names.index(resolve(column, data.names, "The kernel's columns"))
        if not isinstance(column, numbers.Integral) or not -width <= int(column) < width:
            raise InputError(f"The kernel acts on column {column!r}, but X has {width} columns.")
        positions.append(int(column) % width)
    if not positions or len(set(positions)) < len(positions):
        raise InputError(f"A kernel's columns must be distinct, and at least one; got {columns!r}.")
    return positions
