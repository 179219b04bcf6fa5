"""A sample of a table with every column in it, to look at before and beside any model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from linreg.base import words
from linreg.base.values import Array
from linreg.reading import Source, Table
from linreg.rows.association import share_of_levels, shares_of_numbers
from linreg.rows.blocks import LARGEST_VALUE
from linreg.terms.filter import Cell, Only, Range
from linreg.terms.variables import Variable

MOST_ROWS, FEWEST_ROWS, MOST_CELLS = 5_000, 200, 4_000_000
MOST_PARTS = 8
MOST_GROUPS = 8
CLEARLY_MORE = 0.02


class Cycle(NamedTuple):
    share: float
    period: str
    positions: NDArray[np.integer]
    """Each row's, from 0; −1 for a gap."""


@dataclass(frozen=True, eq=False)
class Exploration:
    source: Source
    target: str
    frame: pd.DataFrame
    """Rows that have a target, shuffled, so that the first of them are a sample too."""
    sampled: bool

    @cached_property
    def shares(self) -> dict[str, float]:
        """How much of the target's variance each other column explains alone, the most first."""
        y, frame = self.frame[self.target].to_numpy(), self.frame
        kinds = {n: c.kind for n, c in self.source.columns.items() if n != self.target}
        found = dict.fromkeys(kinds, 0.0)
        if len(y) < 3:
            return found
        numbers = [name for name, kind in kinds.items() if kind == "number"]
        if numbers:
            shares = shares_of_numbers(np.ascontiguousarray(frame[numbers].to_numpy().T), y)
            found.update(zip(numbers, shares.tolist(), strict=True))
        for name, kind in kinds.items():
            if kind == "category":
                found[name] = share_of_levels(frame[name].cat.codes.to_numpy(), y)
            elif kind == "date":
                cycle = self.cycle_of(name)
                found[name] = cycle.share if cycle else self._share_of_trend(name)
        return dict(sorted(found.items(), key=lambda item: -item[1]))

    def cycle_of(self, name: str) -> Cycle | None:
        """A date's month, weekday or hour, if that explains clearly more than its trend."""
        at, y = self.frame[name].dt, self.frame[self.target].to_numpy()
        cycles = {"month": at.month - 1, "weekday": at.day_of_week, "hour": at.hour}
        places = {period: cells.fillna(-1).to_numpy(int) for period, cells in cycles.items()}
        best = max(Cycle(share_of_levels(p, y), period, p) for period, p in places.items())
        return best if best.share > self._share_of_trend(name) + CLEARLY_MORE else None

    def _share_of_trend(self, name: str) -> float:
        y = self.frame[self.target].to_numpy()
        return float(shares_of_numbers(self.column(name)[1][None], y)[0])

    def labels(self, most: int) -> dict[str, str]:
        """Each column's name, cut short but not to another's."""
        names = list(self.source.columns)
        return dict(zip(names, words.clipped_apart(names, most), strict=True))

    @cached_property
    def groupings(self) -> list[str]:
        """The columns to colour by: categories, and numbers with only a few values."""
        numbers = self.frame.select_dtypes("float")
        values = np.sort(numbers.to_numpy(), axis=0)
        distinct = 1 + (values[1:] > values[:-1]).sum(axis=0)
        few = set(numbers.columns[(distinct > 1) & (distinct <= min(MOST_GROUPS, len(values) / 4))])
        labels = self.frame.select_dtypes("category").nunique()
        few |= set(labels.index[(labels > 1) & (labels <= len(values) / 2)])
        return [name for name in self.shares if name in few]

    def column(self, name: str, most_levels: int = 30) -> tuple[Variable, Array]:
        """As plain numbers, NaN for a gap. A category's levels rise with the target's mean."""
        column = self.source.columns[name]
        if column.kind == "category":
            return self.grouped(name, most_levels, by_target=True)
        variable = Variable(name, column.kind, column.style)
        values = variable.encode(self.frame[name])
        values = np.where(np.abs(values) <= LARGEST_VALUE, values, np.nan)
        known = values[~np.isnan(values)]
        low, high = (known.min(), known.max()) if len(known) else (0, 0)
        return replace(variable, low=float(low), high=float(high)), values

    def grouped(self, name: str, most: int, by_target: bool = False) -> tuple[Variable, Array]:
        """Any column as a category. The rarest levels share the last place but for the gaps'."""
        cells = self.frame[name]
        counts = cells.value_counts().loc[lambda counts: counts > 0]
        room = most - cells.hasnans
        levels = sorted(counts.index[: room if len(counts) <= room else room - 1])
        if by_target:
            levels.sort(key=self.frame[self.target].groupby(cells, observed=True).mean().get)
        codes = pd.Index(levels).get_indexer(cells).astype(float)
        show = str if cells.dtype == "category" else self.column(name)[0].show
        labels = list(map(show, levels))
        rest = f"({len(counts) - len(levels):,} others)"
        for label, rows in (("(blank)", cells.isna().to_numpy()), (rest, cells.notna().to_numpy())):
            if (rows := rows & (codes < 0)).any():
                codes[rows] = len(labels)
                labels.append(words.unused(label, labels))
        return Variable(name, "category", levels=tuple(labels), high=len(labels) - 1.0), codes

    def filters_around(self, rows: Sequence[int], along: str, by: str | None) -> list[Only]:
        """What someone who points at these rows may mean: their stretch of the axis, or group."""
        picked, found = self.frame[self.frame.index.isin(rows)], list[Only]()
        cells, everywhere = picked[along].dropna(), self.frame[along]
        if cells.dtype == "category":
            if 0 < cells.nunique() < everywhere.nunique():
                found.append({along: sorted(cells.unique())})
        elif cells.nunique() > 1 or (len(cells) and along in self.groupings):
            low, high = cells.min(), cells.max()
            below, above = everywhere[everywhere < low].max(), everywhere[everywhere > high].min()
            if (ends := Range(_end(low, below), _end(high, above))) != Range():
                found.append({along: ends})
        if by and picked[by].notna().all() and picked[by].nunique() == 1:
            found.append({by: picked[by].iloc[:1].tolist()})
        return found


def _end(inside: Any, outside: Any) -> Cell | None:
    """A round value that parts the two. At the sample's edge it is open, as rows may lie beyond."""
    if pd.isna(outside):
        return None
    if isinstance(inside, pd.Timestamp):
        return f"{inside:%Y-%m-%d}" if inside.date() != outside.date() else str(inside)
    if float(inside).is_integer():
        return float(inside)
    way = ROUND_FLOOR if outside < inside else ROUND_CEILING
    rounded = (float(Context(digits, way).create_decimal(str(inside))) for digits in range(3, 18))
    return next(
        (end for end in rounded if abs(end - inside) < abs(outside - inside)), float(inside)
    )


def explore(source: Source, target: str, exclude: Sequence[int] = ()) -> Exploration:
    """Of a table on disk, only a few evenly spaced parts are read."""
    size = int(np.clip(MOST_CELLS // len(source.columns), FEWEST_ROWS, MOST_ROWS))
    random = np.random.default_rng(0)

    def draw(frame: pd.DataFrame, most: int) -> tuple[pd.DataFrame, bool]:
        usable = np.flatnonzero((frame[target].abs() <= LARGEST_VALUE) & ~frame.index.isin(exclude))
        rows = random.choice(usable, min(most, len(usable)), replace=False)
        return frame.take(rows), len(rows) < len(usable)

    if isinstance(source, Table):
        return Exploration(source, target, *draw(source.frame, size))
    parts = source.parts(list(source.columns))
    read = np.unique(np.linspace(0, len(parts) - 1, MOST_PARTS).round().astype(int))
    frames, cut = zip(*(draw(parts[at](), size // len(read)) for at in read), strict=True)
    labels = {name: "category" for name, c in source.columns.items() if c.kind == "category"}
    frame, _ = draw(pd.concat(frames).astype(labels), size)
    return Exploration(source, target, frame, any(cut) or len(read) < len(parts))
