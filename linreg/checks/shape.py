"""Learning a model's `Errors` from those that it makes on rows held out."""

import math
from dataclasses import replace
from functools import cached_property
from itertools import chain

import numpy as np
from scipy.special import ndtri, stdtrit

from linreg.base.values import Array
from linreg.checks.sample import SampleFit, resisted
from linreg.checks.series import SIGNIFICANT
from linreg.checks.smoothing import Hats, knots_of, local_quantiles
from linreg.checks.spread import Bins, bins_of, most_uneven, p_bell, p_biased
from linreg.checks.units import Dependence, unseen_errors
from linreg.model.ranges import LEVELS, Average, Errors, ErrorShape, classical, constant
from linreg.solving.least_squares import Solution, critical_t
from linreg.solving.optimum import Optimum
from linreg.terms.design import Design

FEWEST_ROWS = 40
WORTH_FITTING = 0.01
"""Once the classical range is given up, weaker evidence is enough for each part of the shape."""
DEPENDENCE_FAULTS = {"groups": "alike within groups", "repeats": "repeated"}


class HeldOut:
    """A sample's errors, each from a fit that had not seen its row."""

    def __init__(self, design: Design, fit: SampleFit, dependence: Dependence | None) -> None:
        fit = fit if fit.usable.all() else fit.take(fit.usable)
        self.design, self.values, self.leverage = design, fit.block.values, fit.leverage
        self.errors = fit.held_out
        self.even = self.errors * np.sqrt(1 - self.leverage)
        """Of one variance, if the model is right."""
        # A row's own target pulls its fitted value, so place it where the other rows predict it.
        self.fitted = fit.fitted
        self.prediction = fit.fitted - self.leverage * self.errors / fit.roots
        self.rows = len(self.errors) / (dependence.rows_per_spread if dependence else 1)
        self.rows_for_bias = len(self.errors) / (dependence.rows_per_unit if dependence else 1)

    @cached_property
    def by_prediction(self) -> dict[str | None, Bins]:
        return {None: bins_of(self.fitted.round(self._decimals), self.rows)}

    @cached_property
    def by_input(self) -> dict[str | None, Bins]:
        inputs = self.design.active_inputs
        return {v.name: bins_of(self.values[v.name], self.rows, bool(v.levels)) for v in inputs}

    @cached_property
    def p_biased(self) -> float:
        return p_biased(self.even, self.by_prediction[None], self.rows_for_bias)

    @cached_property
    def fault(self) -> str:
        if self.rows < FEWEST_ROWS or not self.even.std() > 1e-9 * self.fitted.std():
            return ""
        for along in (self.by_prediction, self.by_input):
            if most_uneven(np.abs(self.even), along, self.rows)[0] < SIGNIFICANT:
                return "uneven"
        if self.p_biased < SIGNIFICANT:
            return "lopsided"
        return "not bell-shaped" if p_bell(self.even, self.rows) < SIGNIFICANT else ""

    def shape(self) -> tuple[ErrorShape, str | None]:
        """Bias first, then the spread along an input and the prediction, then what is left."""
        rows, errors, along = self.rows, self.even, self._along
        bias = np.zeros(along.size)
        if self.p_biased < WORTH_FITTING:
            bias = along.fit(self.errors, 1 - self.leverage)
            errors = (self.errors - along.at(bias)) * np.sqrt(1 - self.leverage)
            errors *= np.sqrt(1 + along.size / rows)
        # Whichever of the prediction and an input says more about the spread is fitted first.
        sizes, scale = np.abs(errors), constant(1)
        if most_uneven(sizes, self.by_input | self.by_prediction, rows)[1] is None:
            sizes = sizes / along.at(self._spreads(sizes))
        p, name = most_uneven(sizes, self.by_input, rows)
        if p < WORTH_FITTING:
            hats = self._hats(str(name))
            scales = hats.fit_positive(sizes) / sizes.mean()
            errors, scale = errors / hats.at(scales), hats.curve(scales)
        spreads = self._spreads(np.abs(errors))
        prediction = self.prediction.round(self._decimals)
        quantiles = local_quantiles(errors / along.at(spreads), prediction, along.knots, rows)
        offsets = tuple(along.curve(level * spreads) for level in quantiles.T)
        return ErrorShape(along.curve(bias), offsets, scale), name if p < WORTH_FITTING else None

    def average(self, shape: ErrorShape | None, name: str | None, variance: float) -> Average:
        """With a logged target, by Duan's smearing, which varies as the shape does."""
        along = self._along
        if not self.design.target.log:
            if shape is None or not any(shape.bias.heights):
                return Average(variance)
            doubts = along.standard_errors(self.errors - shape.bias(self.prediction))
            return Average(variance, shape.bias, along.curve(doubts))
        ratios = np.exp(np.minimum(self.even, 20))
        if shape is None:
            # The errors' own average is already in the leverage. Cox's term is the floor.
            spread = max(np.var(ratios / ratios.mean() - self.even), np.mean(self.even**2) ** 2 / 2)
            doubt = np.sqrt(spread / self.rows)
            return Average(variance, constant(np.log(ratios.mean())), constant(doubt))
        curves = [along] if name is None else [along, self._hats(name)]
        factors = [np.ones(hats.size) for hats in curves]
        for at in [*range(len(curves))] * 3:  # Backfitting.
            rest = ratios / math.prod(map(Hats.at, curves, factors, strict=True))
            factors[at] = curves[at].fit_positive(rest * curves[at].at(factors[at]))
        rest = ratios / math.prod(map(Hats.at, curves, factors, strict=True)) - 1
        # Straight pieces are no truer than about 1%.
        parts = (
            (hats.curve(np.log(own)), hats.curve(np.hypot(hats.standard_errors(rest), 0.01)))
            for hats, own in zip(curves, factors, strict=True)
        )
        return Average(variance, *chain.from_iterable(parts))

    @cached_property
    def _along(self) -> Hats:
        return Hats(self.prediction, knots_of(self.prediction.round(self._decimals), self.rows))

    @cached_property
    def _decimals(self) -> int:
        """Rows with the same inputs must tie, whatever rounding did to their predictions."""
        return 8 - math.floor(math.log10(self.fitted.std() or 1))

    def _hats(self, name: str) -> Hats:
        x, levels = self.values[name], len(self.design.inputs[name].levels)
        return Hats(x, np.arange(levels, dtype=float) if levels else knots_of(x, self.rows))

    def _spreads(self, sizes: Array) -> Array:
        if most_uneven(sizes, self.by_prediction, self.rows)[0] < WORTH_FITTING:
            return self._along.fit_positive(sizes)
        return np.full(self._along.size, sizes.mean())


def learn_errors(
    optimum: Optimum, solution: Solution, fit: SampleFit, dependence: Dependence | None
) -> Errors | None:
    """The classical errors of the solution, changed only as far as the sample shows the need.

    Where the fit is not least squares, their spread too is that of the held-out errors.
    """
    design = optimum.design
    if searched := optimum.spec.searched:
        fit = replace(fit, residuals=searched.optimism * fit.residuals)
    errors = classical(solution, design.target.log)
    if not optimum.spec.least_squares:
        errors = _from_held_out(optimum, fit)
    if errors is None or optimum.perfect or fit.usable.sum() < 3:
        return errors and replace(errors, learnt=True)
    held_out = HeldOut(design, fit, dependence)
    shape, name = held_out.shape() if held_out.fault else (None, None)
    errors = replace(errors, learnt=True, fault=held_out.fault, shape=shape, input=name)
    variance = errors.average.variance
    # A group that is an input has its own coefficient, so a new case there is like the others.
    if dependence and dependence.rows_per_unit > 1:
        errors = _widened(errors, fit, dependence, optimum.spec.least_squares)
        few = dependence.cause in ("groups", "wandering")
        variance *= dependence.rows_per_unit * (solution.rows / len(fit.block) if few else 1)
    return replace(errors, average=held_out.average(shape, name, variance))


def _from_held_out(optimum: Optimum, fit: SampleFit) -> Errors | None:
    if (rows := len(fit.held_out)) < 3:
        return None
    sizes = np.abs(fit.held_out) * np.sqrt(1 - fit.leverage[fit.usable])
    spread, freedom = np.sqrt(np.mean(sizes**2)), max(rows - round(fit.leverage.sum()), 2)
    if resisted(optimum, fit).any():
        # Squares would hand the range to the far rows. This rank covers 95% whatever the errors.
        rank = min(math.ceil(0.95 * (rows + 1)), rows)
        spread = np.sort(sizes)[rank - 1] / critical_t(freedom, 0.95)
    return Errors(float(spread), freedom, Average(float(spread) ** 2))


def _widened(errors: Errors, fit: SampleFit, dependence: Dependence, least_squares: bool) -> Errors:
    """For a case from a new group or a later time, whose error the fit has had no share in."""
    # Least squares stands in for another criterion only where the rows are ample.
    ample = least_squares or len(fit.block) >= 4 * fit.span.shape[1]
    fit = fit.refitted() if ample else fit
    rows, size = fit.span.shape
    unseen, _ = unseen_errors(fit, dependence)
    expected = fit.squares / max(rows - size, 1) * (1 + size / rows) if ample else fit.error**2
    # A series whose errors grow is taken at its latest, which is most like what comes next.
    spans = range(len(unseen)) if dependence.in_order else [0]
    variance = max(np.mean(e**2) for at in spans if (e := np.concatenate(unseen[at:])).size)
    factor = max(float(np.sqrt(variance / expected)), 1.0)
    worth = rows / dependence.rows_per_unit
    worth = worth if dependence.in_order else max(worth - size, worth / 2)
    freedom = 3 if dependence.cause == "wandering" else max(round(worth), 4)
    if shape := errors.shape:
        tails = np.where(LEVELS == 0.5, 0.6, LEVELS)
        stretches = factor * stdtrit(freedom, tails) / ndtri(tails)
        middle = np.array(shape.offsets[len(LEVELS) // 2].heights)
        offsets = (
            replace(own, heights=tuple((middle + stretch * (own.heights - middle)).tolist()))
            for own, stretch in zip(shape.offsets, stretches, strict=True)
        )
        shape = replace(shape, offsets=tuple(offsets))
    fault = errors.fault or DEPENDENCE_FAULTS.get(dependence.cause, "alike from row to row")
    spread = errors.spread * factor
    return replace(errors, spread=spread, degrees_of_freedom=freedom, shape=shape, fault=fault)
