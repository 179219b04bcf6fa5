"""Tests of whether the errors are even and bell-shaped, as the classical range assumes.

Each needs both a p-value that chance rarely gives and a departure large enough to matter.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, ndtr

from linreg.base.values import Array

SMALLEST_SPREAD = 0.05
"""The spread must vary by this share of itself."""
SMALLEST_BIAS = 0.1
"""The average error must vary by this share of the errors' standard deviation."""
FEWEST_ROWS_FOR_TAILS = 100


class Bins(NamedTuple):
    codes: NDArray[np.intp]
    counts: NDArray[np.intp]
    ordered: bool


def bins_of(x: Array, rows: float, category: bool = False) -> Bins:
    """Fifths, and on a longer table small bins at the ends, where errors change fastest."""
    if category:
        return Bins(codes := x.astype(np.intp), np.bincount(codes), ordered=False)
    sample = np.sort(x[:: max(len(x) // 1000, 1)])
    shares = [0.2, 0.4, 0.6, 0.8] if rows < 300 else [0.05, 0.2, 0.4, 0.6, 0.8, 0.95]
    small = np.zeros(len(x), np.int8)
    for edge in set(sample[(np.array(shares) * len(sample)).astype(int)].tolist()):
        small += x >= edge if edge == sample[-1] else x > edge
    return Bins(codes := small.astype(np.intp), np.bincount(codes), ordered=True)


def p_biased(errors: Array, bins: Bins, rows: float) -> float:
    """`rows` is how many independent rows the errors are worth."""
    centred, smallest = errors - errors.mean(), SMALLEST_BIAS * errors.std()
    return _analysis_of_variance(centred, errors.var(), bins, rows, smallest)[0]


def most_uneven(
    sizes: Array, along: Mapping[str | None, Bins], rows: float
) -> tuple[float, str | None]:
    """Levene's test along each input, or None for the prediction: the strongest, and its p."""
    sizes = np.minimum(sizes, 5 * sizes.mean())  # So that no one wild row decides.
    centred, variance, smallest = sizes - sizes.mean(), sizes.var(), SMALLEST_SPREAD * sizes.mean()
    found = {
        n: _analysis_of_variance(centred, variance, b, rows, smallest) for n, b in along.items()
    }
    best = min(found, key=lambda name: (found[name][0], -found[name][1]))
    # The prediction wins a near tie, as it stands for all the inputs.
    if None in found and found[None][1] > 0.9 * found[best][1]:
        best = None
    return found[best][0] * len(along), best


def p_bell(errors: Array, n: float) -> float:
    """D'Agostino's test of skewness, and Geary's of the tails."""
    if n < FEWEST_ROWS_FOR_TAILS:
        return 1.0
    z = (errors - errors.mean()) / errors.std()
    skew, tails = np.mean(z * z * z), np.log(np.abs(z).mean() * np.sqrt(np.pi / 2))
    kurtosis = (
        3 * (n * n + 27 * n - 70) * (n + 1) * (n + 3) / ((n - 2) * (n + 5) * (n + 7) * (n + 9))
    )
    w2 = np.sqrt(2 * kurtosis - 2) - 1
    scaled = skew * np.sqrt((n + 1) * (n + 3) / (6 * (n - 2)) * (w2 - 1) / 2)
    z_skew = np.arcsinh(scaled) / np.sqrt(np.log(w2) / 2) if abs(skew) > 0.2 else 0
    z_tails = (tails - 0.25 / n) * np.sqrt(n) / 0.266 if abs(tails) > 0.025 else 0
    return float(2 * ndtr(-max(abs(z_skew), abs(z_tails))))


def _analysis_of_variance(
    centred: Array, variance: float, bins: Bins, rows: float, smallest: float
) -> tuple[float, float]:
    """Whether the bins' means differ, by a trend or at all: p, and the variance beyond chance."""
    sums, used = np.bincount(bins.codes, centred), np.count_nonzero(bins.counts)
    between = float(sums**2 @ (1 / np.maximum(bins.counts, 1)) / len(centred))
    if used < 2 or used > rows / 2 or between <= smallest**2:
        return 1.0, 0.0
    within = max(variance - between, 1e-12 * variance) / (rows - used)
    p = chdtrc(used - 1, rows * between / variance)
    if bins.ordered and used > 2:
        place = np.arange(len(sums)) - np.arange(len(sums)) @ bins.counts / len(centred)
        trend = (place @ sums) ** 2 / (place**2 @ bins.counts) / len(centred)
        p = 2 * min(p, chdtrc(1, rows * trend / variance))
    return float(p), between - (used - 1) * within
