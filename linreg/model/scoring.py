"""Scoring a whole file: every row comes back, in order, with its own columns as they were."""

import codecs
import math
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from linreg.base import words
from linreg.base.errors import InputError
from linreg.base.threads import in_threads
from linreg.base.values import Array
from linreg.model.model import Model
from linreg.model.prediction import columns_like, outside, score
from linreg.reading import ReadOptions, match_name, read_for_scoring
from linreg.reading.options import SPACES

FORMULA = r"^[\s]*[=+\-@]|^[\t\r]"
HARMLESS = r"^\s*([+\-][\s\p{Sc}]*[\d.,' \x{a0}\x{202f}]+([eE][+\-]?\d+)?[\s%\p{Sc}]*|-+\s*)$"
"""A signed number, or a dash that stands for a gap."""
_SAMPLE_CELLS = 20_000


class Scored(NamedTuple):
    rows: int
    failed: int
    notes: tuple[str, ...]
    """What had to be assumed in reading the model's columns."""
    separator: str = ","
    decimal: str = "."
    record: str = ""
    """How the predictions did, if the file holds actual values."""


def score_file(
    model: Model,
    source: str | Path | bytes,
    out: BinaryIO,
    options: ReadOptions | None = None,
    *,
    level: float = 0.95,
    only_blank: bool = False,
    byte_order_mark: bool = False,
    progress: Callable[[int], None] | None = None,
) -> Scored:
    """Write the rows as CSV with predictions added, in the file's own separator and decimal mark.

    With `only_blank`, rows that have a target come back without a prediction.
    Excel needs the `byte_order_mark` to take the text as UTF-8.
    """
    rows = failed = 0
    tally = np.zeros(3)
    assumed: tuple[str, ...] = ()
    separator, decimal = ",", "."
    if byte_order_mark:
        out.write(codecs.BOM_UTF8)
    for new in read_for_scoring(source, options, columns_like(model.design)):
        typed, original, assumed = new.typed, new.written(), new.notes
        if not rows:
            separator, decimal = _convention(typed, original, new.options.separator)
        scored = score(model, new, level)
        actual = _actual(model, typed)
        wanted = np.isnan(actual) if only_blank else np.ones(len(typed), dtype=bool)
        tally += _tally(scored, np.where(wanted & ~typed.index.isin(new.doubts), actual, np.nan))
        notes = np.array(outside(model, typed, scored), dtype=object)
        notes[typed.index.get_indexer(list(new.doubts))] = list(new.doubts.values())
        notes = np.where(scored["prediction"].isna(), scored["problem"], notes)
        notes[~wanted] = "has a target"
        numbers = ["prediction", *["exact"] * (model.status == "stopped"), "lower", "upper"]
        added = [pa.array(scored[name].where(wanted), from_pandas=True) for name in numbers]
        if decimal == ",":
            added = [pc.replace_substring(cells.cast(pa.string()), ".", ",") for cells in added]
        texts = [pa.array(original[name], pa.large_string(), from_pandas=True) for name in original]
        names = [*original, *(words.unused(name, original) for name in [*numbers, "note"])]
        columns = [*in_threads(as_text, texts), *added, as_text(pa.array(notes, pa.string()))]
        table = pa.table(columns, names=as_text(pa.array(names)).to_pylist())
        csv.write_csv(table, out, csv.WriteOptions(include_header=not rows, delimiter=separator))
        rows += len(typed)
        failed += int((scored["prediction"].isna() & wanted).sum())
        if progress:
            progress(rows)
    return Scored(
        rows, failed, (*assumed, *model.unsaid), separator, decimal, _record(model, level, *tally)
    )


def _convention(
    typed: pd.DataFrame, written: pd.DataFrame, separator: str | None
) -> tuple[str, str]:
    """The separator and decimal mark to write with. Where the file lacks one, the other decides.

    The cells decide the mark, as a column of whole numbers is read with the training file's.
    """
    numbers = typed.select_dtypes("float")
    numbers = numbers.head(1 + _SAMPLE_CELLS // max(numbers.shape[1], 1))
    cells = written[numbers.columns].head(len(numbers)).to_numpy().flat
    marks = Counter[str]()
    for cell, value in zip(cells, numbers.to_numpy().flat, strict=True):
        last = re.search(r"([.,])(\d+)[^.,]*$", cell)
        if last and np.isfinite(value) and (value % 1 or len(last[2]) != 3):  # Not 1,200.
            marks[last[1]] += 1
    decimal = max(",." if separator == ";" else ".,", key=marks.__getitem__)
    if separator in (None, SPACES):
        return ";" if decimal == "," else ",", decimal
    return separator, decimal


def as_text(cells: pa.Array) -> pa.Array:
    """Put an apostrophe before what a spreadsheet would run as a formula. Numbers stay numbers."""
    cells = pc.if_else(pc.equal(cells, ""), None, cells)
    with suppress(pa.ArrowInvalid):  # Parsing plain numbers is far quicker than matching them.
        if pc.all(pc.is_finite(cells.cast(pa.float64()))).as_py():
            return cells
    risky = pc.match_substring_regex(cells, FORMULA)
    if pc.any(risky).as_py():
        risky = pc.and_not(risky, pc.match_substring_regex(cells, HARMLESS))
        cells = pc.if_else(risky, pc.utf8_replace_slice(cells, 0, 0, "'"), cells)
    return cells


def _actual(model: Model, typed: pd.DataFrame) -> Array:
    try:
        return typed[match_name(model.target, typed.columns)].to_numpy(float)
    except InputError:
        return np.full(len(typed), np.nan)


def _tally(scored: pd.DataFrame, actual: Array) -> tuple[int, float, int]:
    """Rows with both values, their squared misses, and how many fell inside their range."""
    missed = np.clip(actual - scored["prediction"].to_numpy(), -1e150, 1e150)
    inside = (scored["lower"].to_numpy() <= actual) & (actual <= scored["upper"].to_numpy())
    return int(np.count_nonzero(~np.isnan(missed))), np.nansum(missed**2), inside.sum()


def _record(model: Model, level: float, rows: float, squares: float, inside: float) -> str:
    if not rows:
        return ""
    miss = model.design.target.show(math.sqrt(squares / rows), 3)
    known = f"{words.count(int(rows), 'row')} with an actual “{model.target}”"
    text = f"On the {known}, the typical miss is {miss}"
    return (
        f"{text}, and the {level:.0%} range holds {inside / rows:.0%}."
        if model.errors
        else f"{text}."
    )
