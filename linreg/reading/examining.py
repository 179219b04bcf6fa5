"""The work on one block of rows: load it, type it, and record what it shows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import NDArray

from linreg.reading.clutter import EMPTY, cells_beside, mark_rows
from linreg.reading.coding import coded, from_codes, label_counts, labels_of, spread
from linreg.reading.convert import Merges, convert, row_index, to_pandas
from linreg.reading.dates import parse_iso
from linreg.reading.evidence import FACTS, NO_FACTS, counted, long_form, survey, survey_parsed
from linreg.reading.gap_codes import extremes_of
from linreg.reading.grid import Block, Layout, columns_of, stacked, table_cells
from linreg.reading.spellings import GAP
from linreg.reading.table import Column

MOST_LABELS = 5_000
"""A column with more different labels than this is free text, and is left as it is written."""

_REPEAT_ROWS = 10_000
_MEASURES = np.dtype([("low", float), ("high", float), ("sum", float), ("count", int)])
_STRAYS = pl.Schema({"column": pl.Int64, "row": pl.Int64, "text": pl.String})


@dataclass(frozen=True, eq=False)
class Job:
    """A block and the way to read it. It can be sent to another machine."""

    block: Block
    layout: Layout
    columns: tuple[Column, ...]
    bare: frozenset[int] = frozenset()
    """The columns whose first cells are bare numbers, which Polars may parse on the way in."""
    proven: frozenset[int] = frozenset()
    """The columns whose first cells settle the decimal mark."""
    first_row: int = 0
    dropped: NDArray[np.int64] = field(default_factory=lambda: np.zeros(0, np.int64))
    """Rows to leave out, counted from the block's first."""

    def load(self) -> tuple[pl.DataFrame, pl.DataFrame, str]:
        """All of the block's cells, the table's own, and the decimal mark of parsed floats."""
        marks = {
            at: self.columns[at].style.decimal
            for at in self.bare
            if self.columns[at].kind == "number"
        }
        decimal = max(".,", key=list(marks.values()).count)
        floats = {self.layout.positions[at] for at, mark in marks.items() if mark == decimal}
        raw = self.block.load(floats, decimal)
        dtypes, recoded = raw.dtypes, []
        for position, column in zip(self.layout.positions, self.columns, strict=True):
            if column.kind != "number" and dtypes[position] == pl.String:
                text = raw.to_series(position)
                if column.kind == "category" or _repeats(text):
                    recoded.append(coded(text))
        cells = raw.with_columns(recoded) if recoded else raw
        return raw, table_cells(cells, self.layout.positions), decimal

    def kept(self, height: int) -> NDArray[np.int64]:
        rows = np.arange(height)
        return np.delete(rows, self.dropped) if len(self.dropped) else rows

    def part(self, merges: Merges, names: Sequence[str]) -> pd.DataFrame:
        places = {column.name: at for at, column in enumerate(self.columns)}
        wanted = [places[name] for name in names]
        columns = [self.columns[at] for at in wanted]
        cells = self.load()[1]
        rows = self.kept(cells.height)
        cells = _only(cells[list(map(str, wanted))], rows) if names else pl.DataFrame()
        typed = convert(_with_iso_dates(cells, columns), columns)
        return to_pandas([typed], columns, merges, row_index(rows + self.first_row))


@dataclass(frozen=True, eq=False)
class Findings:
    """What a block shows when it is read as its job says."""

    job: Job
    height: int
    marks: pl.DataFrame
    beside: tuple[int, str] | None
    facts: pl.DataFrame
    strays: pl.DataFrame
    """The first few cells of each column that should be values, and are not."""
    measures: NDArray[np.void]
    """Each column's `count` of values, their `sum`, and `low` and `high` apart from gap codes."""
    typed: pl.DataFrame | None


def examine(job: Job, keep: bool, first_time: bool = False) -> Findings:
    raw, cells, decimal = job.load()
    parsed = NO_FACTS
    if job.bare:
        parsed = survey_parsed(cells, decimal, job.proven, job.layout.exact_floats)
        if not job.proven and parsed["fact"].str.starts_with("doubtful").any():
            # Only the text can tell 1.5 from 1.500, and nothing else has settled the mark.
            return examine(replace(job, bare=frozenset()), keep, first_time)
    marks = mark_rows(raw, cells, job.layout)
    job = replace(job, block=job.block.released())
    if first_time:
        job = replace(job, dropped=marks.filter(pl.col("reason") == EMPTY)["row"].to_numpy())
    rows = job.kept(raw.height)
    cells = _with_iso_dates(_only(cells, rows), job.columns)
    typed = convert(cells, job.columns)
    strays = _strays(cells, typed, rows)
    measures, codes = _measure(typed)
    beside = cells_beside(_only(raw, rows), job.layout) if raw.width > cells.width else None
    labels = _labels(typed)
    stray_counts = dict(strays["column"].cast(pl.String).value_counts().iter_rows())
    stray_facts = counted(list(stray_counts), "stray", stray_counts.values())
    facts = [survey(cells, skip=set(labels["column"])), parsed, labels, codes, stray_facts]
    return Findings(
        job,
        raw.height,
        marks,
        (int(rows[beside[0]]), beside[1]) if beside else None,
        pl.concat(facts),
        strays.group_by("column").head(3) if strays.height else strays,
        measures,
        typed if keep else None,
    )


def _repeats(text: pl.Series) -> bool:
    """Days do, and moments do not."""
    first = text.head(_REPEAT_ROWS)
    return first.n_unique() <= len(first) / 2


def _only(cells: pl.DataFrame, rows: NDArray[np.int64]) -> pl.DataFrame:
    if len(rows) == cells.height:
        return cells
    cells = cells[rows]
    labels = map(cells.get_column, columns_of(cells, pl.Enum))
    return cells.with_columns(from_codes(labels_of(each), each.to_physical()) for each in labels)


def _with_iso_dates(cells: pl.DataFrame, columns: Sequence[Column]) -> pl.DataFrame:
    dates = [
        spread(parsed, text)
        for text, column in zip(cells.get_columns(), columns, strict=True)
        if column.kind == "date" and text.dtype in (pl.String, pl.Enum)
        if (parsed := parse_iso(labels_of(text))) is not None
    ]
    return cells.with_columns(dates) if dates else cells


def _strays(cells: pl.DataFrame, typed: pl.DataFrame, rows: NDArray[np.int64]) -> pl.DataFrame:
    pairs = zip(cells.columns, cells.dtypes, typed.dtypes, strict=True)
    keys = [key for key, was, now in pairs if was in (pl.String, pl.Enum) and now != pl.Enum]
    if not keys:
        return _STRAYS.to_frame()
    cells = cells.cast(dict.fromkeys(columns_of(cells[keys], pl.Enum), pl.String))
    unread = pl.concat([column.is_null() for column in typed[keys]], rechunk=True)
    lost = (stacked(cells, keys).is_not_null() & unread).arg_true()
    found = long_form(cells, keys)[lost].with_columns(row=rows[lost.to_numpy() % max(len(rows), 1)])
    return found.filter(~pl.col("text").str.contains(GAP)).select(_STRAYS.names())


def _labels(typed: pl.DataFrame) -> pl.DataFrame:
    labels = map(typed.get_column, columns_of(typed, pl.Enum))
    if not (few := [each for each in labels if len(labels_of(each)) <= MOST_LABELS]):
        return NO_FACTS
    return label_counts(few).with_columns(fact=pl.lit("label")).select(FACTS.names())


def _measure(typed: pl.DataFrame) -> tuple[NDArray[np.void], pl.DataFrame]:
    """Each column's measures, and the facts about its codes for a gap."""
    measures, facts = [], []
    for at, column in enumerate(typed.get_columns()):
        if column.dtype == pl.Enum:
            measures.append((np.inf, -np.inf, 0.0, column.count()))
            continue
        values = column.drop_nans() if column.dtype == pl.Float64 else column.to_physical()
        low, high, codes = extremes_of(values)
        measures.append((low, high, float(values.sum()), values.count()))
        facts += [(at, "code", repr(code), count) for code, count in codes.items()]
    return np.array(measures, _MEASURES), pl.DataFrame(facts, schema=FACTS, orient="row")
