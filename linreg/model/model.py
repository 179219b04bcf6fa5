"""The model that scripts get: what a fit found, and the calls that use it."""

import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from linreg.base import words
from linreg.base.errors import InputError
from linreg.base.files import replacing
from linreg.model.fitted import FittedModel
from linreg.model.planning import Plan, best_plan, plain_case
from linreg.model.prediction import NUMBERS, columns_like, outside, outside_filter, score
from linreg.model.saving import dumps, loads
from linreg.reading import read_for_scoring


class Model(FittedModel):
    def predict(
        self, rows: pd.DataFrame | Mapping[str, Any] | str | Path, level: float = 0.95
    ) -> pd.DataFrame:
        """`prediction`, and the exact solution's range for a new case, `lower` to `upper`.

        A warning names rows that lie outside the data, and says why any row got NaN.
        """
        scored = self._scored(rows, level, ["prediction", "lower", "upper", "leverage"], warn=True)
        return scored.drop(columns=["leverage", "problem"])

    def score(
        self, rows: pd.DataFrame | Mapping[str, Any] | str | Path, level: float = 0.95
    ) -> pd.DataFrame:
        """All that is known of each row; docs/reference.md lists the columns."""
        return self._scored(rows, level, NUMBERS)

    def best_plan(
        self,
        move: Mapping[str, Any] | Iterable[str] | None = None,
        *,
        lowest: bool = False,
        total: float | None = None,
        case: Mapping[str, Any] | None = None,
        level: float = 0.95,
    ) -> Plan:
        """The inputs that give the highest prediction, or the `lowest`.

        `move` names those that may change, by default all. As a mapping it gives each its limits,
        (low, high) or a list of levels, where None is the data's. The numeric ones add up to any
        `total`. The rest stay as in `case`, or typical. A warning says if the plan leaves the data.
        """
        present = plain_case(self, case or {})
        plan = best_plan(self, move, lowest=lowest, total=total, case=present, level=level)
        if plan.outside:
            warnings.warn(f"Take care with this plan: {' '.join(plan.outside)}", stacklevel=2)
        return plan

    def save(self, path: str | Path) -> None:
        """Write the model as JSON, for `linreg.load`. A failure leaves an older file as it was."""
        with replacing(path) as file:
            file.write(dumps(self))

    def _scored(
        self, rows: Any, level: float, wanted: Sequence[str], warn: bool = False
    ) -> pd.DataFrame:
        rows = _as_frame(rows) if isinstance(rows, Mapping) else rows
        parts, failed, strayed = [], Counter[str](), Counter[str]()
        for new in read_for_scoring(rows, None, columns_like(self.design)):
            parts.append(scored := score(self, new, level, wanted))
            if warn:
                failed += _tally(scored["problem"].array)
                strayed += _tally(outside(self, new.typed, scored))
            else:
                failing = outside_filter(self.design, new.typed)
                strayed += Counter({why: int(which.sum()) for why, which in failing.items()})
        messages = [*new.notes, *self.unsaid]
        for start, reasons in (("No prediction for", failed), ("Take care with", strayed)):
            if reasons:
                rows_named = words.count(reasons.total(), "row")
                messages.append(f"{start} {rows_named}: {words.listing(list(reasons), 3)}.")
        for message in messages:
            warnings.warn(message, stacklevel=3)
        if isinstance(rows, pd.DataFrame):
            return parts[0].set_axis(rows.index)
        return pd.concat(parts, ignore_index=True)


def _tally(reasons: pd.Categorical) -> Counter[str]:
    counts = np.bincount(reasons.codes, minlength=len(reasons.categories)).tolist()
    return +Counter(dict(zip(reasons.categories[1:], counts[1:], strict=True)))


def load(path: str | Path) -> Model:
    """Open a model that `Model.save` wrote."""
    try:
        return from_bytes(Path(path).expanduser().read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}.") from error


def from_bytes(content: bytes, name: str) -> Model:
    return Model(**vars(loads(content, name)))


def _as_frame(cases: Mapping[str, Any]) -> pd.DataFrame:
    try:
        return pd.DataFrame([cases] if all(map(pd.api.types.is_scalar, cases.values())) else cases)
    except ValueError:
        raise InputError("Give each input one value, or lists of the same length.") from None
