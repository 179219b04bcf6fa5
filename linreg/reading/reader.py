"""The ways in: a whole table, or a stream of parts."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from linreg.base.errors import InputError
from linreg.base.threads import claim_polars
from linreg.reading import content
from linreg.reading.content import Origin
from linreg.reading.convert import row_index, to_pandas
from linreg.reading.examining import MOST_LABELS
from linreg.reading.frames import read_frame
from linreg.reading.meaning import given_for
from linreg.reading.notes import Report, report
from linreg.reading.opening import bytes_in_memory, can_stream, open_grids, origins_of
from linreg.reading.options import ReadOptions
from linreg.reading.study import Study, study
from linreg.reading.table import Column, Scan, Source, Table

Readable: TypeAlias = str | Path | bytes | pd.DataFrame
Progress = Callable[[float], None]

PART_BYTES = 2**23
_WHOLE_TABLE_BYTES = 2**24
"""A table that stays in memory is read in larger parts, as each has a fixed cost."""
COMFORTABLE_BYTES = 2**28
"""Beyond this size, files are streamed."""


@dataclass(frozen=True)
class Reading:
    found: Study
    told: Report
    options: ReadOptions
    sheets: tuple[str, ...]

    @property
    def columns(self) -> dict[str, Column]:
        return {column.name: column for column in self.found.columns}


def read(
    source: Readable,
    options: ReadOptions | None = None,
    *,
    name: str = "",
    like: Mapping[str, Column] | None = None,
) -> Table:
    """Read a whole table. Columns that are in `like` are read with that kind and style."""
    if isinstance(source, pd.DataFrame):
        return read_frame(source, options or ReadOptions(), name, like or {})
    return _table(origins_of(source), options or ReadOptions(), name or _name(source), like or {})


def open_source(
    source: Readable, options: ReadOptions | None = None, *, progress: Progress | None = None
) -> Source:
    """A Table if it fits comfortably in memory, and otherwise a Scan of the files."""
    if isinstance(source, pd.DataFrame):
        return read(source, options)
    origins, options = origins_of(source), options or ReadOptions()
    streams = all(isinstance(origin, Path) for origin in origins)
    streams = streams and (len(origins) > 1 or can_stream(origins[0], options))
    if streams and sum(map(bytes_in_memory, origins)) > COMFORTABLE_BYTES:
        return _scan(origins, options, _name(source), PART_BYTES, progress)
    return _table(origins, options, _name(source), {}, progress)


def scan(
    path: str | Path,
    options: ReadOptions | None = None,
    part_bytes: int = PART_BYTES,
    progress: Progress | None = None,
) -> Scan:
    """Survey a file or a folder once, to be read again in parts of about `part_bytes`."""
    return _scan(origins_of(path), options or ReadOptions(), _name(path), part_bytes, progress)


def _name(source: object) -> str:
    return Path(source).name if isinstance(source, str | Path) else ""


def read_through(
    origins: list[Origin],
    options: ReadOptions,
    like: Mapping[str, Column],
    keep: bool,
    part_bytes: int = PART_BYTES,
    progress: Progress | None = None,
) -> Reading:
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
    given = given_for(layout.names, options, like, layout.stored or {}, settings.get("separator"))
    found = study(chain([first], grids), replace(given, shown=layout.shown), keep, advance)
    if not any(file.row_count for file in found.files):
        raise InputError(
            "The table has no rows of data. "
            "If its only row is not a header, set the header row to 0."
        )
    advance(total)
    told = report(found, options.merge_labels)
    if options.encoding is None and settings.get("encoding") == "cp1252":
        note = "The text is read as Windows-1252. If its letters look wrong, set the encoding."
        told = replace(told, notes=(note, *told.notes))
    resolved: dict[str, Any] = dict(settings)
    if "separator" in settings:
        resolved.setdefault("encoding", "utf-8")
    if layout.stored is None:
        resolved["header_row"] = layout.header_row
    for kind, setting in (("number", "decimal"), ("date", "date_order")):
        used = {getattr(column.style, setting) for column in found.columns if column.kind == kind}
        if len(used - {None}) == 1:
            resolved[setting] = (used - {None}).pop()
    return Reading(found, told, replace(options, **resolved), first.sheets)


def _table(
    origins: list[Origin],
    options: ReadOptions,
    name: str,
    like: Mapping[str, Column],
    progress: Progress | None = None,
) -> Table:
    content.check_size(sum(map(content.size_of, origins)))
    content.check_size(sum(map(bytes_in_memory, origins)), "expands to")
    reading = read_through(origins, options, like, True, _WHOLE_TABLE_BYTES, progress)
    found, told = reading.found, reading.told
    rows = np.concatenate(
        [each.job.kept(each.height) + each.job.first_row for each in found.blocks]
    )
    frame = to_pandas(found.typed(), found.columns, told.merges, row_index(rows))
    return Table(
        name,
        frame,
        reading.columns,
        told.notes,
        reading.options,
        reading.sheets,
        told.left_out,
        told.labels_merged,
    )


def _label_counts(reading: Reading) -> Iterator[tuple[str, int]]:
    found = reading.found
    rows = sum(file.row_count for file in found.files)
    for column, evidence in zip(found.columns, found.evidence, strict=True):
        if column.kind == "category":
            merges, labels = reading.told.merges.get(column.name, {}), evidence.texts["label"]
            # Cells that no label accounts for lie in blocks with too many labels to count.
            uncounted = labels.total() + evidence.counts["missing"] < rows
            count = len({merges.get(label, label) for label in labels})
            yield column.name, MOST_LABELS if uncounted else count


def _scan(
    origins: list[Origin],
    options: ReadOptions,
    name: str,
    part_bytes: int,
    progress: Progress | None,
) -> Scan:
    reading = read_through(origins, options, {}, False, part_bytes, progress)
    found, told = reading.found, reading.told
    return Scan(
        name,
        reading.columns,
        sum(file.row_count for file in found.files),
        told.notes,
        reading.options,
        told.left_out,
        told.gap_codes,
        told.labels_merged,
        gaps={
            column.name: facts.counts["missing"]
            for column, facts in zip(found.columns, found.evidence, strict=True)
        },
        label_counts=dict(_label_counts(reading)),
        loaders=[
            partial(each.job.part, told.merges)
            for each in found.blocks
            if each.height > len(each.job.dropped)
        ],
    )
