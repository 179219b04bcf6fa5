"""Generalised least squares for y = Xβ + e, where the errors e may wander.

e is the sum of five independent parts: noise, a swing that fades (AR(1)), a random walk, a random
walk of such swings (a slope that comes and goes), and a random walk for each period of the season.
The differences D = (1 − φB)(1 − Bᵐ) turn each into a moving average, so the covariance of De is
banded, its Cholesky factor L is too, and the time is linear in the rows.

No one mix of the parts is chosen. Each candidate is a mix, a ridge penalty for each group of
terms, and y or its logarithm. Their forecasts are averaged by marginal likelihood.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from scipy.linalg import cholesky_banded
from scipy.linalg.lapack import dtbtrs

from linreg.base.values import Array
from linreg.solving.least_squares import critical_t

PHI = 0.75
MIXES, STEADY = 64, 3
EXPONENTS = np.array([[-1, -3, -4, -6, -4], [0, 0, 1, 0, 0]])
"""Each part's variance lies between these powers of ten, before they are scaled to sum to 1.
That is for months. In shorter periods, the walks may take smaller steps."""
UNKNOWN = 1e7
"""The variance of the noise in a period that has no value."""
POOLED = 120
"""The likeliest candidates. The rest would take longer than all else, and add little."""
SCREENED_ON, KEPT = 1_100, 6
"""A longer series is fitted with only the mixes that best suit this many of its latest periods."""


@dataclass(frozen=True)
class Form:
    """The candidates for y, or those for its logarithm, pooled. All is on that scale."""

    log: bool
    share: float
    mean: Array
    variance: Array
    variance_of_average: float
    """Of the error, averaged over the periods that were asked for."""
    beta: Array
    beta_variance: Array
    skew: float
    """From the median to the mean, for the errors that do not last. Without it totals run low."""


@dataclass(frozen=True)
class Prediction:
    forms: list[Form]
    scale: float
    centre: float
    degrees_of_freedom: int

    def path(self, shifts: Any = (0, 0)) -> Array:
        """In y's own units, with each form moved by its shift first."""
        paths = (
            form.share * (np.exp(np.minimum(y, 200)) if form.log else y + self.centre)
            for form, shift in zip(self.forms, shifts, strict=False)
            for y in [form.mean + form.skew + shift]
        )
        return self.scale * np.sum(list(paths), axis=0)

    def ends(self, level: float, *, summed: bool = False) -> list[Array]:
        """Of each period's range, or the two paths whose sums are the ends of the total's."""
        t = critical_t(self.degrees_of_freedom, level)
        spreads = [np.sqrt(f.variance_of_average if summed else f.variance) for f in self.forms]
        skews = [0 if summed else form.skew for form in self.forms]
        pairs = list(zip(spreads, skews, strict=True))
        return [self.path([sign * t * spread - skew for spread, skew in pairs]) for sign in (-1, 1)]

    def slopes(self, height: float) -> tuple[Array, Array]:
        """β in y's own units where y is `height`, and its standard error."""
        shares = np.array([form.share for form in self.forms])
        units = np.array([[height if form.log else self.scale] for form in self.forms])
        betas = units * [form.beta for form in self.forms]
        variances = units**2 * [form.beta_variance for form in self.forms]
        return shares @ betas, np.sqrt(shares @ (variances + (betas - shares @ betas) ** 2))


class Regression:
    """X has rows for the future too, and y is NaN in a gap. The season is `lag` periods long.

    Each row of `priors` is one candidate's variances of β, as multiples of the errors'.
    """

    def __init__(self, X: Array, y: Array, priors: Array, lag: int, per_year: float = 1) -> None:
        self._priors, gaps = priors, np.isnan(y)
        known, (rows, self._p) = y[~gaps], X.shape
        self._logs = [False, True] if known.min() > 0 else [False]
        self._scale = float(np.abs(known).mean() or 1)
        self._centre = float(known.mean() / self._scale)
        filled = np.interp(np.arange(len(y)), np.flatnonzero(~gaps), known) / self._scale
        Z = np.hstack([X, np.zeros((rows, len(self._logs)))])
        for column, log in enumerate(self._logs, start=self._p):
            Z[: len(y), column] = np.log(filled) if log else filled - self._centre
        self._parts, mixes = _moving_averages(lag), _mixes(lag > 1, max(per_year / 12, 1))
        if len(y) > SCREENED_ON:
            latest = slice(len(y) - SCREENED_ON, len(y))
            self._whiten(Z[latest], gaps[latest], mixes)
            shares = self._weights(SCREENED_ON)[0].sum(axis=(1, 2))
            mixes = mixes[np.argsort(shares)[-KEPT:]]
        self._whiten(Z, gaps, mixes)
        self._of_all = self._weights(len(y))

    def predict(self, start: int, periods: int, summed: int) -> Prediction:
        """From the rows before `start` alone. A total is of the first `summed` periods."""
        p, seen, width = self._p, int(self._known[:start].sum()), self._parts.shape[1]
        weights, factors = self._of_all if start == len(self._known) else self._weights(start)
        shares = weights.sum(axis=2)
        least = max(np.sort(shares, axis=None)[-POOLED:][0], 1e-4)
        mix, prior = np.nonzero(shares >= least)
        weights, factors = weights[mix, prior], factors[mix, prior]
        used, mix = np.unique(mix, return_inverse=True)
        # D⁻¹L turns the whitened rows into what the past leaves open of them, and a unit shock
        # into its effect on later periods. After `width` shocks, each acts like the last.
        shocks = np.eye(periods, min(width, periods))
        ahead = self._white[used, start : start + periods]
        columns = np.concatenate([ahead, np.broadcast_to(shocks, (len(used), *shocks.shape))], 2)
        unexplained, effects = np.split(self._coloured(used, start, columns), [ahead.shape[2]], 2)
        spread, spread_of_sum = _accumulated(effects, summed)

        inverse = np.linalg.inv(factors[:, :p, :p])
        betas = factors[:, p:, :p] @ inverse
        variances = np.sum(factors[:, p:, p:] ** 2, axis=2) / max(seen - 3, 1)
        X = unexplained[mix, :, :p]
        doubts = X @ inverse.mT
        spread = spread[mix] + np.sum(doubts**2, axis=2)
        spread_of_sum = spread_of_sum[mix] + np.sum(doubts[:, :summed].sum(axis=1) ** 2, axis=1)
        missed = (unexplained[mix, :, p:] - X @ betas.mT).transpose(2, 0, 1)
        actual = self._Z[start : start + periods, p:].T
        forms = []
        for at, log in enumerate(self._logs):
            if (share := weights[:, at].sum()) > 1e-6:
                w, variance, mean = (
                    weights[:, at] / share,
                    variances[:, at],
                    actual[at] - missed[at],
                )
                average = mean[:, :summed].mean(axis=1)
                forms.append(
                    Form(
                        log,
                        share / weights.sum(),
                        *_pooled(w, mean, variance[:, None] * spread),
                        _pooled(w, average, variance * spread_of_sum / summed**2)[1],
                        *_pooled(w, betas[:, at], variance[:, None] * np.sum(inverse**2, axis=1)),
                        float(w @ (variance * self._passing[used][mix])) / 2 if log else 0.0,
                    )
                )
        return Prediction(forms, self._scale, self._centre, min(seen - 1, 30))

    def surprises(self) -> Array:
        """The likeliest candidate's errors one period ahead, all of one variance; NaN in a gap."""
        p, rows = self._p, len(self._known)
        weights, factors = self._of_all
        mix, prior, form = np.unravel_index(weights.argmax(), weights.shape)
        factor, white = factors[mix, prior], self._white[mix, :rows]
        beta = np.linalg.solve(factor[:p, :p].T, factor[p + form, :p])
        return np.where(self._known, white[:, p + form] - white[:, :p] @ beta, np.nan)

    def _whiten(self, Z: Array, gaps: Any, mixes: Array) -> None:
        """L⁻¹DZ for every mix, as one block-diagonal system."""
        rows, width = len(Z), self._parts.shape[1]
        variances = np.ones((len(self._parts) + 1, rows))
        variances[-1] = 0
        variances[-1, : len(gaps)] = UNKNOWN * gaps
        parts = [*self._parts, self._parts[0]]
        bands = np.array(list(map(_covariance, parts, variances, strict=True)))
        covariance = np.tensordot(mixes, bands[:-1], 1) + bands[-1]
        factor = cholesky_banded(covariance.reshape(-1, width).T, lower=True, check_finite=False)
        differences = np.zeros_like(Z)
        for lag in np.flatnonzero(self._parts[0, :rows]):
            differences[lag:] += self._parts[0, lag] * Z[: rows - lag]
        stacked = np.tile(differences.T, len(mixes)).T
        white = dtbtrs(factor, stacked, uplo="L", overwrite_b=True)[0]
        self._passing = mixes[:, 0] + mixes[:, 1] / (1 - PHI**2)
        self._Z, self._known, self._white = Z, ~gaps, white.reshape(len(mixes), rows, -1)
        self._factor = factor.T.reshape(len(mixes), rows, width)

    def _weights(self, rows: int) -> tuple[Array, Array]:
        """Each mix's, prior's and form's share, and the Cholesky factors of the cross-products."""
        p, white = self._p, self._white[:, :rows]
        products = white.mT @ white
        factors = np.repeat(products[:, None], len(self._priors), axis=1)
        diagonal = np.einsum("kjii->kji", factors)
        diagonal[..., :p] += 1 / self._priors
        diagonal *= 1 + 1e-13  # So that rounding cannot take a perfect fit's errors below zero.
        diagonal[..., p:] += 1e-30
        factors = np.linalg.cholesky(factors)
        volume = np.log(np.einsum("kjii->kji", factors)[..., :p]).sum(axis=2)
        volume += np.log(self._factor[:, :rows, :1]).sum(axis=1) + np.log(self._priors).sum(1) / 2
        squares = np.sum(factors[..., p:, p:] ** 2, axis=3)
        seen = self._Z[:rows, p:][self._known[:rows]]
        jacobian = np.where(self._logs, seen.mean(axis=0), 0)
        likelihood = -(len(seen) - 1) * (np.log(squares) / 2 + jacobian) - volume[..., None]
        weights = np.exp(likelihood - likelihood.max())
        return weights / weights.sum(), factors

    def _coloured(self, mixes: Any, start: int, columns: Array) -> Array:
        """D⁻¹L · columns for each mix, with the rows and columns of D and L from `start` on."""
        count, rows, _ = columns.shape
        factor, product = self._factor[mixes, start : start + rows], np.zeros_like(columns)
        for lag in range(min(rows, factor.shape[2])):
            product[:, lag:] += factor[:, : rows - lag, lag, None] * columns[:, : rows - lag]
        side_by_side = product.transpose(1, 0, 2).reshape(rows, -1)
        solved = dtbtrs(np.tile(self._parts[0], (rows, 1)).T, side_by_side, uplo="L")[0]
        return solved.reshape(rows, count, -1).transpose(1, 0, 2)


@cache
def _moving_averages(lag: int) -> Array:
    """What D makes of each part's shocks. The first, for noise, is D itself."""
    fading, seasonal, season_long = [1, -PHI], [1, *[0] * (lag - 1), -1], np.ones(lag)
    parts = (np.convolve(fading, seasonal), seasonal, np.convolve(fading, season_long))
    return np.array([np.pad(p, (0, lag + 2 - len(p))) for p in (*parts, season_long, fading)])


@cache
def _mixes(seasonal: bool, per_month: float) -> Array:
    """Spread evenly over the exponents, by a Kronecker sequence. A few do not wander at all."""
    evenly = np.outer(np.arange(MIXES) + 0.5, np.sqrt([2, 3, 7, 11, 17])) % 1
    evenly[:STEADY, 2:] = 0
    lowest = EXPONENTS[0] - np.log10(per_month) * np.array([0, 0, 1, 1, 1])
    mixes = 10 ** (lowest + evenly * (EXPONENTS[1] - lowest))
    mixes[:, -1] *= seasonal
    return mixes / mixes.sum(axis=1, keepdims=True)


def _covariance(average: Array, variances: Array) -> Array:
    """Of a moving average of shocks with these variances: [t, k] is between rows t and t + k."""
    rows, width = len(variances), len(average)
    lags = np.arange(width)
    products = average[:, None] * np.pad(average, (0, width))[lags[:, None] + lags]
    shocks = np.lib.stride_tricks.sliding_window_view(np.pad(variances, (width - 1, 0)), width)
    return shocks[:, ::-1] @ products * (np.arange(rows)[:, None] + lags < rows)


def _accumulated(effects: Array, summed: int) -> tuple[Array, Array]:
    """From the first shocks' effects: each period's variance, and that of the first ones' sum."""
    early, late = effects[..., :-1], effects[..., -1]
    each = np.sum(early**2, axis=2) + np.cumsum(late**2, axis=1)
    on_sum = np.concatenate([early[:, :summed].sum(axis=1), np.cumsum(late[:, :summed], axis=1)], 1)
    return each, np.sum(on_sum**2, axis=1)


def _pooled(weights: Array, means: Array, variances: Array) -> tuple[Any, Any]:
    """The mean and variance of a mixture."""
    mean = weights @ means
    return mean, weights @ (variances + (means - mean) ** 2)
