"""One step of iterative refinement in 106-bit arithmetic, which wins back the last digits."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linreg.base.values import Array
from linreg.rows.blocks import Block
from linreg.solving.least_squares import Solution
from linreg.terms.basis import Basis, fractions
from linreg.terms.sparse import SparseMatrix


@dataclass(frozen=True)
class Double:
    """An array of unevaluated sums `high + low` (Dekker, 1971). Portable, unlike `longdouble`."""

    high: Any
    low: Any = 0.0

    def __add__(self, other: Double | Array | float) -> Double:
        other = _double(other)
        total = self.high + other.high
        taken = total - self.high
        error = (self.high - (total - taken)) + (other.high - taken)
        return _normalised(total, error + self.low + other.low)

    def __sub__(self, other: Double | float) -> Double:
        other = _double(other)
        return self + Double(-other.high, -other.low)

    def __mul__(self, other: Double | Array | float) -> Double:
        other = _double(other)
        product = self.high * other.high
        (a, b), (c, d) = _halves(self.high), _halves(other.high)
        error = ((a * c - product) + a * d + b * c) + b * d
        return _normalised(product, error + self.high * other.low + self.low * other.high)

    def total(self) -> Fraction:
        parts = [*self.high.tolist(), float(np.sum(self.low))]
        high = math.fsum(parts)
        return Fraction(high) + Fraction(math.fsum([*parts, -high]))

    def totals(self, groups: NDArray[Any], count: int) -> Double:
        """The total of each group, by the extraction of Rump, Ogita and Oishi (2008)."""
        found, rest = Double(np.bincount(groups, self.low, count)), self.high
        for _ in range(2):
            # Rounded to so coarse a grid, the numbers add up without error.
            grid = np.ldexp(1.0, np.frexp(2 * len(rest) * np.abs(rest).max())[1])
            coarse = (rest + grid) - grid
            found, rest = found + np.bincount(groups, coarse, count), rest - coarse
        return found + np.bincount(groups, rest, count)


def refine(
    basis: Basis, solution: Solution, blocks: Iterable[Block]
) -> tuple[Solution, NDArray[Any]]:
    """The improved solution, and its θ as Fractions, which keep the digits that floats cannot."""
    design, origin, first = basis.design, basis.origin, int(basis.design.intercept)
    gradient = fractions(np.zeros(len(solution.theta)))
    by_cell: Double | None = None
    squares, weights = 0.0, None
    for block in blocks:
        residuals = Double(design.target.transform(block.values[design.target.name])) - origin[-1]
        terms: Iterable[int] = range(len(design.kept))
        cases, strands = design.cases(block.values, Double), []
        if design.layout.suits(len(block)):
            terms, matrix = design.layout.plain, basis.compact(block.values)
            assert isinstance(matrix, SparseMatrix)
            strands = list(matrix.strands())
            weights = weights or _times(basis.mixing, Double(solution.theta, 0 * solution.theta))
            for own, cells, values in strands:
                residuals -= Double(weights.high[own][cells], weights.low[own][cells]) * values
        columns = {0: Double(np.ones(len(block)))} if design.intercept else {}
        columns |= {first + j: cases.product(design.kept[j].factors) - origin[j] for j in terms}
        for j, column in columns.items():
            residuals -= column * solution.theta[j]
        if (roots := design.root_weights(block.values)) is not None:
            residuals *= roots
        squares += math.fsum((residuals.high**2).tolist())
        pulls = residuals if roots is None else residuals * roots
        for j, column in columns.items():
            gradient[j] += (column * pulls).total()
        if strands:
            found = Double(*np.zeros((2, basis.mixing.shape[0])))
            for own, cells, values in strands:
                found += (pulls * values).totals(own.start + cells, len(found.high))
            by_cell = found + (by_cell or 0.0)
    if by_cell:
        mixed = _times(basis.mixing.T, by_cell)
        gradient += fractions(mixed.high) + fractions(mixed.low)
    explained = gradient.astype(float) @ solution.inverse_factor
    step = solution.inverse_factor @ explained
    improved = replace(
        solution,
        theta=solution.theta + step,
        residual_squares=max(squares - float(explained @ explained), 0.0),
    )
    return improved, fractions(solution.theta) + fractions(step)


def _times(matrix: Any, vector: Double) -> Double:
    """A sparse matrix times a vector."""
    found = matrix.tocoo()
    products = Double(vector.high[found.col], vector.low[found.col]) * found.data
    return products.totals(found.row, matrix.shape[0])


def _double(value: Double | Array | float) -> Double:
    return value if isinstance(value, Double) else Double(value)


def _normalised(large: Any, small: Any) -> Double:
    high = large + small
    return Double(high, small - (high - large))


def _halves(value: Any) -> tuple[Any, Any]:
    """Two numbers of 26 bits each that add up to `value`, so their products are exact."""
    scaled = value * (2.0**27 + 1)
    high = scaled - (scaled - value)
    return high, value - high
