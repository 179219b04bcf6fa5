"""How far a case may fall from its prediction: ranges, and the chances that agree with them.

All is on the fitted scale, and works on arrays and on expressions alike.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from operator import mul
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logit, stdtr

from linreg.solving.least_squares import Solution, critical_t

_LOWER_LEVELS = np.array([0.001, 0.005, 0.025, 0.05, 0.1, 0.2, 0.35])
LEVELS = np.concatenate([_LOWER_LEVELS, [0.5], 1 - _LOWER_LEVELS[::-1]])
LOGITS = logit(LEVELS)
BAND_LEVELS = np.linspace(0.01, 0.99, 50)

CLASSICAL = (
    "The ranges are the classical ones, which assume even, bell-shaped and independent errors. "
    "Fit again with the checks on for ranges that follow the real errors."
)


@dataclass(frozen=True)
class Piecewise:
    """Straight between its knots, and flat beyond them."""

    knots: tuple[float, ...] = (0.0,)
    heights: tuple[float, ...] = (0.0,)

    def __call__(self, x: Any) -> Any:
        return np.interp(x, self.knots, self.heights) if len(self.knots) > 1 else self.heights[0]


class Position(NamedTuple):
    """Where some cases lie, as far as their errors are concerned."""

    prediction: Any
    leverage: Any
    values: Mapping[str, Any]

    def of(self, name: str | None) -> Any:
        return 0.0 if name is None else self.values[name]


@dataclass(frozen=True)
class ErrorShape:
    """The error at level p is bias(prediction) + scale(input) · √(1 + leverage) · offset.

    There is an offset for each of the `LEVELS`, and it runs straight in logit p between and beyond.
    """

    bias: Piecewise
    offsets: tuple[Piecewise, ...]
    scale: Piecewise

    def error_at(self, p: float, prediction: Any, size: Any) -> Any:
        j = int(np.clip(np.searchsorted(LOGITS, logit(p)) - 1, 0, len(LOGITS) - 2))
        share = (logit(p) - LOGITS[j]) / (LOGITS[j + 1] - LOGITS[j])
        below, above = self.offsets[j : j + 2]
        heights = (1 - share) * np.array(below.heights) + share * np.array(above.heights)
        return self.bias(prediction) + size * Piecewise(below.knots, tuple(heights))(prediction)

    def share_below(self, error: Any, prediction: Any, size: Any) -> Any:
        """The inverse of `error_at`."""
        offset, odds = (error - self.bias(prediction)) / size, LOGITS[0]
        steps = pairwise(each(prediction) for each in self.offsets)
        for j, (below, above) in enumerate(steps):
            share = (offset - below) / (above - below)
            share = share if j == 0 else np.maximum(share, 0)
            share = share if j == len(LOGITS) - 2 else np.minimum(share, 1)
            odds = odds + share * (LOGITS[j + 1] - LOGITS[j])
        return 1 / (1 + np.exp(np.minimum(-odds, 700)))


@dataclass(frozen=True)
class Average:
    """Of many like cases: the prediction plus a shift, which for a logged target is the smearing.

    Its variance is `variance` · leverage, plus the squares of the shifts' standard errors.
    """

    variance: float
    shift: Piecewise = Piecewise()
    shift_error: Piecewise = Piecewise()
    input_shift: Piecewise = Piecewise()
    input_shift_error: Piecewise = Piecewise()


@dataclass(frozen=True)
class Errors:
    """What a model knows of its errors. Without a shape, they follow a t distribution."""

    spread: float
    degrees_of_freedom: int
    average: Average
    learnt: bool = False
    """Whether the ranges come from a look at the errors, and not from assumption."""
    fault: str = ""
    """How the errors depart from an even, independent bell curve; empty if they do not."""
    shape: ErrorShape | None = None
    input: str | None = None
    """The one whose value scales the shape, and shifts the average."""
    highest_leverage: float | None = None
    """Among the training rows. A new case above it is a combination that they never showed."""
    bands: tuple[Piecewise, ...] = ()
    """From a version 1 file, for its chances: the held-out errors at each of `BAND_LEVELS`."""
    clock: str | None = None
    """For a series: the input that tells the time."""
    horizon: Piecewise = Piecewise((0.0,), (1.0,))
    """How many times as large the errors are at each time. It rises from 1 after the last row."""

    def case_range(self, at: Position, level: float) -> tuple[Any, Any]:
        """Where one new case would fall."""
        size = self._size(at)
        if self.shape:
            low, high = (
                self.shape.error_at(p, at.prediction, size)
                for p in (0.5 - level / 2, 0.5 + level / 2)
            )
            return at.prediction + low, at.prediction + high
        margin = critical_t(self.degrees_of_freedom, level) * size
        return at.prediction - margin, at.prediction + margin

    def average_range(self, at: Position, level: float) -> tuple[Any, Any]:
        """Where the average of many such cases would fall."""
        own, x, value = self.average, at.prediction, at.of(self.input)
        middle = x + own.shift(x) + own.input_shift(value)
        doubt = own.shift_error(x) ** 2 + own.input_shift_error(value) ** 2
        t = critical_t(self.degrees_of_freedom, level)
        margin = t * np.sqrt(own.variance * at.leverage + doubt)
        if self.clock:  # Cases at one time to come all share how far the series has strayed.
            low, high = self.case_range(at, level)
            widening = self.horizon(at.of(self.clock))
            margin = margin + (high - low) / 2 * np.sqrt(1 - widening**-2)
        return middle - margin, middle + margin

    def chance_above(self, at: Position, value: Any) -> Any:
        error = value - at.prediction
        if self.bands:
            centres, bands = self.bands[0].knots, zip(*(b.heights for b in self.bands), strict=True)
            shares = [np.interp(error, band, BAND_LEVELS) for band in bands]
            weights = [np.interp(at.prediction, centres, own) for own in np.eye(len(centres))]
            return 1 - sum(map(mul, shares, weights, strict=True))
        if self.shape:
            return 1 - self.shape.share_below(error, at.prediction, self._size(at))
        return stdtr(self.degrees_of_freedom, (0 - error) / np.maximum(self._size(at), 1e-200))

    def _size(self, at: Position) -> Any:
        scale = self.shape.scale(at.of(self.input)) if self.shape else self.spread
        return scale * np.sqrt(1 + at.leverage) * self.horizon(at.of(self.clock))


def classical(solution: Solution | None, logged: bool) -> Errors | None:
    """The textbook's errors. None for a fit that has no measure of them."""
    if solution is None or not solution.degrees_of_freedom:
        return None
    variance, freedom = solution.residual_error**2, solution.degrees_of_freedom
    average = Average(variance)
    if logged:  # Cox's method, for the mean of a log-normal distribution.
        shift, error = constant(variance / 2), constant(variance / math.sqrt(2 * freedom))
        average = Average(variance, shift, error)
    return Errors(solution.residual_error, freedom, average)


def constant(height: float) -> Piecewise:
    return Piecewise((0.0,), (float(height),))
