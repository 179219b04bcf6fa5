"""The ways in: plain delimited text and DataFrames."""

import io
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from linreg.errors import InputError
from linreg.reading.names import match_name, unique_names
from linreg.reading.options import Kind, ReadOptions
from linreg.reading.table import Column, Source, Table

Readable = str | Path | bytes | pd.DataFrame


def read(
    source: Readable,
    options: ReadOptions | None = None,
    *,
    name: str = "",
    like: Mapping[str, Column] | None = None,
) -> Table:
    options = options or ReadOptions()
    if isinstance(source, str | Path):
        name = name or Path(source).name
        try:
            source = Path(source).read_bytes()
        except OSError as error:
            raise InputError(f"Cannot open '{source}': {error.strerror}.") from None
    frame = _parse(source) if isinstance(source, bytes) else source
    frame = frame.set_axis(unique_names([str(label) for label in frame.columns]), axis=1)
    kinds = {match_name(key, frame.columns): kind for key, kind in options.kinds.items()}
    columns = {}
    for key, dtype in frame.dtypes.items():
        kind: Kind = (
            "number" if dtype.kind in "fiub" else "date" if dtype.kind == "M" else "category"
        )
        if kind == "category" and frame[key].astype(str).str.match(r"\d{4}-\d\d-\d\d").all():
            kind, frame[key] = "date", pd.to_datetime(frame[key])
        kind = kinds.get(key, kind)
        if kind == "category":
            frame[key] = frame[key].astype("str").astype("category")
        elif kind == "number" and dtype != np.float64:
            frame[key] = frame[key].astype(float)
        columns[key] = Column(key, kind)
    return Table(name, frame, columns, options=options)


def _parse(data: bytes) -> pd.DataFrame:
    first = data[:100_000].split(b"\n")[0].decode()
    separator = next((sign for sign in "\t;,|" if sign in first), r"\s+")
    bare = not any(letter.isalpha() and letter not in "eE" for letter in first)
    frame = pd.read_csv(
        io.BytesIO(data), sep=separator, header=None if bare else 0, float_precision="round_trip"
    )
    frame.index += 1 if bare else 2
    return frame.set_axis([""] * frame.shape[1], axis=1) if bare else frame


def open_source(
    source: Readable,
    options: ReadOptions | None = None,
    *,
    progress: Callable[[float], None] | None = None,
) -> Source:
    return read(source, options)


def scan(
    path: str | Path, options: ReadOptions | None = None, part_bytes: int = 0, progress: Any = None
) -> Source:
    return read(path, options)


def read_for_scoring(
    source: Readable, options: ReadOptions | None, like: Mapping[str, Column]
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    frame = read(source, options, like=like).frame
    yield frame, frame.astype("str")


def default_target(source: Source) -> str:
    numeric = [name for name, column in source.columns.items() if column.kind == "number"]
    if not numeric:
        raise InputError("The table has no column of numbers to predict.")
    return numeric[-1]


def default_inputs(source: Source, target: str) -> tuple[list[str], dict[str, str]]:
    return [name for name in source.columns if name != target], {}


def describe(table: Table) -> pd.DataFrame:
    rows = [
        (name, column.kind, int(table.frame[name].isna().sum()), "", [0])
        for name, column in table.columns.items()
    ]
    return pd.DataFrame(rows, columns=["column", "kind", "gaps", "range", "histogram"])


def to_frame(table: Table) -> pd.DataFrame:
    return table.frame.reset_index(drop=True)
