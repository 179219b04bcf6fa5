"""The model that scripts get: what a fit found, and the calls that use it."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from linreg.base import words
from linreg.base.errors import InputError
from linreg.base.files import replacing
from linreg.model.fitted import FittedModel
from linreg.model.prediction import NUMBERS, columns_like, score
from linreg.model.saving import dumps, loads
from linreg.reading import read_for_scoring


class Model(FittedModel):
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
        """All that is known of each row; docs/reference.md lists the columns."""
        return self._scored(rows, level, NUMBERS)

    def save(self, path: str | Path) -> None:
        """Write the model as JSON, for `linreg.load`. A failure leaves an older file as it was."""
        with replacing(path) as file:
            file.write(dumps(self))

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
