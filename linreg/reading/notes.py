"""What a study found, in a few plain sentences."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

import numpy as np
import polars as pl

from linreg.base import words
from linreg.base.words import clipped, quoted
from linreg.reading.clutter import EMPTY
from linreg.reading.convert import Merges
from linreg.reading.examining import MOST_LABELS
from linreg.reading.gap_codes import suspects
from linreg.reading.names import label_key, tidy
from linreg.reading.spellings import TOTAL
from linreg.reading.study import Study
from linreg.reading.table import LeftOut, Report

_MOST_LISTED_ROWS = 100_000
_MOST_NOTES_OF_A_KIND = 3
_DATE_NAME = re.compile(r"(?i)(?:\b|_)(?:date|day|datum|fecha|data|dt|month|monat|period)(?:\b|_)")
_DATE_RANGES = ((20_000, 60_000), (190_000, 210_000), (19e6, 21e6))


def report(
    found: Study, merge_labels: bool, row_names: Sequence[object] | None = None
) -> tuple[Report, Merges]:
    """`row_names` stand in for the row numbers of a DataFrame that has its own."""
    rows = pl.concat(file.left_out for file in found.files)
    listed = rows.sort(pl.col("reason") == EMPTY, "row").head(_MOST_LISTED_ROWS).sort("row")
    left_out = tuple(LeftOut(*row) for row in listed.iter_rows())
    merges, merged, label_notes = _labels(found, merge_labels)
    codes, number_notes = _ranges(found)
    notes = [
        *(note for file in found.files for note in file.layout.notes),
        *_row_notes(rows),
        *_beside_notes(found),
        *found.notes,
        *_stray_notes(found, row_names),
        *number_notes,
        *label_notes,
    ]
    once = tuple(dict.fromkeys(notes))
    outcome = Report(notes=once, left_out=left_out, labels_merged=merged, suspected_gap_codes=codes)
    return outcome, merges


def _row_notes(left_out: pl.DataFrame) -> Iterator[str]:
    for group in left_out.filter(pl.col("reason") != EMPTY).partition_by("reason"):
        first, last, count = group["row"][0], group["row"][-1], group.height
        if count > 2 and last - first == count - 1:
            place = f"rows {first} to {last}"
        else:
            place = words.rows(group["row"].head(5).to_list(), total=count)
        example = next((f" (“{tidy(text)}”)" for text in group["text"] if text), "")
        yield f"Left out {place}: {group['reason'][0]}{example}."


def _beside_notes(found: Study) -> list[str]:
    return [
        f"Left out cells beside the table, such as “{clipped(block.beside[1])}” "
        f"in row {block.job.first_row + block.beside[0]}."
        for block in found.blocks
        if block.beside
    ][:1]


def _few(notes: Mapping[str, str], rest: str) -> list[str]:
    """The notes about the first few columns, and one more that names the others."""
    others = list(notes)[_MOST_NOTES_OF_A_KIND:]
    shown = list(islice(notes.values(), _MOST_NOTES_OF_A_KIND))
    return [*shown, f"{rest} {quoted(others)}."] if others else shown


def _stray_notes(found: Study, row_names: Sequence[object] | None) -> list[str]:
    examples = defaultdict(list)
    for block in found.blocks:
        for column, row, text in block.strays.sort("row").iter_rows():
            number = block.job.first_row + row
            place = number if row_names is None else row_names[number]
            examples[column].append(f"“{clipped(tidy(text), 30)}” in row {place}")
    notes = {}
    for at in sorted(examples):
        column, count = found.columns[at], found.evidence[at].counts["stray"]
        cells = ", ".join(examples[at][:3]) + (", …" if count > 3 else ".")
        what = f"{count:,} cells are no {column.kind}s and count as gaps"
        what = what if count > 1 else f"one cell is no {column.kind} and counts as a gap"
        notes[column.name] = f"In {quoted([column.name])}, {what}: {cells}"
    return _few(notes, "Cells that could not be read also count as gaps in")


def _ranges(found: Study) -> tuple[dict[str, tuple[float, ...]], list[str]]:
    measures = np.stack([block.measures for block in found.blocks])
    lows, highs = measures["low"].min(axis=0).tolist(), measures["high"].max(axis=0).tolist()
    codes, holders, counts, dates = {}, defaultdict(list), defaultdict[float, int](int), []
    for column, evidence, low, high in zip(found.columns, found.evidence, lows, highs, strict=True):
        seen = {float(code): count for code, count in evidence.texts["code"].items()}
        if suspected := suspects(low, high, seen):
            codes[column.name] = tuple(suspected)
            for code, count in suspected.items():
                holders[code].append(column.name)
                counts[code] += count
        like_dates = any(first < low <= high < last for first, last in _DATE_RANGES)
        if like_dates and _DATE_NAME.search(column.name):
            dates.append(column.name)
    notes = [
        f"The value {code:g} stands apart in {words.count(counts[code], 'cell')} of "
        f"{quoted(names)}, and may mark a gap. It is kept as a number unless you set it as a gap "
        "code."
        for code, names in islice(holders.items(), _MOST_NOTES_OF_A_KIND)
    ]
    if dates:
        notes.append(
            f"The numbers in {quoted(dates)} may be dates, as a spreadsheet's day counts, 202401 "
            "or 20240131. Set the kind to date to read them so."
        )
    return codes, notes


def _labels(found: Study, merge: bool) -> tuple[Merges, bool, list[str]]:
    merges, merged, near, totals = {}, {}, {}, {}
    for column, evidence in zip(found.columns, found.evidence, strict=True):
        counts = evidence.texts["label"]
        if not 0 < len(counts) <= MOST_LABELS:
            continue
        groups = defaultdict(list)
        for label in sorted(counts, key=lambda label: (-counts[label], label)):
            groups[label_key(label)].append(label)
        where = f"In {quoted([column.name])}"
        changes = {
            label: usual
            for group in groups.values()
            for label in group
            if label != (usual := tidy(group[0]) or group[0])
        }
        several = [group for group in groups.values() if len(group) > 1]
        if merge and changes:
            merges[column.name] = changes
        if merge and several:
            merged[column.name] = (
                f"{where}, labels that differ only by case, spacing or Unicode form are one label, "
                f"such as {quoted(several[0])}. Choose to keep labels to undo this."
            )
        if stopped := [key for key in groups if key.endswith(".") and key[:-1] in groups]:
            pair = [groups[stopped[0][:-1]][0], groups[stopped[0]][0]]
            near[column.name] = f"{where}, {quoted(pair)} are different labels."
        if named := [group[0] for key, group in groups.items() if re.search(rf"{TOTAL}\W*$", key)]:
            totals[column.name] = (
                f"{where}, rows labelled {quoted(named)} are kept, as they stand among the others "
                "or do not add up. Leave them out if they are totals."
            )
    notes = [
        *_few(merged, "Labels are also merged in"),
        *_few(near, "Labels also differ only by a full stop in"),
        *_few(totals, "Rows labelled as totals are also kept in"),
    ]
    return merges, bool(merged), notes
