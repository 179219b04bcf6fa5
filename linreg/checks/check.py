"""Whether to trust a fit. Each part is worked out when it is first asked for."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from linreg.base import words
from linreg.base.errors import InputError
from linreg.base.threads import blas_for
from linreg.base.values import Array
from linreg.checks import effects, findings, inference, missing, over_time
from linreg.checks.dependence import columns_to_carry, dependence_findings, find_dependence
from linreg.checks.diagnostics import ALONE, row_table
from linreg.checks.disguise import disguised_target
from linreg.checks.drivers import Driver, find_drivers
from linreg.checks.findings import Finding
from linreg.checks.fixes import with_fixes
from linreg.checks.highlights import highlights
from linreg.checks.sample import Sample, SampleFit, draw_sample, fit_on, resisted
from linreg.checks.shape import HeldOut, learn_errors
from linreg.checks.units import Dependence
from linreg.checks.validation import CrossValidation, Forecast, forecast
from linreg.checks.verdict import Verdict, verdict
from linreg.model.fitted import FittedModel
from linreg.model.prediction import usual_leverage
from linreg.model.ranges import Errors
from linreg.reading import Table
from linreg.rows.selection import Selection
from linreg.solving.least_squares import critical_t
from linreg.solving.optimum import Optimum
from linreg.solving.problem import Problem
from linreg.terms.wording import equation, size_of

KEPT_CELLS = 250_000
"""Copying a larger sample would take a good part of a quick fit's time."""


@dataclass(frozen=True, eq=False, repr=False)
class Check:
    """The statistics of a problem's exact solution, whichever method trained the model."""

    optimum: Optimum
    robust: bool | None = None
    """Robust standard errors, or classical ones. None takes those that the errors call for."""
    seed: int = 0
    level: float = 0.95

    def __post_init__(self) -> None:
        if self.optimum.solution is None:
            raise InputError(
                "The checks need the exact solution, and this model is too wide to have one. "
                "Use the normal equation, or fewer inputs."
            )

    def __repr__(self) -> str:
        return f"<Check: {self.verdict[0]}>"

    @property
    def problem(self) -> Problem:
        return self.optimum.problem

    @cached_property
    def terms(self) -> pd.DataFrame:
        return inference.term_table(self.optimum, self.covariance, self.level)

    @cached_property
    def statistics(self) -> dict[str, float]:
        return inference.model_table(self.optimum, self.covariance)

    @cached_property
    def rows(self) -> pd.DataFrame:
        return row_table(self.optimum)

    @cached_property
    def dependence(self) -> Dependence | None:
        return find_dependence(self.optimum, self.sample)

    @cached_property
    def held_out(self) -> CrossValidation:
        return CrossValidation(self.optimum, self.sample, self.dependence, self.seed)

    @cached_property
    def forecast(self) -> Forecast | None:
        return forecast(self.optimum, self.sample)

    @property
    def equation(self) -> str:
        return equation(self.optimum.design, self.optimum.coefficients)

    @cached_property
    def effects(self) -> list[str]:
        return effects.sentences(self.optimum, self.covariance, self.level)

    @property
    def about_effects(self) -> str:
        ranged = self.covariance.kind != "withheld"
        return (
            "Each holds the other inputs still, and shows what goes together, not what causes what."
            + (f" In brackets is its {self.level:.0%} range." if ranged else "")
        )

    @cached_property
    def drivers(self) -> list[Driver]:
        """The inputs with a clear effect, the strongest first."""
        return find_drivers(self.optimum, self._margin)

    @cached_property
    def highlights(self) -> list[str]:
        """The three findings that matter most."""
        return highlights(self.optimum.design, self.drivers)

    def _margin(self, contrast: Array, tries: int) -> float:
        (error,) = self.covariance.std_errors(contrast[None])
        if np.isnan(error):
            alike = self.dependence.rows_per_unit if self.dependence else 1
            error = inference.rough_error(self.optimum, self.sample, contrast) * np.sqrt(alike)
        return error * critical_t(self.covariance.degrees_of_freedom, 1 - (1 - self.level) / tries)

    @cached_property
    def covariance(self) -> inference.Covariance:
        optimum, dependence = self.optimum, self.dependence
        if not optimum.spec.least_squares:
            return inference.withheld_covariance(optimum)
        if dependence and self.robust is not False:
            if dependence.cause == "wandering":
                return inference.withheld_covariance(optimum)
            return inference.jackknife_covariance(optimum, self.held_out.summaries)
        needed = self.robust is None and self._errors and self._errors.shape
        if self.robust or needed:
            return inference.robust_covariance(optimum)
        return inference.classical_covariance(optimum)

    @cached_property
    def errors(self) -> Errors | None:
        """All that ranges and chances need."""
        leverage, problem = self.rows["leverage"].to_numpy(), self.problem
        highest = _highest(leverage)
        if problem.design.weights:  # A new case has weight 1, whatever the rows like it had.
            of, matrix = self.optimum.leverage, problem.basis.compact
            found = problem.on_blocks(lambda block, _: of(matrix(block.values)).max(), compact=True)
            highest = float(max(found))
        return self._errors and replace(self._errors, highest_leverage=highest)

    def errors_later(self) -> Callable[[], Errors | None]:
        """A way to the same errors that needs only a copy of the sample, and not the table."""
        problem = self.problem
        columns = Table(problem.source.name, pd.DataFrame(), problem.source.columns)
        rowless = replace(problem, selection=Selection(columns, problem.spec))
        optimum = replace(self.optimum, problem=rowless, find_path=None)
        most = max(KEPT_CELLS // len(optimum.exact.theta), 2_000)
        drawn = draw_sample(self.optimum, columns_to_carry(self.optimum), self.seed, most)
        return partial(_errors_from, optimum, drawn)

    @cached_property
    def diagnoses(self) -> list[Finding]:
        """The warnings, before any fix is tried."""
        optimum, dependence = self.optimum, self.dependence
        # With the target among the inputs, no other warning would mean anything.
        if disguised := list(disguised_target(optimum, self.sample)):
            return disguised
        faulty = findings.influential_rows(optimum, self.rows)
        found = list(faulty.values())
        if optimum.exact.degrees_of_freedom:
            found += findings.sums_before_parts(optimum)
        if dependence and not optimum.spec.group:
            found = [*dependence_findings(optimum, dependence), *found]
        # A search has already tried what the rest would suggest.
        if optimum.perfect or not optimum.exact.degrees_of_freedom or optimum.spec.searched:
            return found
        # Without the faulty rows, so that one mistyped cell raises one warning, not three.
        sample = self.sample
        far = sample.block.index.isin(list(faulty)) | resisted(optimum, sample)
        own = sample.take(~far) if far.any() else sample
        fit = own.refitted()
        # Trying more terms takes a fit without the penalty, whose own errors are not the model's.
        own = own if optimum.spec.penalty else fit
        # What is left may be mere rounding, which has no shape.
        if np.mean(fit.residuals**2) > 1e-20 * self.problem.baseline_cost:
            with blas_for(len(optimum.exact.theta)):
                found += (curves := list(missing.curvature(optimum, fit, dependence)))
                found += missing.interaction(optimum, fit, dependence)
            found += over_time.season(optimum, fit, dependence)
            # A missed curve makes the errors look uneven too.
            if not curves and (faulty or (self._errors and self._errors.shape)):
                found += findings.uneven_spread(optimum, HeldOut(optimum.design, own, dependence))
            found += findings.impossible_values(optimum, own)
            if not optimum.spec.penalty:
                found += findings.few_rows(optimum, fit)
        return [*found, *findings.collinearity(optimum)] if optimum.spec.least_squares else found

    @cached_property
    def findings(self) -> list[Finding]:
        """The warnings, each with the fix that did best. Those that gain most come first."""
        return with_fixes(self.diagnoses, self.held_out, self.rows)

    @cached_property
    def verdict(self) -> tuple[str, str]:
        """A headline, and the sentences under it."""
        return self.verdict_on(None)

    def verdict_on(self, model: FittedModel | None) -> tuple[str, str]:
        """The same for the model where a run ended, which may be far from the exact fit."""
        return self.judge(model)[:2]

    def judge(self, model: FittedModel | None) -> Verdict:
        return verdict(self.held_out, self.diagnoses, self.forecast, model)

    @cached_property
    def on_unseen_rows(self) -> list[str]:
        held_out, target, dependence = self.held_out, self.optimum.design.target, self.dependence
        how = f"The rows were split {held_out.folds} ways, and each part predicted from the others"
        if dependence and dependence.in_order:
            how = "The last three fifths of the rows were each predicted from all before them"
        elif dependence:
            how += f", with {dependence.cause} kept together"
        lines = [f"{how}. The typical miss is a root mean square, so a few big misses raise it."]
        if held_out.coverage >= 0:
            lines.append(f"The 95% range covered {held_out.coverage:.1%} of those unseen rows.")
        if future := self.forecast:
            own, of_mean = size_of(target, future.error), size_of(target, future.error_of_mean)
            lines.append(
                f"Trained on “{future.column}” before {future.cutoff}, it misses the "
                f"{future.rows:,} later rows by {own}, against {of_mean} for guessing the average."
            )
        return lines

    @cached_property
    def explanations(self) -> list[str]:
        """Why some statistics are missing, and how held-out rows were treated."""
        notes = []
        if aside := [term.name for term in self.optimum.design.terms if term.redundant]:
            notes.append(f"No statistics for {words.quoted(aside)}: set aside as redundant.")
        if not self.optimum.exact.degrees_of_freedom:
            notes.append("No standard errors or tests: there are as many coefficients as rows.")
        elif self.optimum.perfect:
            notes.append("No t, p, F or Cook's distance: a perfect fit has no errors to measure.")
        elif alone := self.rows.index[self.rows["leverage"] >= ALONE].tolist():
            notes.append(
                f"Leverage is 1 in {words.count(len(alone), 'row')} ({words.listing(alone)}). Such "
                "a row alone decides a coefficient, so it has no studentised residual or Cook's "
                "distance."
            )
        if not self.optimum.spec.least_squares:
            notes.append(
                f"With {self.optimum.spec.criteria()[0]}, least squares' standard errors and tests "
                "do not apply. Judge the model by its miss on unseen rows."
            )
        elif self.covariance.kind == "withheld":
            notes.append("No standard errors, tests or ranges: they mislead on series that drift.")
        elif self.covariance.unknown.size:
            notes.append("An effect seen in only one row or group has no standard error or F.")
        if unsettled := self.held_out.unsettled:
            notes.append(
                f"Too few rows have {words.quoted(unsettled)} to learn them and test them too. "
                "In the test on unseen rows, a level that was never learned counts as the baseline "
                "(and the baseline as the last level)."
            )
        return notes

    def to_dict(self) -> dict[str, Any]:
        """What `linreg check --json` prints. Anything undefined is None."""
        held_out = self.held_out
        return words.defined(
            {
                "verdict": " ".join(self.verdict),
                "drivers": [driver.to_dict() for driver in self.drivers],
                "highlights": self.highlights,
                "equation": self.equation,
                "effects": self.effects,
                "warnings": [
                    {
                        "kind": f.kind,
                        "text": f.text,
                        "fix": f.fix,
                        "price": f.price,
                        "alternatives": [{"fix": a.fix, "price": a.price} for a in f.alternatives],
                    }
                    for f in self.findings
                ],
                "std_errors": self.covariance.kind,
                "terms": self.terms.to_dict("index"),
                "statistics": self.statistics,
                "held_out": {
                    "error": held_out.error,
                    "error_of_mean": held_out.error_of_mean,
                    "miss": held_out.miss,
                    "miss_of_mean": held_out.miss_of_mean,
                    "coverage": held_out.coverage,
                    "importance": held_out.importance["change"].to_dict(),
                },
                "forecast": self.forecast and vars(self.forecast),
                "notes": [*self.problem.notes, *self.explanations],
            }
        )

    @cached_property
    def sample(self) -> SampleFit:
        optimum = self.optimum
        return fit_on(optimum, draw_sample(optimum, columns_to_carry(optimum), self.seed))

    @cached_property
    def _errors(self) -> Errors | None:
        return _learnt(self.optimum, self.sample, self.dependence)


def _learnt(optimum: Optimum, fit: SampleFit, dependence: Dependence | None) -> Errors | None:
    errors = learn_errors(optimum, optimum.exact, fit, dependence)
    return errors and over_time.with_horizon(errors, optimum, fit, dependence)


def _errors_from(optimum: Optimum, sample: Sample) -> Errors | None:
    fit = fit_on(optimum, sample)
    errors = _learnt(optimum, fit, find_dependence(optimum, fit))
    # Some row beyond the sample will have had a higher leverage.
    usual = usual_leverage(len(optimum.exact.theta), optimum.problem.rows)
    return errors and replace(
        errors, highest_leverage=max(3 * _highest(fit.leverage / fit.roots**2), usual)
    )


def _highest(leverage: Array) -> float:
    return float(leverage[leverage < ALONE].max()) if (leverage < ALONE).any() else 1.0
