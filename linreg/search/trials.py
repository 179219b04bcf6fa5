"""Predicting held-out rows from given groups, and judging one such prediction against another."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import cho_solve

from linreg.base.values import Array
from linreg.search.evidence import factorised, inverse_root, penalty
from linreg.search.rows import Rows, Split
from linreg.terms.searched import Form, Group, in_form, limited

PLAINLY = 0.9
"""Below this ratio of errors a gain counts, even if it comes from a few rows."""
WILD_SHARE = 0.0025
WILD_ROWS_COST = 1.2
"""With the wild rows counted in full, the better model may be at most this much worse."""


def held_out(rows: Rows, form: Form, groups: Sequence[Group], splits: Sequence[Split]) -> Array:
    """Predictions of each split's rows: with no group, the first, the first two and so on."""
    matrix, target = rows.matrix(groups), limited(rows.design.target, groups)
    scaled = in_form(target, form).scaled(rows.y)
    square, found = matrix.T @ matrix + penalty(groups), []
    ends = np.cumsum([0, *(len(group.terms) for group in groups)])
    for train, test in splits:
        unseen, middle = matrix[~train], scaled[train].mean()
        inverse = inverse_root(square - unseen.T @ unseen)
        pull = ((scaled - middle) * train) @ matrix
        thetas = np.cumsum(inverse.T * (inverse @ pull), axis=1)[:, ends]
        y = rows.y[train]
        found.append(
            [
                in_form(target, form, _correction(form, y, fitted[train])).restore(fitted[test])
                for fitted in thetas.T @ matrix.T + middle
            ]
        )
    return np.concatenate(found, axis=1)


def correction(rows: Rows, form: Form, groups: Sequence[Group]) -> float:
    """With which the average prediction on these rows is the target's average."""
    matrix, scaled = rows.matrix(groups), in_form(rows.design.target, form).scaled(rows.y)
    lower = factorised(matrix.T @ matrix + penalty(groups))
    return _correction(form, rows.y, matrix @ cho_solve((lower, True), scaled @ matrix))


def _correction(form: Form, y: Array, fitted: Array) -> float:
    if form == "log":
        return float(np.log(y.sum() / np.exp(fitted).sum()))
    return max(float(np.mean(y - np.maximum(fitted, 0) ** 2)), 0) if form == "root" else 0.0


def miss(predictions: Array, y: Array) -> float:
    return float(np.sqrt(np.mean((predictions - y) ** 2)))


def steady_miss(predictions: Array, y: Array) -> float:
    """The same with the few largest misses capped, so that a few wild rows decide nothing."""
    return float(np.sqrt(np.mean(_capped(predictions, y) ** 2)))


def beats(new: Array, old: Array, y: Array, standard_errors: float) -> bool:
    """Whether `new` misses by less than `old`: plainly, or by 1% and beyond noise."""
    ratio, unit = steady_miss(new, y) / (steady_miss(old, y) + 1e-300), np.ptp(y) or 1
    gains = (_capped(old, y) / unit) ** 2 - (_capped(new, y) / unit) ** 2
    sure = gains.mean() > standard_errors * gains.std() / np.sqrt(len(y))
    # The mean size of a miss is steadier than its square, so a plain gain in either counts.
    by_size = np.abs(new - y).mean() < PLAINLY * np.abs(old - y).mean() and ratio < 1.03
    better = (sure and ratio < 0.99) or ((ratio < PLAINLY or by_size) and len(y) >= 100)
    return bool(better and miss(new, y) < WILD_ROWS_COST * miss(old, y))


def _capped(predictions: Array, y: Array) -> Array:
    sizes = np.abs(predictions - y)
    return np.minimum(sizes, np.quantile(sizes, 1 - WILD_SHARE, method="higher"))
