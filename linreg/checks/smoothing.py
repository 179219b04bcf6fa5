"""Piecewise-linear curves and quantiles, fitted to errors."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from linreg.base.values import Array
from linreg.model.ranges import LEVELS, LOGITS, Piecewise

PRIOR_ROWS = 3
"""A fitted spread is held to the local average, which counts as this many rows."""
WINDOW_ROWS = 300
POOLED_ROWS = 150
"""A window's quantiles are blended with the whole table's, which count as this many rows."""
BELL_ROWS = 80
"""The whole table's are blended with a bell curve's, which count as this many."""


def knots_of(x: Array, rows: float) -> Array:
    """From 3 to 16 quantiles, closer together at the ends, where errors change fastest."""
    even = np.linspace(0, 1, int(np.clip(round(0.8 * rows ** (1 / 3)), 3, 16)))
    end = min(max(2 / rows, 0.001), 0.02)
    shares = end + (1 - 2 * end) * (even + (1 - np.cos(np.pi * even)) / 2) / 2
    return np.unique(np.sort(x)[np.round(shares * (len(x) - 1)).astype(int)])


class Hats:
    """Least squares for a piecewise-linear function of x, as its heights at the knots."""

    def __init__(self, x: Array, knots: Array) -> None:
        self.knots, self.size = knots, len(knots)
        place = np.interp(x, knots, np.arange(self.size))
        self.left = np.minimum(place.astype(np.intp), max(self.size - 2, 0))
        self.right = np.minimum(self.left + 1, self.size - 1)
        self.share = place - self.left

    def at(self, heights: Array) -> Array:
        return heights[self.left] * (1 - self.share) + heights[self.right] * self.share

    def curve(self, heights: Array) -> Piecewise:
        return Piecewise(tuple(self.knots.tolist()), tuple(heights.tolist()))

    def near(self, values: Array | float) -> NDArray[Any]:
        """The sum of the values around each knot, weighted by nearness."""
        left = np.bincount(self.left, values * (1 - self.share), self.size)
        return left + np.bincount(self.right, values * self.share, self.size)

    def fit(self, values: Array, weights: Any = 1.0, prior: Any = 0.0, rows: float = 1.0) -> Array:
        """Held to the `prior` heights, which count as so many rows."""
        beside = np.bincount(self.left, weights * self.share * (1 - self.share), self.size)[:-1]
        gram = np.diag(beside, 1) + np.diag(beside, -1)
        gram += np.diag(self.near(weights) - gram.sum(axis=0) + rows)
        return np.linalg.solve(gram, self.near(weights * values) + rows * prior)

    def fit_positive(self, sizes: Array) -> Array:
        """Held near the local averages, which are never zero but flatten a slope at the ends."""
        local = (self.near(sizes) + 2 * sizes.mean()) / (self.near(1.0) + 2)
        return np.maximum(self.fit(sizes, 1.0, local, PRIOR_ROWS), local / 2)

    def standard_errors(self, deviations: Array) -> Array:
        """Of the heights, given how far each row lies from them."""
        squares = deviations**2
        return np.sqrt(self.near(squares) + 2 * squares.mean()) / (self.near(1.0) + 2)


def local_quantiles(errors: Array, prediction: Array, knots: Array, rows: float) -> Array:
    """For each knot, the errors' quantiles at the `LEVELS` in a window of rows around it."""
    bell = stdtrit(rows, LEVELS) * errors.std()
    pooled = (rows * _quantiles(errors) + BELL_ROWS * bell) / (rows + BELL_ROWS)
    window = max(WINDOW_ROWS, rows / 16)
    if rows < 1.5 * window:
        return np.tile(pooled, (len(knots), 1))
    order, width = np.argsort(prediction, kind="stable"), int(window * len(errors) / rows)
    starts = np.clip(np.searchsorted(prediction[order], knots) - width // 2, 0, len(errors) - width)
    local = np.array([_quantiles(errors[order[start : start + width]]) for start in starts])
    return (window * local + POOLED_ROWS * pooled) / (window + POOLED_ROWS)


def _quantiles(errors: Array) -> Array:
    """At rank p(n + 1), below which a new error falls with chance p; beyond, a logistic tail."""
    count = len(errors)
    beyond = LOGITS - np.clip(LOGITS, -np.log(count), np.log(count))
    inside = np.interp(LEVELS * (count + 1), np.arange(1, count + 1), np.sort(errors))
    return inside + beyond * errors.std() / 2
