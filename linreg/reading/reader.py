"""The ways in: a whole table, or a stream of parts."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from linreg.base.errors import InputError
from linreg.base.threads import claim_polars
from linreg.reading import content
from linreg.reading.content import Origin
from linreg.reading.convert import Merges, row_index, to_pandas
from linreg.reading.examining import MOST_LABELS
from linreg.reading.frames import read_frame
from linreg.reading.meaning import given_for
from linreg.reading.notes import report
from linreg.reading.opening import bytes_in_memory, can_stream, open_grids, origins_of
from linreg.reading.options import ReadOptions
from linreg.reading.study import Study, study
from linreg.reading.table import Column, Report, Scan, Source, Table

type Readable = str | Path | bytes | pd.DataFrame
Progress = Callable[[float], None]

PART_BYTES = 2**23
_TABLE_PART_BYTES = 2**24
"""A table that stays in memory is read in larger parts, as each has a fixed cost."""
COMFORTABLE_BYTES = 2**28
"""Beyond this size, files are streamed."""


def read(
    source: Readable,
    options: ReadOptions | None = None,
    *,
    name: str = "",
    like: Mapping[str, Column] | None = None,
    progress: Progress | None = None,
) -> Table:
    """Read a whole table. Columns that are in `like` are read with that kind and style."""
    options, like = options or ReadOptions(), like or {}
    if isinstance(source, pd.DataFrame):
        return read_frame(source, options, name, like)
    origins = origins_of(source)
    content.check_size(sum(map(content.size_of, origins)))
    content.check_size(sum(map(bytes_in_memory, origins)), "expands to")
    found, outcome, merges = read_through(origins, options, like, True, _TABLE_PART_BYTES, progress)
    rows = [block.job.kept(block.height) + block.job.first_row for block in found.blocks]
    frame = to_pandas(found.typed(), found.columns, merges, row_index(np.concatenate(rows)))
    return Table(name or _name(source), frame, found.by_name, **vars(outcome))


def open_source(
    source: Readable, options: ReadOptions | None = None, *, progress: Progress | None = None
) -> Source:
    """A Table if it fits comfortably in memory, and otherwise a Scan of the files."""
    name, options = _name(source), options or ReadOptions()
    if isinstance(source, str | PathLike):
        origins = origins_of(source)
        streams = len(origins) > 1 or can_stream(origins[0], options)
        if isinstance(origins[0], bytes):  # A pipe, which cannot be read again.
            source = origins[0]
        elif streams and sum(map(bytes_in_memory, origins)) > COMFORTABLE_BYTES:
            return scan(source, options, PART_BYTES, progress)
    return read(source, options, name=name, progress=progress)


def scan(
    path: str | PathLike[str],
    options: ReadOptions | None = None,
    part_bytes: int = PART_BYTES,
    progress: Progress | None = None,
) -> Scan:
    """Survey a file or a folder once, to be read again in parts of about `part_bytes`."""
    found, outcome, merges = read_through(
        origins_of(path), options or ReadOptions(), {}, False, part_bytes, progress
    )
    rows = sum(file.row_count for file in found.files)
    measures = np.stack([block.measures for block in found.blocks]).T
    gaps, distinct = {}, {}
    for column, evidence, blocks in zip(found.columns, found.evidence, measures, strict=True):
        name, labels, count = column.name, evidence.texts["label"], int(blocks["count"].sum())
        gaps[name] = rows - count
        if column.kind == "category":
            merged = {merges.get(name, {}).get(label, label) for label in labels}
            # Cells that no label accounts for lie in blocks with too many labels to count.
            distinct[name] = MOST_LABELS if labels.total() < count else len(merged)
        elif blocks["low"].min() < blocks["high"].max():
            distinct[name] = 2
    jobs = (block.job for block in found.blocks if block.height > len(block.job.dropped))
    loaders = [partial(job.part, merges) for job in jobs]
    return Scan(_name(path), found.by_name, rows, gaps, distinct, loaders, **vars(outcome))


def _name(source: object) -> str:
    return Path(source).name if isinstance(source, str | Path) else ""


def read_through(
    origins: list[Origin],
    options: ReadOptions,
    like: Mapping[str, Column],
    keep: bool,
    part_bytes: int = PART_BYTES,
    progress: Progress | None = None,
) -> tuple[Study, Report, Merges]:
    claim_polars()
    total, done = sum(map(content.size_of, origins)), 0

    def advance(size: int) -> None:
        nonlocal done
        done += size
        if progress:
            progress(min(done / total, 1.0))

    grids = open_grids(origins, options, like, max(part_bytes, 1))
    first = next(grids)
    layout, settings = first.layout, first.settings
    given = given_for(layout, options, like, settings.get("separator"))
    found = study(chain([first], grids), given, keep, advance)
    if not any(file.row_count for file in found.files):
        raise InputError(
            "The table has no rows of data. "
            "If its only row is not a header, set the header row to 0."
        )
    advance(total)
    outcome, merges = report(found, options.merge_labels)
    if options.encoding is None and settings.get("encoding") == "cp1252":
        note = "The text is read as Windows-1252. If its letters look wrong, set the encoding."
        outcome = replace(outcome, notes=(note, *outcome.notes))
    resolved: dict[str, Any] = dict(settings)
    if "separator" in settings:
        resolved.setdefault("encoding", "utf-8")
    if layout.stored is None:
        resolved["header_row"] = layout.header_row
    for kind, setting in (("number", "decimal"), ("date", "date_order")):
        used = {getattr(column.style, setting) for column in found.columns if column.kind == kind}
        if len(used - {None}) == 1:
            resolved[setting] = (used - {None}).pop()
    return (
        found,
        replace(outcome, options=replace(options, **resolved), sheets=first.sheets),
        merges,
    )
