"""Whether to trust a fit. Each part is worked out when it is first asked for."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from linreg.base import words
from linreg.base.errors import InputError
from linreg.base.threads import blas_for
from linreg.checks import effects, findings, inference, missing
from linreg.checks.diagnostics import ALONE, evenly_spaced, row_table
from linreg.checks.findings import Finding
from linreg.checks.sample import SampleFit, fit_sample
from linreg.checks.shape import Unevenness, error_shape, unevenness
from linreg.checks.validation import CrossValidation, Forecast, forecast
from linreg.model.errorshape import ErrorShape
from linreg.solving.optimum import Optimum
from linreg.solving.problem import Problem
from linreg.terms.wording import equation, size_of


@dataclass(frozen=True, eq=False, repr=False)
class Check:
    """The statistics of a problem's exact solution, whichever method trained the model."""

    optimum: Optimum
    robust: bool = False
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
        return inference.term_table(self.optimum, self._covariance, self.level)

    @cached_property
    def statistics(self) -> dict[str, float]:
        return inference.model_table(self.optimum, self._covariance)

    @cached_property
    def rows(self) -> pd.DataFrame:
        return row_table(self.optimum)

    @cached_property
    def held_out(self) -> CrossValidation:
        return CrossValidation(self.optimum, self.seed)

    @cached_property
    def forecast(self) -> Forecast | None:
        return forecast(self.optimum)

    @property
    def equation(self) -> str:
        return equation(self.optimum.design, self.optimum.coefficients)

    @cached_property
    def effects(self) -> list[str]:
        return effects.sentences(self.optimum, self._covariance, self.level)

    @cached_property
    def findings(self) -> list[Finding]:
        optimum = self.optimum
        # With the target among the inputs, no other warning would mean anything.
        if disguised := list(findings.disguised_target(optimum)):
            return disguised
        found = list(self._faulty_rows.values())
        if optimum.perfect or not optimum.exact.degrees_of_freedom:
            return found
        fit = self._sample
        # What is left once the faulty rows are out may be mere rounding, which has no shape.
        if np.mean(fit.residuals**2) > 1e-20 * optimum.problem.baseline_cost:
            with blas_for(len(optimum.exact.theta)):
                found += missing.curvature(optimum, fit)
                found += missing.interaction(optimum, fit)
            found += findings.uneven_spread(optimum, fit, self._unevenness, self.robust)
            found += findings.few_rows(optimum, fit)
        return [*found, *findings.collinearity(optimum)]

    @cached_property
    def error_shape(self) -> ErrorShape:
        if not self._faulty_rows:
            return error_shape(self.optimum, self.rows, self._sample, self._unevenness)
        whole = fit_sample(self.optimum)
        return error_shape(self.optimum, self.rows, whole, unevenness(self.optimum, whole))

    @cached_property
    def verdict(self) -> tuple[str, str]:
        """A headline, and the sentences under it."""
        optimum, target = self.optimum, self.optimum.design.target
        if not optimum.exact.degrees_of_freedom:
            return "Too few rows to tell.", "Any model this size passes through all these rows."
        if optimum.perfect:
            return "The model fits every row exactly.", (
                f"Measured data never does that, so “{target.name}” was probably calculated from "
                "these inputs."
            )
        error, of_mean = self.held_out.error, self.held_out.error_of_mean
        gain = 1 - error / of_mean
        text = (
            f"On rows it has not seen, it typically misses “{target.name}” by "
            f"{size_of(target, error)}, against {size_of(target, of_mean)} for always guessing the "
            f"average. Large misses weigh most in that; half are below {self._median_miss}."
        )
        if error > 1.5 * (fitted := float(np.sqrt(2 * optimum.cost))):
            text += (
                f" On the rows it was fitted to it misses by only {size_of(target, fitted)}, "
                "which is a sign of overfitting."
            )
        if optimum.spec.exclude:
            text += f" That is with {words.count(len(optimum.spec.exclude), 'row')} left out."
        if future := self.forecast:
            text += (
                f" Trained on the rows before {future.cutoff}, it misses the later ones by "
                f"{size_of(target, future.error)}."
            )
        if gain < 0.02:
            return "The model predicts no better than guessing the average.", text
        quality = "well" if gain > 0.6 else "usefully" if gain > 0.2 else "only a little"
        caveats = ["does much worse on the future"] if future and future.error > 2 * error else []
        if self.findings:
            caveats.append(f"has {words.count(len(self.findings), 'warning')}")
        but = f", but {words.listing(caveats)}" if caveats else ", and raises no warnings"
        return f"The model predicts {quality}{but}.", text

    @cached_property
    def on_unseen_rows(self) -> list[str]:
        held_out, target = self.held_out, self.optimum.design.target

        def against(errors: CrossValidation | Forecast) -> str:
            own, of_mean = size_of(target, errors.error), size_of(target, errors.error_of_mean)
            return f"{own}, against {of_mean} for guessing the average"

        lines = [
            f"The rows were split {held_out.folds} ways, and each part was predicted from the "
            f"others. The typical miss is {against(held_out)}."
        ]
        if held_out.coverage >= 0:
            lines.append(f"The 95% range covered {held_out.coverage:.1%} of those unseen rows.")
        if future := self.forecast:
            lines.append(
                f"Trained on “{future.column}” before {future.cutoff}, it misses the "
                f"{future.rows:,} later rows by {against(future)}."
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
            robust = ", and what rests on it has no robust standard error or F" * self.robust
            notes.append(
                f"Leverage is 1 in {words.count(len(alone), 'row')} ({words.listing(alone)}). Such "
                "a row alone settles a coefficient, so it has no studentised residual or Cook's "
                f"distance{robust}."
            )
        if unsettled := self.held_out.unsettled:
            notes.append(
                f"In some folds the training rows could not settle {words.quoted(unsettled)}. "
                "Such a term counts as zero there, so a level unseen in a fold is predicted as "
                "the baseline (or, if the baseline is the unseen one, as the last level)."
            )
        return notes

    def to_dict(self) -> dict[str, Any]:
        """What `linreg check --json` prints. Anything undefined is None."""
        held_out = self.held_out
        return words.defined(
            {
                "verdict": " ".join(self.verdict),
                "equation": self.equation,
                "effects": self.effects,
                "warnings": [{"kind": f.kind, "text": f.text, "fix": f.fix} for f in self.findings],
                "terms": self.terms.to_dict("index"),
                "statistics": self.statistics,
                "held_out": {
                    "error": held_out.error,
                    "error_of_mean": held_out.error_of_mean,
                    "coverage": held_out.coverage,
                    "importance": held_out.importance["change"].to_dict(),
                },
                "forecast": self.forecast and vars(self.forecast),
                "notes": [*self.problem.notes, *self.explanations],
            }
        )

    @cached_property
    def _median_miss(self) -> str:
        """Of each row had the fit not seen it, in the target's own units even if it is logged."""
        target, rows = self.optimum.design.target, evenly_spaced(self.optimum, self.rows, 50_000)
        actual = (rows["fitted"] + rows["residual"]).to_numpy()
        held_out = (rows["residual"] / np.maximum(1 - rows["leverage"], 1 - ALONE)).to_numpy()
        misses = np.abs(target.restore(actual) - target.restore(actual - held_out))
        return target.show(float(np.median(misses)), 3)

    @cached_property
    def _covariance(self) -> inference.Covariance:
        return inference.covariance(self.optimum, self.robust)

    @cached_property
    def _faulty_rows(self) -> dict[int, Finding]:
        return findings.influential_rows(self.optimum, self.rows)

    @cached_property
    def _sample(self) -> SampleFit:
        """Without the faulty rows, so that one mistyped cell raises one warning, not three."""
        return fit_sample(self.optimum, self._faulty_rows)

    @cached_property
    def _unevenness(self) -> Unevenness | None:
        return unevenness(self.optimum, self._sample)
