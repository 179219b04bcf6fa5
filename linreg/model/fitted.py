"""What a fit found: all that predictions and the saved form are made from."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from linreg.base import words
from linreg.base.values import Array
from linreg.descent.settings import Settings, Status
from linreg.model.ranges import CLASSICAL, Errors
from linreg.reading import ReadOptions
from linreg.solving.least_squares import Solution
from linreg.solving.leverage import Leverage
from linreg.solving.summary import lengths
from linreg.terms.basis import Basis
from linreg.terms.design import INTERCEPT, Design
from linreg.terms.spec import Spec
from linreg.terms.wording import equation


@dataclass(frozen=True, eq=False, repr=False)
class FittedModel:
    """The result of a run, with the exact solution beside it for standard errors and ranges."""

    spec: Spec
    settings: Settings
    status: Status
    basis: Basis
    theta: Array
    """Where the run ended, in the basis."""
    parameters: Array
    """The same in the user's units: the intercept, if any, and the kept terms' coefficients."""
    solution: Solution | None
    cost: float
    r_squared: float
    rows_used: int
    rows_dropped: int
    notes: list[str]
    known_errors: Errors | Callable[[], Errors | None] | None = None
    """After a quick fit of a long table, a way to learn them from a sample when first needed."""
    scenarios: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Named cases in the user's own values, saved with the model."""
    reading: ReadOptions = field(default_factory=ReadOptions)
    """What the user overruled in reading the table."""
    strength: float | None = None
    """The penalty's λ, as given or as chosen."""
    threshold: float | None = None
    """Of the Huber loss, on the fitted scale."""
    whole: tuple[str, ...] = ()
    """The inputs that take only whole numbers."""

    @cached_property
    def errors(self) -> Errors | None:
        """None for a fit that has no measure of them."""
        return self.known_errors() if callable(self.known_errors) else self.known_errors

    @cached_property
    def leverage(self) -> Leverage:
        assert self.solution
        return Leverage(self.basis, self.solution)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds no rows either."""
        return vars(self) | {"known_errors": self.errors}

    @property
    def design(self) -> Design:
        return self.basis.design

    @property
    def method(self) -> str:
        return self.settings.method

    @property
    def target(self) -> str:
        return self.design.target.name

    @property
    def features(self) -> list[str]:
        return list(self.design.inputs)

    @property
    def intercept(self) -> float:
        return float(self.parameters[0]) if self.design.intercept else 0.0

    @property
    def coefficients(self) -> pd.Series:
        """One for each term; NaN for a redundant one."""
        return self._by_term(self.parameters, "coefficient")

    @property
    def intercept_std_error(self) -> float:
        return float(self._std_errors[0]) if self.design.intercept else np.nan

    @property
    def std_errors(self) -> pd.Series:
        """Classical standard errors of the exact solution; NaN unless that is least squares."""
        return self._by_term(self._std_errors, "std_error")

    @property
    def terms(self) -> pd.DataFrame:
        """Coefficients beside standard errors, the intercept first."""
        table = pd.concat([self.coefficients, self.std_errors], axis=1)
        first = pd.DataFrame(
            [[self.intercept, self.intercept_std_error]], [INTERCEPT], table.columns
        )
        return (pd.concat([first, table]) if self.design.intercept else table).rename_axis("term")

    @property
    def equation(self) -> str:
        return equation(self.design, self.parameters)

    @property
    def unsaid(self) -> list[str]:
        """What the notes of a file from before ranges were learnt cannot say of them."""
        assumed = self.errors and not self.errors.learnt
        return [CLASSICAL] if assumed and CLASSICAL not in self.notes else []

    def to_dict(self) -> dict[str, Any]:
        """What `linreg fit --json` prints. Anything undefined is None."""
        found = {
            "method": self.method,
            "status": self.status,
            "target": self.target,
            "intercept": self.intercept,
            "coefficients": self.coefficients.to_dict(),
            "intercept_std_error": self.intercept_std_error,
            "std_errors": self.std_errors.to_dict(),
            "cost": self.cost,
            "r_squared": self.r_squared,
            "rows_used": self.rows_used,
            "rows_dropped": self.rows_dropped,
            "notes": self.notes,
        }
        if self.spec.criteria():
            found |= {name: getattr(self.spec, name) for name in ("penalty", "weights", "loss")}
            found |= {"strength": self.strength, "threshold": self.threshold}
        return words.defined(found)

    def __repr__(self) -> str:
        """Printable in any code page: a plain minus, and escapes for what the page lacks."""
        text = f"<Model {self.equation} ({self.method}, {self.status})>".replace("−", "-")
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
        return text.encode(encoding, "backslashreplace").decode(encoding)

    @cached_property
    def _std_errors(self) -> Array:
        if self.solution is None or not self.spec.least_squares:
            return np.full(len(self.theta), np.nan)
        spread = self.basis.directions_to_user(self.solution.inverse_factor)
        return self.solution.residual_error * lengths(spread)

    def _by_term(self, values: Array, name: str) -> pd.Series:
        terms = self.design.terms
        every = np.full(len(terms), np.nan)
        every[[not term.redundant for term in terms]] = values[int(self.design.intercept) :]
        return pd.Series(every, index=[term.name for term in terms], name=name)
