"""The pass over a file's blocks that settles its rows and columns.

Each block is typed as the first rows suggest, while its evidence is gathered. Once all the
evidence is in, only the blocks for which that guess was wrong are read again.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from linreg.reading.blocks import Findings, Job, examine
from linreg.reading.body import Row, row_of
from linreg.reading.convert import convert
from linreg.reading.evidence import Evidence, gather, survey
from linreg.reading.foot import FOOTNOTE, SUMMARY, Floats, Foot, count_footnotes, find_totals
from linreg.reading.grid import Grid, Layout, as_text, stacked, table_cells
from linreg.reading.meaning import Given, decide
from linreg.reading.names import clipped, listed
from linreg.reading.rows import MARKS, sift
from linreg.reading.table import Column

_THREADS = 4
_FOOT_ROWS = 200
_FOOT_CELLS = 1_000


@dataclass(frozen=True)
class File:
    """One file's blocks, and the rows of its body that are left out, counted from 0."""

    layout: Layout
    blocks: list[Findings]
    left_out: pl.DataFrame
    notes: tuple[str, ...] = ()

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
    result = _settled(files, given, keep)
    files = [_without_totals(file, result.columns) for file in result.files]
    changed = any(new is not old for new, old in zip(files, result.files, strict=True))
    return _settled(files, given, keep) if changed else result


def _in_parallel(work: Callable[[Job], Findings], jobs: Iterable[Job]) -> Iterator[Findings]:
    """Results in order, with only a few blocks in memory at once."""
    with ThreadPoolExecutor(_THREADS) as pool:
        waiting: deque[Future[Findings]] = deque()
        for job in jobs:
            waiting.append(pool.submit(work, job))
            if len(waiting) > _THREADS:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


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
    for found in _in_parallel(
        partial(examine, keep=keep, first_time=True), map(template, grid.blocks)
    ):
        marks.append(found.marks.with_columns(pl.col("row") + height))
        job = replace(found.job, first_row=first_row + height)
        blocks.append(replace(found, job=job, marks=MARKS.to_frame()))
        height += found.height
        if advance:
            advance(job.block.size)
    file = File(grid.layout, blocks, sift(pl.concat(marks), height))
    if grid.layout.stored is not None:
        return file
    rows, _ = _last_rows(file)
    count = count_footnotes(rows, grid.layout.values, len(guess))
    return _leaving_out(file, rows[len(rows) - count :], FOOTNOTE)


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
    fresh = dict(zip(stale, _in_parallel(partial(examine, keep=keep), stale.values()), strict=True))
    return replace(file, blocks=[fresh.get(at, found) for at, found in enumerate(file.blocks)])


def _last_rows(file: File) -> tuple[list[Row], list[pl.DataFrame]]:
    """The last rows that are still in the table, as text and as they were loaded."""
    wanted = max(14, min(_FOOT_ROWS, _FOOT_CELLS // len(file.layout.names)))
    rows: list[Row] = []
    pieces: list[pl.DataFrame] = []
    for found in reversed(file.blocks):
        kept = np.delete(np.arange(found.height), _dropped(file, found))[len(rows) - wanted :]
        if len(kept):
            cells = found.job.load()[1][kept]
            pieces.insert(0, cells)
            numbers = kept + found.job.first_row - file.blocks[0].job.first_row
            text = as_text(cells).fill_null("").to_list()
            rows[:0] = [row_of(n, text[at :: len(kept)]) for at, n in enumerate(numbers.tolist())]
        if len(rows) == wanted:
            break
    return rows, pieces


def _leaving_out(file: File, rows: list[Row], reason: str) -> File:
    if not rows:
        return file
    more = pl.DataFrame(
        [(row.number, reason, clipped(row.text)) for row in rows], MARKS, orient="row"
    )
    return replace(file, left_out=pl.concat([file.left_out, more]).sort("row"))


def _without_totals(file: File, columns: Sequence[Column]) -> File:
    keys = [str(at) for at, column in enumerate(columns) if column.kind == "number"]
    if file.layout.stored is not None or not keys or not file.row_count:
        return file
    numeric = [columns[int(key)] for key in keys]
    rows, pieces = _last_rows(file)
    numbers = np.vstack([convert(cells[keys], numeric).to_numpy() for cells in pieces])

    def add_up() -> tuple[Floats, Floats]:
        sums, counts = np.zeros(len(keys)), np.zeros(len(keys))
        for found in file.blocks:
            if found.typed is None:
                values = found.job.part({}, [column.name for column in numeric]).to_numpy()
            else:
                values = found.typed[keys].to_numpy()
            sums, counts = sums + np.nansum(values, axis=0), counts + np.isfinite(values).sum(0)
        return sums, counts

    totals, doubtful = find_totals(Foot(rows, numbers, file.row_count, add_up))
    if doubtful:
        place = listed([number + file.blocks[0].job.first_row for number in doubtful])
        note = f"Row {place} equals the sum of the rows above, but has no label and is kept."
        return replace(file, notes=(f"{note} Delete it if it is a total.",))
    return _leaving_out(file, [row for row in rows if row.number in totals], SUMMARY)
