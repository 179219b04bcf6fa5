"""A fitted model. It holds no rows."""

import sys
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from linreg import words
from linreg.basis import Basis
from linreg.design import Array, Design
from linreg.errors import InputError
from linreg.errorshape import ErrorShape
from linreg.files import replacing
from linreg.prediction import NUMBERS, columns_like, score
from linreg.reading import read_for_scoring
from linreg.settings import Settings, Spec, Status
from linreg.solution import Solution
from linreg.verdict import equation


@dataclass(frozen=True, eq=False, repr=False)
class Model:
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
    error_shape: ErrorShape | None = None
    """None if the fit was not checked."""
    scenarios: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Named cases in the user's own values, saved with the model."""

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
        """Classical standard errors of the exact solution."""
        return self._by_term(self._std_errors, "std_error")

    @property
    def terms(self) -> pd.DataFrame:
        """Coefficients beside standard errors, the intercept first."""
        table = pd.concat([self.coefficients, self.std_errors], axis=1)
        first = pd.DataFrame(
            [[self.intercept, self.intercept_std_error]], ["(intercept)"], table.columns
        )
        return (pd.concat([first, table]) if self.design.intercept else table).rename_axis("term")

    @property
    def equation(self) -> str:
        return equation(self.design, self.parameters)

    def predict(
        self, rows: pd.DataFrame | Mapping[str, Any] | str | Path, level: float = 0.95
    ) -> pd.DataFrame:
        """`prediction`, and the exact solution's range for a new case, `lower` to `upper`.

        A row that cannot be scored gets NaN, and a warning says why.
        """
        scored = self._scored(rows, level, ["prediction", "lower", "upper"])
        if len(failed := scored.pop("problem")[scored["prediction"].isna()]):
            reasons = words.listing(failed.unique().tolist(), 3)
            message = f"No prediction for {words.count(len(failed), 'row')}: {reasons}."
            warnings.warn(message, stacklevel=2)
        return scored

    def score(
        self, rows: pd.DataFrame | Mapping[str, Any] | str | Path, level: float = 0.95
    ) -> pd.DataFrame:
        """All that is known of each row; `linreg.prediction.score` lists the columns."""
        return self._scored(rows, level, NUMBERS)

    def save(self, path: str | Path) -> None:
        """Write the model as JSON, for `linreg.load`. A failure leaves an older file as it was."""
        from linreg.saving import dumps

        with replacing(path) as file:
            file.write(dumps(self))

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
        return words.defined(found)

    def __repr__(self) -> str:
        """Printable in any code page: a plain minus, and escapes for what the page lacks."""
        text = f"<Model {self.equation} ({self.method}, {self.status})>".replace("−", "-")
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
        return text.encode(encoding, "backslashreplace").decode(encoding)

    def _scored(self, rows: Any, level: float, wanted: Sequence[str]) -> pd.DataFrame:
        rows = _as_frame(rows) if isinstance(rows, Mapping) else rows
        parts = []
        for new in read_for_scoring(rows, None, columns_like(self.design)):
            parts.append(score(self, new, level, wanted))
        for note in new.notes:
            warnings.warn(note, stacklevel=3)
        if isinstance(rows, pd.DataFrame):
            return parts[0].set_axis(rows.index)
        return pd.concat(parts, ignore_index=True)

    @cached_property
    def _std_errors(self) -> Array:
        if self.solution is None:
            return np.full(len(self.theta), np.nan)
        spread = self.basis.directions_to_user(self.solution.inverse_factor)
        return self.solution.residual_error * np.linalg.norm(spread, axis=1)

    def _by_term(self, values: Array, name: str) -> pd.Series:
        terms = self.design.terms
        every = np.full(len(terms), np.nan)
        every[[not term.redundant for term in terms]] = values[int(self.design.intercept) :]
        return pd.Series(every, index=[term.name for term in terms], name=name)


def _as_frame(cases: Mapping[str, Any]) -> pd.DataFrame:
    try:
        return pd.DataFrame([cases] if all(map(pd.api.types.is_scalar, cases.values())) else cases)
    except ValueError:
        raise InputError("Give each input one value, or lists of the same length.") from None
