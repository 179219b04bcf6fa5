"""The lasso and the elastic net, from the mean cross-products of [Z | y].

Coordinate descent finds which coefficients are zero. Where alike columns make it crawl, the others
are solved for directly.
"""

import numpy as np
from scipy.linalg import lapack

from linreg.base.compiling import compiled
from linreg.base.values import EPSILON, Array

SWEEPS = 20
ROUNDS = 500


def lasso(
    products: Array, l1: float, l2: Array, start: Array | None = None, tolerance: float = 1e-11
) -> Array:
    """The w at which no slope of the cost is further than `tolerance` · λ₁ from balance."""
    products = np.ascontiguousarray(products)
    if start is None:
        # From far above, so that few coefficients come and go at a time.
        start, higher = np.zeros(len(l2)), np.abs(products[-1, :-1]).max()
        while (higher := higher / 2) > l1:
            start = lasso(products, higher, l2, start, 1e-3)
    w = start.copy()
    for _ in range(ROUNDS):
        rounding = 64 * EPSILON * (np.sqrt(products[-1, -1]) + np.abs(w).sum())
        if _sweep(products, l1, l2, w, tolerance * l1 + rounding):
            break
        _solve_for_nonzero(products, l1, l2, w)
    return w


@compiled
def _sweep(products: Array, l1: float, l2: Array, w: Array, tolerance: float) -> bool:
    """Set each coefficient in turn to its best value, in place. True once none needs to move."""
    n = len(w)
    pull = products[n, :n].copy()
    for j in range(n):
        if w[j]:
            _subtract(pull, w[j], products[j])
    for _ in range(SWEEPS):
        worst = 0.0
        for j in range(n):
            curvature, alone = products[j, j] + l2[j], pull[j] + products[j, j] * w[j]
            new = np.sign(alone) * (abs(alone) - l1) / curvature if abs(alone) > l1 else 0.0
            if new != w[j]:
                _subtract(pull, new - w[j], products[j])
                worst, w[j] = max(worst, abs(new - w[j]) * curvature), new
        if worst <= tolerance:
            return True
    return False


@compiled
def _subtract(pull: Array, times: float, row: Array) -> None:
    for k in range(len(pull)):
        pull[k] -= times * row[k]


def _solve_for_nonzero(products: Array, l1: float, l2: Array, w: Array) -> None:
    """Move w towards the best with its present signs, dropping each one that reaches zero."""
    while (active := np.flatnonzero(w)).size:
        own, curvature = w[active], products[np.ix_(active, active)] + np.diag(l2[active])
        pull = products[-1, active] - curvature @ own - l1 * np.sign(own)
        # With more of them than the rows can settle, the step runs along what is unsettled.
        curvature[np.diag_indices(len(own))] *= 1 + 1e-12
        _, step, failed = lapack.dposv(curvature, pull)
        if failed:
            return
        shares = np.divide(-own, step, out=np.full(len(own), np.inf), where=own * step < 0)
        w[active] += min(shares.min(), 1) * step
        if shares.min() >= 1:
            return
        w[active[np.argmin(shares)]] = 0
