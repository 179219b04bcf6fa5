"""A model's inputs and target: typed columns to plain numbers, and back to words."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from linreg.base import words
from linreg.base.values import Array, Kind, Style
from linreg.reading.names import label_key
from linreg.reading.numbers import parse_number

EPOCH = pd.Timestamp("1970-01-01").as_unit("s")
BLANK = "(blank or new)"
"""Where gaps are filled, every category's last level."""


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
    fill: float | None = None
    """What a gap is read as. No real cell has this value, so a filled gap can still be told."""
    gaps: int = 0
    """How many training rows were filled."""
    bulk: tuple[float, float] | None = None
    """For a searched input: the stretch that the rows fill, but for a few at each end."""
    root: bool = False
    """For a target: whether its square root is fitted."""
    correction: float = 0.0
    """Added to a logarithm, or to a root's square, so that a prediction is the average."""
    limits: tuple[float, float] | None = None
    """For a target: no prediction lies beyond them."""

    @property
    def label(self) -> str:
        if self.reshaped:
            return f"{'log' if self.log else 'sqrt'}({self.name})"
        return self.name

    @property
    def reshaped(self) -> bool:
        """Whether the fitted scale is not its own."""
        return self.log or self.root

    @property
    def highest_degree(self) -> float:
        """Over a narrow range a power's coefficient is huge, and its square must be a float."""
        width = np.ptp(self.transform(np.array([self.low, self.high])))
        return max(150 // np.log10(4 / width), 1) if 0 < width < 1 else np.inf

    @property
    def levels_seen(self) -> int:
        return len(self.levels) - (self.fill is not None and not self.gaps)

    @property
    def timed(self) -> bool:
        """Whether its dates have a time of day."""
        return self.kind == "date" and bool(self.low % 1 or self.high % 1)

    @property
    def typed_scale(self) -> int:
        """What people type, over what is stored: 9.7% is typed as 9.7 and stored as 0.097."""
        return 100 if self.style.percent else 1

    def filled_near(self, value: float) -> Variable:
        """With gaps read as a shade above this value."""
        shade = np.pi * 1e-7 * (np.ptp(self.bulk or (self.low, self.high)) or abs(value) or 1)
        return replace(self, fill=float(max(value + shade, np.nextafter(value, np.inf))))

    def encode(self, column: pd.Series) -> Array:
        """A typed column as plain numbers; for a gap or an unknown level, `fill` or else NaN."""
        values = self._numbers(column)
        return values if self.fill is None else np.where(np.isnan(values), self.fill, values)

    def _numbers(self, column: pd.Series) -> Array:
        if self.kind == "number":
            return column.to_numpy(np.float64)
        if self.kind == "date":
            return ((column - EPOCH) / pd.Timedelta(days=1)).to_numpy(np.float64)
        exact = {level: i for i, level in enumerate(self.levels)}
        labels = column.cat.categories.tolist()
        if others := [label for label in labels if label not in exact]:
            known = {label_key(level): i for i, level in enumerate(self.levels)}
            exact |= {label: known.get(label_key(label), -1) for label in others}
        positions = np.array([*map(exact.get, labels), -1], dtype=float)
        return np.where(positions < 0, np.nan, positions).take(column.array.codes)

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

    def show_change(self, change: float, digits: int = 4) -> str:
        """A difference between two values. That between two percentages is in points."""
        text = self.show(change, digits)
        if not self.style.percent:
            return text
        return text.replace("%", " point" if text.lstrip("−") == "1%" else " points")

    def about(self, change: float, digits: int = 3) -> str:
        """The same to three digits at most, as an estimate deserves: 23,800 for 23,835."""
        return self.show_change(change if self.style.time else float(f"{change:.3g}"), digits)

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
        """To the fitted scale; NaN where there is no logarithm."""
        return self.scaled(np.where(values > 0, values, np.nan) if self.log else values)

    def scaled(self, values: Any) -> Any:
        """The same for values that have one, and for expressions."""
        if self.root:
            return np.sqrt(np.maximum(values, 0))
        return np.log(values) if self.log else values

    def restore(self, values: Any) -> Any:
        """A prediction, from the fitted scale to its own."""
        own = self._unscaled(values + self.correction if self.log and self.correction else values)
        return self._limited(own + self.correction if self.root else own, self.nonnegative)

    def fitted_at(self, prediction: float) -> float:
        """The inverse of `restore`; NaN for what is never predicted."""
        low, high = self.limits or (0 if self.nonnegative else -np.inf, np.inf)
        own = prediction - self.correction * self.root
        if not low <= prediction <= high or (self.root and own < 0):
            return np.nan
        return float(self.transform(np.array(own))) - self.correction * self.log

    def possible(self, values: Any) -> Any:
        """The end of a range in its own scale. It stops at zero if no value was below that."""
        return self._limited(self._unscaled(values), self.nonnegative or self.low >= 0)

    def _unscaled(self, values: Any) -> Any:
        if self.root:
            return np.maximum(values, 0) ** 2
        return np.exp(np.minimum(values, 700)) if self.log else values

    def _limited(self, own: Any, from_zero: bool) -> Any:
        if self.limits:
            own = np.minimum(np.maximum(own, self.limits[0]), self.limits[1])
        return np.maximum(own, 0) if from_zero and not self.reshaped else own


def encode(variables: Sequence[Variable], frame: pd.DataFrame) -> dict[str, Array]:
    """The variables' columns of a typed frame, as plain numbers."""
    return {variable.name: variable.encode(frame[variable.name]) for variable in variables}


def keys_of(column: pd.Series) -> Array:
    """Any typed column as numbers that are equal where its cells are, in every part alike."""
    if column.dtype != "category":
        return Variable("", "date" if column.dtype.kind == "M" else "number").encode(column)
    hashes = pd.util.hash_array(column.cat.categories.to_numpy(object)) >> np.uint64(11)
    return np.append(hashes, np.nan)[column.cat.codes.to_numpy()]
