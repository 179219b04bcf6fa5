"""A model's inputs and target: typed columns to plain numbers, and back to words."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from linreg.base import words
from linreg.base.values import Array, Kind, Style
from linreg.reading.names import label_key
from linreg.reading.numbers import parse_number

EPOCH = pd.Timestamp("1970-01-01").as_unit("s")


@dataclass(frozen=True)
class Variable:
    """An input or the target, with what the training rows showed of it (before any logarithm)."""

    name: str
    kind: Kind = "number"
    style: Style = field(default_factory=Style)
    log: bool = False
    levels: tuple[str, ...] = ()
    """A category's labels, the baseline first."""
    low: float = 0.0
    high: float = 0.0
    typical: float = 0.0
    """The mean, or the position of the commonest level."""
    nonnegative: bool = False
    """For a target: whether a prediction below zero is raised to zero."""

    @property
    def label(self) -> str:
        return f"log({self.name})" if self.log else self.name

    @property
    def timed(self) -> bool:
        """Whether its dates have a time of day."""
        return self.kind == "date" and bool(self.low % 1 or self.high % 1)

    @property
    def typed_scale(self) -> int:
        """What people type, over what is stored: 9.7% is typed as 9.7 and stored as 0.097."""
        return 100 if self.style.percent else 1

    def encode(self, column: pd.Series) -> Array:
        """A typed column as plain numbers; NaN for a gap or an unknown level."""
        if self.kind == "number":
            return column.to_numpy(np.float64)
        if self.kind == "date":
            return ((column - EPOCH) / pd.Timedelta(days=1)).to_numpy(np.float64)
        known = {label_key(level): i for i, level in enumerate(self.levels)}
        exact = {level: i for i, level in enumerate(self.levels)}
        positions = [
            exact[label] if label in exact else known.get(label_key(label), np.nan)
            for label in column.cat.categories
        ]
        return np.array([*positions, np.nan])[column.cat.codes.to_numpy()]

    def decode(self, values: Array) -> Any:
        """Plain numbers back as numbers, dates or labels."""
        if self.kind == "date":
            return EPOCH.to_datetime64() + np.round(values * 86_400).astype("timedelta64[s]")
        if self.kind == "category":
            return np.array(self.levels, dtype=object)[np.asarray(values, dtype=int)]
        return values

    def show(self, value: float, digits: int = 4) -> str:
        """One plain number as the user would write it."""
        if self.kind == "number":
            return words.amount(value, self.style, digits, (self.low, self.high))
        return self.plain(np.floor(value) if self.kind == "date" and not self.timed else value)

    def span(self, low: float, high: float) -> str:
        digits = words.digits_apart(low, high)
        return f"{self.show(low, digits)} to {self.show(high, digits)}"

    def plain(self, value: float) -> Any:
        """One plain number as JSON would hold it: a number, a time, an ISO date or a label."""
        if self.style.time:
            return words.clock(value, 9)
        decoded = self.decode(np.array([value]))[0]
        if self.kind == "date":
            return str(decoded).replace("T00:00:00", "").replace("T", " ")
        return float(decoded) if self.kind == "number" else decoded

    def number(self, given: Any) -> float | None:
        """The inverse of `plain`; None for a value that this variable cannot take."""
        if self.kind == "category" or given is None:
            return float(self.levels.index(given)) if given in self.levels else None
        if self.kind == "date":
            return (pd.Timestamp(given) - EPOCH).total_seconds() / 86_400
        if isinstance(given, str):
            given = parse_number(given, self.style)
        return None if given is None or (self.log and given <= 0) else float(given)

    def transform(self, values: Array) -> Array:
        """Take the logarithm, if the model does; NaN where there is none."""
        return np.log(np.where(values > 0, values, np.nan)) if self.log else values

    def restore(self, values: Array) -> Array:
        """From the fitted scale to its own."""
        if self.log:
            return np.exp(np.minimum(values, 700))
        return np.maximum(values, 0) if self.nonnegative else values

    def possible(self, values: Any) -> Any:
        """The same for the end of a range, which stops at zero if no value was below it."""
        return np.maximum(values, 0) if self.low >= 0 and not self.log else self.restore(values)


def encode(variables: Sequence[Variable], frame: pd.DataFrame) -> dict[str, Array]:
    """The variables' columns of a typed frame, as plain numbers."""
    return {variable.name: variable.encode(frame[variable.name]) for variable in variables}


def keys_of(column: pd.Series) -> Array:
    """Any typed column as numbers that are equal where its cells are, in every part alike."""
    if column.dtype != "category":
        return Variable("", "date" if column.dtype.kind == "M" else "number").encode(column)
    hashes = pd.util.hash_array(column.cat.categories.to_numpy(object)) >> np.uint64(11)
    return np.append(hashes, np.nan)[column.cat.codes.to_numpy()]
