"""Powers and levels, the plain factors of a term. Each gives its name, column and expression."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import reduce
from operator import mul
from typing import Any

import numpy as np
from numpy.polynomial.chebyshev import cheb2poly

from linreg.base.values import Array
from linreg.terms.variables import Variable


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

    def expression(self, x: Any, power: int) -> Any:
        """One column by Horner's rule, which stays short where the recurrence would not."""
        floor, u = self.floors[power], (x - self.centre) * self.scale
        weights = cheb2poly(np.eye(power - floor + 1)[-1])[::-1].tolist()
        polynomial = reduce(lambda so_far, weight: so_far * u + weight, weights)
        return polynomial * (x * self.unit) ** floor if floor else polynomial


class Cases:
    """The inputs of some cases, with whatever several factors of one input share."""

    def __init__(
        self,
        inputs: Mapping[str, Variable],
        curves: Mapping[str, Curve],
        values: Mapping[str, Any],
        lift: Callable[[Array], Any] = np.asarray,
    ) -> None:
        self.inputs, self.curves, self.values, self.lift = inputs, curves, values, lift
        self.shared: dict[Hashable, Any] = {}

    def powers(self, name: str) -> dict[int, Any]:
        if name not in self.shared:
            x = self.lift(self.inputs[name].transform(self.values[name]))
            self.shared[name] = (
                {1: x, **self.curves[name].columns(x)} if name in self.curves else {1: x}
            )
        return self.shared[name]

    def product(self, factors: Iterable[Any]) -> Any:
        """A term's column."""
        for factor in factors:
            if factor not in self.shared:
                self.shared[factor] = factor.column(self)
        return reduce(mul, [self.shared[factor] for factor in factors])


@dataclass(frozen=True)
class Power:
    """A power of a number or a date, after any logarithm."""

    input: str
    degree: int = 1

    def name(self, variable: Variable) -> str:
        return variable.label if self.degree == 1 else f"{variable.label}^{self.degree}"

    def column(self, cases: Cases) -> Any:
        return cases.powers(self.input)[self.degree]

    def expression(self, cases: Cases) -> Any:
        x = cases.values[self.input]
        x = np.log(x) if cases.inputs[self.input].log else x
        return x if self.degree == 1 else cases.curves[self.input].expression(x, self.degree)


@dataclass(frozen=True)
class Level:
    """1 where a category has the level at this position, and 0 elsewhere."""

    input: str
    position: int
    degree = 0

    def name(self, variable: Variable) -> str:
        return f"{variable.name}[{variable.levels[self.position]}]"

    def column(self, cases: Cases) -> Any:
        codes, key = cases.values[self.input], (self.input, "gaps")
        if key not in cases.shared:
            cases.shared[key] = np.where(np.isnan(codes), np.nan, 0.0)
        return cases.lift(cases.shared[key] + (codes == self.position))

    def expression(self, cases: Cases) -> Any:
        return cases.values[self.input] == self.position
