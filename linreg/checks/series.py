"""Noticing rows that follow on from each other, by date or in the file's order."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from linreg.base.values import Array
from linreg.checks.sample import SampleFit
from linreg.checks.units import PERIODS, Dependence

SIGNIFICANT = 0.002
SMALLEST_CORRELATION = 0.1
WANDERS_BELOW = 20
"""Of `turns`: about the 1% point of Dickey and Fuller's test."""
SETTLED_ABOUT_TREND = 30
SETTLED_ABOUT_INPUT = 80
"""Errors about an input that itself wanders must turn more often before they are believed."""


def find_series(
    fit: SampleFit, y: Array, numeric: Mapping[str, Array], dates: Mapping[str, Array]
) -> Dependence | None:
    """`numeric` are the inputs that are numbers or dates; `dates` need not be inputs."""
    keys: list[tuple[str, ...]] = [
        (n,) for n, days in dates.items() if len(pd.unique(days)) >= PERIODS
    ]
    sorted_by = [x for name, x in numeric.items() if name not in dates and is_sorted(x)]
    # Sorting by the target makes neighbours alike. But if an input rises with it, both follow time.
    if not is_sorted(y) or any(
        len(pd.unique(x)) > len(y) / 2 and is_sorted(x, 0.01) for x in sorted_by
    ):
        keys.append(())
    for key in keys:
        order, errors = order_by(fit, key), fit.residuals
        if not key and sorted_by and likeness(errors):
            errors = without_curve(fit, max(sorted_by, key=lambda x: len(pd.unique(x)))).residuals
        if rho := likeness(errors[order]):
            rows_per_unit, errors = (1 + rho) / (1 - rho), fit.residuals[order]
            drifting = {name: x[order] for name, x in numeric.items()}
            if _wanders(y[order], errors, drifting, dates):
                rows_per_unit = max(rows_per_unit, len(y) / turns(errors))
                return Dependence("wandering", key, rows_per_unit, rows_per_unit)
            return Dependence("neighbours", key, rows_per_unit, (1 + rho**2) / (1 - rho**2))
    return None


def order_by(fit: SampleFit, key: tuple[str, ...]) -> Any:
    """From earliest to latest. Ties are shuffled, to carry no trace of the file's order."""
    if not key:
        return slice(None)
    mixed = np.random.default_rng(0).permutation(len(fit.block))
    return mixed[np.argsort(fit.block.values[key[0]][mixed])]


def tamed(errors: Array) -> Array:
    """Centred, and clipped to ±1, so that neither a wild row nor the units decide a test."""
    centred = errors - errors.mean()
    limit = 3 * np.abs(centred).mean()
    clipped = np.clip(centred / (limit or 1), -1, 1)
    return clipped - clipped.mean()


def without_curve(fit: SampleFit, x: Array) -> SampleFit:
    """A curve that the model misses makes rows with a like x alike, and that is no dependence."""
    z = (x - x.mean()) / (x.std() or 1)
    rank = np.unique(x, return_inverse=True)[1]
    last = np.log(x) if x.min() > 0 else (2 * rank / (rank.max() or 1) - 1) ** 4
    return fit.refitted().with_columns([z * z, z * z * z, last])


def likeness(errors: Array) -> float:
    """The correlation of each error with the next; 0 if it is small or may be chance."""
    errors = tamed(errors)
    products, squares = errors[1:] * errors[:-1], float(np.sum(errors * errors))
    z = products.sum() / (np.sqrt(np.sum(products * products)) or 1)  # Holds under uneven spread.
    if ndtr(-z) < SIGNIFICANT and products.sum() > SMALLEST_CORRELATION * squares:
        return float(min(products.sum() / squares, 1 - 2 / len(errors)))
    return 0.0


def is_sorted(x: Array, exceptions: float = 0.1) -> bool:
    """Either way, and perhaps afresh within each of a few categories."""
    falls, rises = np.count_nonzero(x[1:] < x[:-1]), np.count_nonzero(x[1:] > x[:-1])
    return bool(min(falls, rises) <= exceptions * (len(x) - 1))


def turns(series: Array) -> float:
    """n(1 − ρ), Sargan and Bhargava's statistic: about 7 for a random walk of any length.

    A long series is averaged down to some hundreds of points, so that noise cannot hide a walk.
    """
    size = max(len(series) // 300, 1)
    means = series[: len(series) // size * size].reshape(-1, size).mean(axis=1)
    return float(np.sum(np.diff(means) ** 2) / 2 / means.var()) if means.var() else np.inf


def _wanders(y: Array, errors: Array, inputs: Mapping[str, Array], dates: Collection[str]) -> bool:
    """The target and an input both drift, and the errors do not clearly settle."""

    def is_time(name: str) -> bool:
        return name in dates or abs(np.corrcoef(inputs[name], np.arange(len(y)))[0, 1]) > 0.999

    drifting = (name for name, x in inputs.items() if turns(x) < WANDERS_BELOW)
    return turns(y) < WANDERS_BELOW and any(
        turns(errors) < (SETTLED_ABOUT_TREND if is_time(name) else SETTLED_ABOUT_INPUT)
        for name in drifting
    )
