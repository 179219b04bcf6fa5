"""Whether the errors are even and bell-shaped, as ranges and chances assume."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr

from linreg.base.values import Array
from linreg.checks.diagnostics import ALONE
from linreg.checks.sample import SampleFit
from linreg.model.errorshape import LEVELS, ErrorShape
from linreg.solving.optimum import Optimum

SIGNIFICANT = 0.001
"""Each test raises a false alarm on about one clean table in a thousand."""
UNEVEN_FROM_RATIO = 1.75
ROWS_FOR_QUANTILES = 50


@dataclass(frozen=True)
class Unevenness:
    """The errors' size in the lowest and highest third of the predictions, or of one input.

    Sizes come from the mean absolute error, which a few wild rows sway less than squares would.
    """

    input: str | None
    low: float
    high: float

    @property
    def ratio(self) -> float:
        return max(self.low, self.high) / max(min(self.low, self.high), 1e-300)


def unevenness(optimum: Optimum, fit: SampleFit) -> Unevenness | None:
    """The spread that differs most, if by rank correlation it is no accident, and is large."""
    errors = np.abs(fit.held_out) * np.sqrt(1 - fit.leverage[fit.usable])
    if len(errors) < 20:
        return None
    numeric = [v.name for v in optimum.design.active_inputs if len(v.levels) <= 2]
    along = {None: fit.fitted} | {name: fit.block.values[name] for name in numeric}
    large = []
    for name, every in along.items():
        values = every[fit.usable]
        low, high = np.quantile(np.sort(values), [1 / 3, 2 / 3])  # Sorting first is faster.
        ends = (values <= low, values >= high) if low < high else (values < low, values > high)
        ends = tuple(end if end.any() else values == low for end in ends)
        spread = Unevenness(
            name, *(float(errors @ end / end.sum() * np.sqrt(np.pi / 2)) for end in ends)
        )
        if spread.ratio >= UNEVEN_FROM_RATIO:
            large.append((spread, values))
    if not large:
        return None
    ranks, found = _ranks(errors), []
    for spread, values in large:
        z = abs(ranks @ _ranks(values)) * np.sqrt(len(errors))
        found += [spread] if 2 * ndtr(-z) * len(along) < SIGNIFICANT else []
    return max(found, key=lambda each: (each.input is None, each.ratio), default=None)


def error_shape(
    optimum: Optimum, rows: pd.DataFrame, fit: SampleFit, uneven: Unevenness | None
) -> ErrorShape:
    leverage = rows["leverage"]
    highest = float(leverage[leverage < ALONE].max()) if (leverage < ALONE).any() else 1.0
    if optimum.perfect or fit.degrees_of_freedom < 3:
        return ErrorShape(highest)
    errors, fitted = fit.held_out, fit.fitted[fit.usable]
    if not uneven and _is_bell(errors * np.sqrt(1 - fit.leverage[fit.usable])):
        return ErrorShape(highest)
    fault = "uneven" if uneven else "not bell-shaped"
    if len(errors) < ROWS_FOR_QUANTILES or (uneven and uneven.input):
        return ErrorShape(highest, fault)
    order = np.argsort(fitted, kind="stable")
    bands = np.array_split(order, min(5, len(order) // ROWS_FOR_QUANTILES) if uneven else 1)
    if uneven and len(bands) < 2:
        return ErrorShape(highest, fault)
    return ErrorShape(
        highest,
        fault,
        tuple(float(np.median(fitted[band])) for band in bands),
        tuple(tuple(np.quantile(errors[band], LEVELS).tolist()) for band in bands),
    )


def _is_bell(errors: Array) -> bool:
    """False if a bell curve would misstate some chance by 5 points, and not by accident."""
    expected = ndtr(np.sort(errors - errors.mean()) / (errors.std() or 1))
    distance = np.abs(expected - (np.arange(len(errors)) + 0.5) / len(errors)).max()
    return bool(distance < max(0.05, 1.2 / np.sqrt(len(errors))))  # Lilliefors, at about 0.001


def _ranks(values: Array) -> Array:
    """Centred, and of length 1, so that a dot product of two is Spearman's correlation."""
    ranks = pd.Series(values).rank().to_numpy() - (len(values) + 1) / 2
    return ranks / (np.linalg.norm(ranks) or 1)
