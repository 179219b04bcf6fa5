"""The pass over a file's blocks that settles its rows and columns.

Each block is typed as the first rows suggest, while its evidence is gathered. Once all the
evidence is in, only the blocks for which that guess was wrong are read again.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import polars as pl

from linreg.base.errors import InputError
from linreg.base.threads import in_threads
from linreg.base.words import clipped
from linreg.reading.body import Row, row_of
from linreg.reading.clutter import MARKS, sift
from linreg.reading.convert import convert
from linreg.reading.edges import FOOTNOTE, SUMMARY, Edge, footnotes
from linreg.reading.evidence import Evidence, gather, survey
from linreg.reading.examining import Findings, Job, examine
from linreg.reading.grid import Grid, Layout, table_cells
from linreg.reading.meaning import Given, decide
from linreg.reading.table import Column

_EDGE_ROWS = 200
_EDGE_CELLS = 1_000


@dataclass(frozen=True)
class File:
    """One file's blocks, and the rows that are left out."""

    layout: Layout
    blocks: list[Findings]
    head: pl.DataFrame
    """The cells of the first rows."""
    wanted: tuple[int, ...]
    """The rows that the user has asked to keep."""
    left_out: pl.DataFrame = field(default_factory=MARKS.to_frame)

    def without(self, marks: pl.DataFrame) -> File:
        more = marks.filter(~pl.col("row").is_in(self.wanted))
        if not more.height:
            return self
        every = pl.concat([self.left_out, more]).unique("row", keep="first")
        return replace(self, left_out=every.sort("row"))

    @property
    def last_row(self) -> int:
        return self.blocks[-1].job.first_row + self.blocks[-1].height - 1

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

    @property
    def by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    def typed(self) -> list[pl.DataFrame]:
        """The blocks of a study that kept their rows."""
        return [found.typed for found in self.blocks if found.typed is not None]


def study(
    grids: Iterable[Grid], given: Given, keep: bool, advance: Callable[[int], None] | None = None
) -> Study:
    """Read the files through. `keep` holds the typed rows; `advance` is told of bytes done."""
    files, rows_before = [], 0
    for grid in grids:
        files.append(_first_pass(grid, given, keep, rows_before, advance))
        rows_before = files[-1].last_row
    beyond = [row for row in given.options.keep_rows if row > rows_before]
    if beyond and grid.layout.stored is None:
        raise InputError(f"The table has no row {beyond[0]} to keep.")
    result = _settled(files, given, keep)
    files = [_without_totals(file, result.columns) for file in result.files]
    changed = any(new is not old for new, old in zip(files, result.files, strict=True))
    return _settled(files, given, keep) if changed else result


def _first_pass(
    grid: Grid, given: Given, keep: bool, rows_before: int, advance: Callable[[int], None] | None
) -> File:
    layout, first_row = grid.layout, rows_before + grid.layout.first_row
    sample = table_cells(grid.sample, layout.positions)
    evidence = gather([survey(sample, given.categories)], sample.width, given.categories)
    guess, _ = decide(evidence, given)
    text = range(sample.width) if layout.stored is None else ()
    bare = frozenset(at for at in text if _is_bare(evidence[at], guess[at].style.decimal))
    proven = (at for at in bare if evidence[at].counts[f"only {guess[at].style.decimal}"])
    template = partial(Job, layout=layout, columns=guess, bare=bare, proven=frozenset(proven))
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
    file = File(layout, blocks, grid.sample, given.options.keep_rows)
    if layout.stored is not None:
        return file
    above = [(rows_before + entry.row, entry.reason, entry.text) for entry in layout.left_out]
    file = file.without(pl.DataFrame(above, MARKS, orient="row"))
    titles = [entry.text for entry in layout.left_out if entry.row < layout.header_row]
    clutter = sift(pl.concat(marks), height, titles)
    file = file.without(clutter.with_columns(pl.col("row") + first_row))
    notes = footnotes(_edge(file, at_foot=True)[0], layout.values) if len(guess) > 1 else []
    return file.without(_marks(notes, FOOTNOTE))


def _is_bare(found: Evidence, decimal: str) -> bool:
    """Whether a column's cells are all plain numbers, with no mark but `decimal`."""
    other = "," if decimal == "." else "."
    return not any(
        found.counts[fact] for fact in ("formatted", f"only {other}", f"doubtful {other}")
    )


def _settled(files: list[File], given: Given, keep: bool) -> Study:
    """Read blocks again until each has been read with the final rows and columns."""
    columns: tuple[Column, ...] | None = None
    # New rows change the evidence, and so may the text behind numbers that were parsed early.
    for _ in range(4):
        files = [_refreshed(file, columns, keep) for file in files]
        facts = (found.facts for file in files for found in file.blocks)
        evidence = gather(facts, len(given.names), given.categories)
        decided, notes = decide(evidence, given)
        if all(found.job.columns == decided for file in files for found in file.blocks):
            break
        columns = decided
    return Study(files, files[0].blocks[0].job.columns, evidence, notes)


def _refreshed(file: File, columns: tuple[Column, ...] | None, keep: bool) -> File:
    stale, left_out = {}, file.left_out["row"].to_numpy()
    for at, found in enumerate(file.blocks):
        first = found.job.first_row
        start, end = np.searchsorted(left_out, [first, first + found.height])
        dropped = left_out[start:end] - first
        job = replace(found.job, columns=columns or found.job.columns, dropped=dropped)
        if job.columns != found.job.columns or not np.array_equal(job.dropped, found.job.dropped):
            stale[at] = job
    fresh = dict(zip(stale, in_threads(partial(examine, keep=keep), stale.values()), strict=True))
    return replace(file, blocks=[fresh.get(at, found) for at, found in enumerate(file.blocks)])


def _edge(file: File, at_foot: bool) -> tuple[list[Row], pl.DataFrame]:
    """The rows at one end that are still in the table, the outermost last, and their cells."""
    wanted = max(16, min(_EDGE_ROWS, _EDGE_CELLS // len(file.layout.names)))
    head = [(file.blocks[0].job.first_row, file.head.head(2 * wanted))]
    foot = ((found.job.first_row, found.job.block.load()) for found in reversed(file.blocks))
    numbers, pieces = list[int](), []
    for start, piece in foot if at_foot else head:
        kept = np.setdiff1d(start + np.arange(piece.height), file.left_out["row"], True)
        kept = (kept[::-1] if at_foot else kept)[: wanted - len(numbers)]
        numbers += kept.tolist()
        pieces.append(table_cells(piece[kept - start], file.layout.positions))
        if len(numbers) == wanted:
            break
    cells = pl.concat(pieces).reverse()
    return list(map(row_of, reversed(numbers), cells.fill_null("").rows(), strict=True)), cells


def _marks(rows: Iterable[Row], reason: str) -> pl.DataFrame:
    return pl.DataFrame([(r.number, reason, clipped(r.text)) for r in rows], MARKS, orient="row")


@np.errstate(all="ignore")
def _without_totals(file: File, columns: Sequence[Column]) -> File:
    numeric = {str(at): column for at, column in enumerate(columns) if column.kind == "number"}
    if file.layout.stored is not None or not numeric or not file.row_count:
        return file
    keys = list(numeric)
    measures = np.stack([found.measures for found in file.blocks])[:, list(map(int, keys))]
    sums, counts = measures["sum"].sum(axis=0), measures["count"].sum(axis=0)
    for at_foot in (True, False):
        rows, cells = _edge(file, at_foot)
        edge = Edge(rows, convert(cells[keys], list(numeric.values())).to_numpy(), sums, counts)
        if totals := edge.totals():
            file = file.without(_marks((rows[at] for at in totals), SUMMARY))
            sums, counts = edge.inner(totals[0])
    return file
