"""How much one column says about the target, on one scale for every kind of column.

The rows are put in groups: a category's levels, or equal stretches of a number. Each group gets a
mean, and a stretch a slope as well. The measure is that fit's adjusted R², which is near 0 for a
column that says nothing, however many groups it has.
"""

import numpy as np
from numpy.typing import NDArray

from linreg.base.values import Array

MOST_STRETCHES = 12
MOST_KNOTS = 7


def shares_of_numbers(columns: Array, y: Array) -> Array:
    """For each row of `columns`. Equal values may be parted, so the cases must be shuffled."""
    rows, known = len(y), np.isfinite(columns)
    stretches = int(np.clip(0.7 * rows ** (1 / 3), 1, MOST_STRETCHES))
    order = np.argsort(np.where(known, columns, np.inf), axis=1)
    x, counts = np.take_along_axis(columns, order, axis=1), known.sum(axis=1, keepdims=True)
    groups = np.minimum(np.arange(rows) * stretches // counts.clip(1), stretches)  # Gaps go last.
    x = np.where(np.isfinite(x), x, 0)
    x /= np.abs(x).max(axis=1, keepdims=True).clip(1e-300)
    return _adjusted_r_squared(groups, x, y[order])


def share_of_levels(codes: NDArray[np.integer], y: Array) -> float:
    """Levels that occur once are pooled, as each would fit its own row exactly."""
    _, groups, counts = np.unique(codes, return_inverse=True, return_counts=True)
    groups = np.where(counts[groups] > 1, groups + 1, 0)
    return float(_adjusted_r_squared(groups[None], np.zeros((1, len(y))), y[None])[0])


def _adjusted_r_squared(groups: NDArray[np.integer], x: Array, y: Array) -> Array:
    """Of a line in x within each group. Each argument has a row for each column."""
    (columns, rows), size = groups.shape, int(groups.max()) + 1
    cell = groups + size * np.arange(columns)[:, None]

    def sums(values: Array | None = None) -> Array:
        weights = None if values is None else values.ravel()
        return np.bincount(cell.ravel(), weights, columns * size).astype(float)

    variance, counts = y[0].var(ddof=1), sums()
    x, y = (each - (sums(each) / counts.clip(1))[cell] for each in (x, y))
    spread = sums(x * x)
    sloped = spread > 1e-26 * counts
    missed = sums(y * y) - np.where(sloped, sums(x * y) ** 2 / np.where(sloped, spread, 1), 0)
    used = (counts > 0).astype(int) + sloped
    residual, parameters = (each.reshape(columns, size).sum(axis=1) for each in (missed, used))
    share = 1 - residual / (rows - parameters).clip(1) / (variance or 1)
    return np.where((rows > parameters) & (variance > 0), share.clip(0, 1), 0)


def trend(x: Array, y: Array) -> tuple[Array, Array]:
    """The corners of the least-squares line, which bends only where BIC clearly prefers that."""
    rows = len(x)
    if not rows or x.min() == x.max():
        return np.empty(0), np.empty(0)

    def through(count: int) -> tuple[float, Array, Array]:
        knots = np.unique(np.quantile(x, np.linspace(0, 1, count)))
        hats = np.column_stack([np.interp(x, knots, unit) for unit in np.eye(len(knots))])
        heights = np.linalg.lstsq(hats, y)[0]
        unexplained = np.var(y - hats @ heights) / (np.var(y) or 1) + 1e-12
        return rows * np.log(unexplained) + 2 * len(knots) * np.log(rows), knots, heights

    counts = range(2, int(np.clip(rows // 5, 2, MOST_KNOTS)) + 1)
    return min(map(through, counts), key=lambda fit: fit[0])[1:]
