"""The pass over a file's blocks that settles its rows and columns.

Each block is typed as the first rows suggest, while its evidence is gathered. Once all the
evidence is in, only the blocks for which that guess was wrong are read again.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial

import numpy as np
import polars as pl

from linreg.base.errors import InputError
from linreg.base.threads import in_threads
from linreg.base.words import clipped
from linreg.reading.body import Row, row_of
from linreg.reading.clutter import MARKS, sift
from linreg.reading.convert import convert
from linreg.reading.edges import FOOTNOTE, SUMMARY, Edge, Floats, footnotes
from linreg.reading.evidence import Evidence, gather, survey
from linreg.reading.examining import Findings, Job, examine
from linreg.reading.grid import Grid, Layout, as_text, stacked, table_cells
from linreg.reading.meaning import Given, decide
from linreg.reading.table import Column

_EDGE_ROWS = 200
_EDGE_CELLS = 1_000


@dataclass(frozen=True)
class File:
    """One file's blocks, and the rows that are left out. Rows count from 0 at its first block."""

    layout: Layout
    blocks: list[Findings]
    head: pl.DataFrame
    """The cells of the first rows."""
    wanted: list[int]
    """The rows that the user has asked to keep."""
    left_out: pl.DataFrame = field(default_factory=MARKS.to_frame)

    def without(self, marks: pl.DataFrame) -> "File":
        more = marks.filter(~pl.col("row").is_in(self.wanted))
        if not more.height:
            return self
        every = pl.concat([self.left_out, more]).unique("row", keep="first")
        return replace(self, left_out=every.sort("row"))

    @property
    def row_count(self) -> int:
        return sum(found.height - len(found.job.dropped) for found in self.blocks)


@dataclass(frozen=True)
class Study:
    files: list[File]
    columns: tuple[Column, ...]
    evidence: list[Evidence]
    notes: list[str]

    @property
    def blocks(self) -> list[Findings]:
        return [found for file in self.files for found in file.blocks]

    def typed(self) -> pl.DataFrame:
        """All rows of a study that kept them."""
        return pl.concat([found.typed for found in self.blocks if found.typed is not None])


def study(
    grids: Iterable[Grid], given: Given, keep: bool, advance: Callable[[int], None] | None = None
) -> Study:
    """Read the files through. `keep` holds the typed rows; `advance` is told of bytes done."""
    files, rows_before = [], 0
    for grid in grids:
        first_row = rows_before + grid.layout.first_row
        files.append(_first_pass(grid, given, keep, first_row, advance))
        rows_before = first_row + sum(found.height for found in files[-1].blocks) - 1
    beyond = [row for row in given.options.keep_rows if row > rows_before]
    if beyond and grid.layout.stored is None:
        raise InputError(f"The table has no row {beyond[0]} to keep.")
    result = _settled(files, given, keep)
    files = [_without_totals(file, result.columns) for file in result.files]
    changed = any(new is not old for new, old in zip(files, result.files, strict=True))
    return _settled(files, given, keep) if changed else result


def _first_pass(
    grid: Grid, given: Given, keep: bool, first_row: int, advance: Callable[[int], None] | None
) -> File:
    sample = table_cells(grid.sample, grid.layout.positions)
    evidence = gather([survey(sample)], sample.width)
    guess, _ = decide(evidence, given)
    bare = _bare_columns(sample, guess) if grid.layout.stored is None else frozenset()
    proven = (at for at in bare if evidence[at].counts[f"only {guess[at].style.decimal}"])
    template = partial(Job, layout=grid.layout, columns=guess, bare=bare, proven=frozenset(proven))
    blocks, marks, height = [], [], 0
    for found in in_threads(
        partial(examine, keep=keep, first_time=True), map(template, grid.blocks)
    ):
        marks.append(found.marks.with_columns(pl.col("row") + height))
        job = replace(found.job, first_row=first_row + height)
        blocks.append(replace(found, job=job, marks=MARKS.to_frame()))
        height += found.height
        if advance:
            advance(job.block.size)
    layout = grid.layout
    file = File(layout, blocks, sample, [row - first_row for row in given.options.keep_rows])
    if layout.stored is not None:
        return file
    above = [(entry.row - layout.first_row, entry.reason, entry.text) for entry in layout.left_out]
    file = file.without(pl.DataFrame(above, MARKS, orient="row"))
    file = file.without(sift(pl.concat(marks), height, titled=layout.header_row > 1))
    notes = footnotes(_edge(file, at_foot=True)[0], layout.values) if len(guess) > 1 else []
    return file.without(_marks(notes, FOOTNOTE))


def _bare_columns(sample: pl.DataFrame, guess: Sequence[Column]) -> frozenset[int]:
    text = stacked(sample, sample.columns)
    bare = set()
    for mark in {column.style.decimal for column in guess}:
        fits = text.str.contains(rf"^[-+]?[0-9]*[{mark}]?[0-9]+(?:[eE][-+]?[0-9]+)?$")
        columns = np.flatnonzero(fits.fill_null(True).to_numpy().reshape(len(guess), -1).all(1))
        bare |= {at for at in columns.tolist() if guess[at].style.decimal == mark}
    return frozenset(bare)


def _dropped(file: File, found: Findings) -> np.ndarray:
    rows = file.left_out["row"].to_numpy()
    start = found.job.first_row - file.blocks[0].job.first_row
    return rows[np.searchsorted(rows, start) : np.searchsorted(rows, start + found.height)] - start


def _settled(files: list[File], given: Given, keep: bool) -> Study:
    """Read blocks again until each has been read with the final rows and columns."""
    columns: tuple[Column, ...] | None = None
    # New rows change the evidence, and so may the text behind numbers that were parsed early.
    for _ in range(4):
        files = [_refreshed(file, columns, keep) for file in files]
        facts = (found.facts for file in files for found in file.blocks)
        evidence = gather(facts, len(given.names))
        decided, notes = decide(evidence, given)
        if all(found.job.columns == decided for file in files for found in file.blocks):
            break
        columns = decided
    return Study(files, files[0].blocks[0].job.columns, evidence, notes)


def _refreshed(file: File, columns: tuple[Column, ...] | None, keep: bool) -> File:
    stale = {}
    for at, found in enumerate(file.blocks):
        job = replace(
            found.job, columns=columns or found.job.columns, dropped=_dropped(file, found)
        )
        if job.columns != found.job.columns or not np.array_equal(job.dropped, found.job.dropped):
            stale[at] = job
    fresh = dict(zip(stale, in_threads(partial(examine, keep=keep), stale.values()), strict=True))
    return replace(file, blocks=[fresh.get(at, found) for at, found in enumerate(file.blocks)])


def _edge(file: File, at_foot: bool) -> tuple[list[Row], list[pl.DataFrame]]:
    """The rows at one end that are still in the table, the outermost last, and their cells."""
    wanted = max(16, min(_EDGE_ROWS, _EDGE_CELLS // len(file.layout.names)))
    pieces: Iterable[tuple[int, pl.DataFrame]] = [(0, file.head.head(2 * wanted))]
    if at_foot:
        first = file.blocks[0].job.first_row
        pieces = ((b.job.first_row - first, b.job.load()[1]) for b in reversed(file.blocks))
    rows: list[Row] = []
    cells = []
    for start, piece in pieces:
        kept = np.setdiff1d(start + np.arange(piece.height), file.left_out["row"], True)
        kept = (kept[::-1] if at_foot else kept)[: wanted - len(rows)]
        cells.append(piece[kept - start])
        text = as_text(cells[-1]).fill_null("").to_list()
        rows += [row_of(number, text[at :: len(kept)]) for at, number in enumerate(kept.tolist())]
        if len(rows) == wanted:
            break
    return rows[::-1], cells


def _marks(rows: Iterable[Row], reason: str) -> pl.DataFrame:
    return pl.DataFrame([(r.number, reason, clipped(r.text)) for r in rows], MARKS, orient="row")


def _without_totals(file: File, columns: Sequence[Column]) -> File:
    numeric = {str(at): column for at, column in enumerate(columns) if column.kind == "number"}
    if file.layout.stored is not None or not numeric or not file.row_count:
        return file
    keys, blocks, gone = list(numeric), file.blocks, np.zeros((0, len(numeric)))

    @cache
    def add_up() -> tuple[Floats, Floats]:
        sums, counts = -np.nansum(gone, axis=0), -np.isfinite(gone).sum(axis=0)
        for found in blocks:
            if found.typed is None:
                values = found.job.part({}, [c.name for c in numeric.values()]).to_numpy()
            else:
                values = found.typed[keys].to_numpy()
            sums, counts = sums + np.nansum(values, axis=0), counts + np.isfinite(values).sum(0)
        return sums, counts

    for at_foot in (True, False):
        rows, pieces = _edge(file, at_foot)
        typed = [convert(cells[keys], list(numeric.values())).to_numpy() for cells in pieces]
        edge = Edge(rows, np.vstack(typed)[::-1], add_up)
        if totals := edge.totals():
            file = file.without(_marks((rows[at] for at in totals), SUMMARY))
            gone = edge.numbers[totals]
            add_up.cache_clear()
    return file
