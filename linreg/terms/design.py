"""A model's terms, as data: columns to numbers, and coefficients back to the user's units.

Powers are computed in a Chebyshev basis, which stays well conditioned where raw powers do not.
Everything inside the program works in that basis; `to_user` and `from_user` cross the border.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, reduce
from operator import mul
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from numpy.polynomial import Polynomial
from numpy.typing import NDArray

from linreg import words
from linreg.reading import label_key
from linreg.reading.numbers import parse_numbers
from linreg.reading.table import Kind, Style

Array = NDArray[np.float64]
Values = Mapping[str, Array]
"""Columns as plain numbers: dates in days since 1970, categories as positions in `levels`."""

EPOCH = pd.Timestamp("1970-01-01").as_unit("s")


@dataclass(frozen=True)
class Variable:
    """An input or the target, with what the training rows showed of it (before any logarithm)."""

    name: str
    kind: Kind = "number"
    style: Style = field(default_factory=Style)
    log: bool = False
    levels: tuple[str, ...] = ()
    """A category's labels, the baseline first."""
    low: float = 0.0
    high: float = 0.0
    typical: float = 0.0
    """The mean, or the position of the commonest level."""

    @property
    def label(self) -> str:
        return f"log({self.name})" if self.log else self.name

    @property
    def timed(self) -> bool:
        """Whether its dates have a time of day."""
        return self.kind == "date" and bool(self.low % 1 or self.high % 1)

    @property
    def typed_scale(self) -> int:
        """What people type, over what is stored: 9.7% is typed as 9.7 and stored as 0.097."""
        return 100 if self.style.percent else 1

    def encode(self, column: pd.Series) -> Array:
        """A typed column as plain numbers; NaN for a gap or an unknown level."""
        if self.kind == "number":
            return column.to_numpy(np.float64)
        if self.kind == "date":
            return ((column - EPOCH) / pd.Timedelta(days=1)).to_numpy(np.float64)
        known = {label_key(level): i for i, level in enumerate(self.levels)}
        exact = {level: i for i, level in enumerate(self.levels)}
        positions = [
            exact[label] if label in exact else known.get(label_key(label), np.nan)
            for label in column.cat.categories
        ]
        return np.array([*positions, np.nan])[column.cat.codes.to_numpy()]

    def decode(self, values: Array) -> Any:
        """Plain numbers back as numbers, dates or labels."""
        if self.kind == "date":
            return EPOCH.to_datetime64() + np.round(values * 86_400).astype("timedelta64[s]")
        if self.kind == "category":
            return np.array(self.levels, dtype=object)[np.asarray(values, dtype=int)]
        return values

    def show(self, value: float, digits: int = 4) -> str:
        """One plain number as the user would write it."""
        if self.kind == "number":
            return words.amount(value, self.style, digits, (self.low, self.high))
        return self.plain(np.floor(value) if self.kind == "date" and not self.timed else value)

    def plain(self, value: float) -> Any:
        """One plain number as JSON would hold it: a number, a time, an ISO date or a label."""
        if self.style.time:
            return words.clock(value, 9)
        decoded = self.decode(np.array([value]))[0]
        if self.kind == "date":
            return str(decoded).replace("T00:00:00", "").replace("T", " ")
        return float(decoded) if self.kind == "number" else decoded

    def number(self, given: Any) -> float | None:
        """The inverse of `plain`; None for a value that this variable cannot take."""
        if self.kind == "category" or given is None:
            return float(self.levels.index(given)) if given in self.levels else None
        if self.kind == "date":
            return (pd.Timestamp(given) - EPOCH).total_seconds() / 86_400
        if isinstance(given, str):
            given = parse_numbers(pl.Series([given]), self.style)[0]
        return None if given is None or (self.log and given <= 0) else float(given)

    def transform(self, values: Array) -> Array:
        """Take the logarithm, if the model does; NaN where there is none."""
        return np.log(np.where(values > 0, values, np.nan)) if self.log else values

    def restore(self, values: Array) -> Array:
        """Undo `transform`."""
        return np.exp(np.minimum(values, 700)) if self.log else values


@dataclass(frozen=True)
class Factor:
    """A power of a numeric input, or the indicator of one level (its position) of a category."""

    input: str
    power: int = 1
    level: int | None = None


@dataclass(frozen=True)
class Term:
    """One coefficient's column: a factor, or the product of two."""

    name: str
    factors: tuple[Factor, ...]
    redundant: bool = False

    @property
    def inputs(self) -> set[str]:
        return {factor.input for factor in self.factors}


@dataclass(frozen=True)
class Curve:
    """How an input's powers above 1 are computed, from nothing but powers that the model has.

    The column of degree k is (x · unit)^f · T(u), where T is Chebyshev's polynomial of degree
    k − f, and u = (x − centre) · scale runs from −1 to 1 over the training rows.
    """

    centre: float
    scale: float
    unit: float
    floors: Mapping[int, int]
    """f for each k: the lowest power from which all up to k are there; 0 with an intercept."""

    def columns(self, x: Any, cast: Callable[[float], Any] = float) -> dict[int, Any]:
        """Works on arrays, on double-double arrays, and on polynomials with `cast=Fraction`."""
        u = (x - cast(self.centre)) * cast(self.scale)
        chebyshev = [u * cast(0) + cast(1), u]
        while len(chebyshev) <= max(self.floors):
            chebyshev.append(u * chebyshev[-1] * cast(2) - chebyshev[-2])
        return {
            power: reduce(
                mul, [x * cast(self.unit)] * floor if floor else [], chebyshev[power - floor]
            )
            for power, floor in self.floors.items()
        }


@dataclass(frozen=True)
class Design:
    """The parameters θ are the intercept, if there is one, and then the kept terms."""

    target: Variable
    inputs: Mapping[str, Variable]
    terms: tuple[Term, ...]
    intercept: bool = True

    @cached_property
    def kept(self) -> tuple[Term, ...]:
        return tuple(term for term in self.terms if not term.redundant)

    @cached_property
    def parameter_names(self) -> list[str]:
        names = [term.name for term in self.kept]
        return [words.unused("intercept", names), *names] if self.intercept else names

    @cached_property
    def active_inputs(self) -> list[Variable]:
        """The inputs that a prediction depends on."""
        names = {factor.input for term in self.kept for factor in term.factors}
        return [variable for name, variable in self.inputs.items() if name in names]

    @property
    def variables(self) -> list[Variable]:
        return [*self.inputs.values(), self.target]

    @cached_property
    def powers(self) -> dict[str, dict[int, int]]:
        """For each input with a curve: its kept powers, and the position of each in θ."""
        found: dict[str, dict[int, int]] = {}
        for position, term in enumerate(self.kept, start=self.intercept):
            if len(term.factors) == 1 and term.factors[0].level is None:
                found.setdefault(term.factors[0].input, {})[term.factors[0].power] = position
        return {name: powers for name, powers in found.items() if max(powers) > 1}

    def columns(self, values: Values, lift: Callable[[Array], Any] = np.asarray) -> list[Any]:
        """One column for each kept term. `lift` turns arrays into another number type."""
        numeric = {
            variable.name: lift(variable.transform(values[variable.name]))
            for variable in self.active_inputs
            if variable.kind != "category"
        }
        curves = {name: self.curve(name).columns(numeric[name]) for name in self.powers}

        def evaluate(factor: Factor) -> Any:
            if factor.level is not None:
                codes = values[factor.input]
                return lift(np.where(np.isnan(codes), np.nan, codes == factor.level))
            if factor.power > 1:
                return curves[factor.input][factor.power]
            return numeric[factor.input]

        parts = ([evaluate(factor) for factor in term.factors] for term in self.kept)
        return [part[0] if len(part) == 1 else part[0] * part[1] for part in parts]

    def to_user(self, theta: NDArray[Any]) -> NDArray[Any]:
        """Coefficients of `columns` as coefficients of the terms as named, along the first axis.

        Exact when `theta` holds Fractions.
        """
        user = theta.copy()
        cast = Fraction if theta.dtype == object else float
        for position, weights in self._expansions.items():
            user[position] -= theta[position]
            for other, weight in weights.items():
                user[other] += cast(weight) * theta[position]
        return user

    def from_user(self, user: Array) -> Array:
        """The inverse of `to_user`, by back substitution."""
        theta = user.copy()
        for position, weights in reversed(self._expansions.items()):
            theta[position] /= float(weights[position])
            for other in weights.keys() - {position}:
                theta[other] -= float(weights[other]) * theta[position]
        return theta

    def curve(self, name: str) -> Curve:
        variable, powers = self.inputs[name], self.powers[name]
        low, high = variable.transform(np.array([variable.low, variable.high])).tolist()
        present = {*powers, 0} if self.intercept else set(powers)
        floors = {
            power: next(f for f in range(power, -1, -1) if f - 1 not in present)
            for power in powers
            if power > 1
        }
        unit = 1 / (max(abs(low), abs(high)) or 1)
        return Curve((low + high) / 2, 2 / ((high - low) or 2), unit, floors)

    @cached_property
    def _expansions(self) -> dict[int, dict[int, Fraction]]:
        """For each curved column, the weight of every raw power in it, by position in θ."""
        x = Polynomial(np.array([Fraction(0), Fraction(1)], dtype=object))
        return {
            powers[power]: {
                powers.get(k, 0): Fraction(weight)
                for k, weight in enumerate(polynomial.coef)
                if weight
            }
            for name, powers in self.powers.items()
            for power, polynomial in self.curve(name).columns(x, Fraction).items()
        }


def encode(variables: Sequence[Variable], frame: pd.DataFrame) -> dict[str, Array]:
    """The variables' columns of a typed frame, as plain numbers."""
    return {variable.name: variable.encode(frame[variable.name]) for variable in variables}
