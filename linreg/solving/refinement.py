"""One step of iterative refinement in 106-bit arithmetic, which wins back the last digits."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linreg.base.values import Array
from linreg.rows.blocks import Block
from linreg.solving.least_squares import Solution
from linreg.terms.basis import fractions
from linreg.terms.design import Design


@dataclass(frozen=True)
class Double:
    """An array of unevaluated sums `high + low` (Dekker, 1971). Portable, unlike `longdouble`."""

    high: Any
    low: Any = 0.0

    def __add__(self, other: Double | float) -> Double:
        other = _double(other)
        total = self.high + other.high
        taken = total - self.high
        error = (self.high - (total - taken)) + (other.high - taken)
        return _normalised(total, error + self.low + other.low)

    def __sub__(self, other: Double | float) -> Double:
        other = _double(other)
        return self + Double(-other.high, -other.low)

    def __mul__(self, other: Double | float) -> Double:
        other = _double(other)
        product = self.high * other.high
        (a, b), (c, d) = _halves(self.high), _halves(other.high)
        error = ((a * c - product) + a * d + b * c) + b * d
        return _normalised(product, error + self.high * other.low + self.low * other.high)

    def total(self) -> Double:
        parts = [*self.high.tolist(), float(np.sum(self.low))]
        high = math.fsum(parts)
        return Double(high, math.fsum([*parts, -high]))


def refine(
    design: Design, origin: Array, solution: Solution, blocks: Iterable[Block]
) -> tuple[Solution, NDArray[Any]]:
    """The improved solution, and its θ as Fractions, which keep the digits that floats cannot."""
    gradient = [Double(0.0)] * len(solution.theta)
    squares = 0.0
    for block in blocks:
        terms = zip(design.columns(block.values, Double), origin, strict=False)
        columns = [Double(np.ones(len(block)))] * design.intercept + [x - o for x, o in terms]
        residuals = Double(design.target.transform(block.values[design.target.name])) - origin[-1]
        if (roots := design.root_weights(block.values)) is not None:
            columns, residuals = [x * Double(roots) for x in columns], residuals * Double(roots)
        for column, weight in zip(columns, solution.theta, strict=True):
            residuals -= column * weight
        gradient = [g + (x * residuals).total() for g, x in zip(gradient, columns, strict=True)]
        squares += math.fsum((residuals.high**2).tolist())
    explained = np.array([g.high for g in gradient]) @ solution.inverse_factor
    step = solution.inverse_factor @ explained
    improved = replace(
        solution,
        theta=solution.theta + step,
        residual_squares=max(squares - float(explained @ explained), 0.0),
    )
    return improved, fractions(solution.theta) + fractions(step)


def _double(value: Double | float) -> Double:
    return value if isinstance(value, Double) else Double(value)


def _normalised(large: Any, small: Any) -> Double:
    high = large + small
    return Double(high, small - (high - large))


def _halves(value: Any) -> tuple[Any, Any]:
    """Two numbers of 26 bits each that add up to `value`, so their products are exact."""
    scaled = value * (2.0**27 + 1)
    high = scaled - (scaled - value)
    return high, value - high
