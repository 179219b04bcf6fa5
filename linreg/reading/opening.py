"""From a path or bytes to the grids of cells in it."""

import os
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from linreg.base.errors import InputError
from linreg.base.files import tables_in
from linreg.base.words import quoted
from linreg.reading import content
from linreg.reading.content import Origin
from linreg.reading.delimited import is_seekable_text, open_delimited
from linreg.reading.grid import Grid
from linreg.reading.names import pair_names
from linreg.reading.options import ReadOptions
from linreg.reading.sheets import open_workbook
from linreg.reading.stored import open_parquet, parquet_bytes


def origins_of(source: object) -> list[Origin]:
    """The bytes, the file, or the files of a folder in the order of their names."""
    if isinstance(source, bytes | bytearray | memoryview):
        return [bytes(source)]
    if not isinstance(source, str | os.PathLike):
        kind = f"{type(source).__module__.split('.')[0]}.{type(source).__name__}"
        raise InputError(
            f"Give a path, bytes or a pandas DataFrame, not {kind.removeprefix('builtins.')}."
        )
    try:
        path = Path(source).expanduser().absolute()
        if path.is_dir():
            tables: list[Origin] = [*tables_in(path)]
            if not tables:
                raise FileNotFoundError
            return tables
        if path.is_file():
            return [path]
        # A pipe can be read only once, and only forwards.
        with path.open("rb") as pipe:
            return [pipe.read(content.MAX_BYTES + 1)]
    except FileNotFoundError:
        what = "CSV or Parquet file in" if path.is_dir() else "file"
        raise InputError(f"There is no {what} “{source}”. Check the name and the folder.") from None
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"Cannot open “{source}”: {error}.") from None


def bytes_in_memory(origin: Origin) -> int:
    return (
        parquet_bytes(origin) if content.format_of(origin) == "parquet" else content.size_of(origin)
    )


def can_stream(origin: Origin, options: ReadOptions) -> bool:
    form = content.format_of(origin)
    return form == "parquet" or (form == "text" and is_seekable_text(origin, options.encoding))


def open_grids(
    origins: list[Origin], options: ReadOptions, known: Collection[str], part_bytes: int
) -> Iterator[Grid]:
    """Each file's grid, with its columns in the order of the first file's."""
    names: tuple[str, ...] = ()
    held = 0
    for origin in origins:
        try:
            unpacked = content.gunzip(origin) if content.format_of(origin) == "gzip" else origin
            if isinstance(unpacked, bytes) or not can_stream(origin, options):
                held += bytes_in_memory(unpacked)
                content.check_size(held, "expands to")
            grid = _open(unpacked, options, known, part_bytes)
            options = replace(options, keep_rows=())  # Above its table, only the first file's.
            names = names or grid.layout.names
            grid = _in_order(grid, names)
        except InputError as error:
            if len(origins) == 1 or isinstance(origin, bytes):
                raise
            raise InputError(f"In “{origin.name}”: {error}") from None
        yield grid


def _open(origin: Origin, options: ReadOptions, known: Collection[str], part_bytes: int) -> Grid:
    form = content.format_of(origin)
    if form == "workbook":
        return open_workbook(content.bytes_of(origin), options, known)
    if options.sheet is not None:
        raise InputError(f"There is no sheet “{options.sheet}”: the file is not a workbook.")
    if form == "parquet":
        return open_parquet(origin)
    return open_delimited(origin, options, known, part_bytes)


def _in_order(grid: Grid, names: tuple[str, ...]) -> Grid:
    layout = grid.layout
    pairs = pair_names(names, layout.names)
    if not len(pairs) == len(names) == len(layout.names):
        odd = [name for name in layout.names if name not in pairs]
        odd += [name for name in names if name not in pairs.values()]
        raise InputError(f"The columns differ from those of the first file: see {quoted(odd)}.")
    place = {pairs[name]: at for at, name in enumerate(layout.names)}
    order, values = [place[name] for name in names], set(layout.values)
    ordered = replace(
        layout,
        names=names,
        positions=tuple(layout.positions[at] for at in order),
        headers=tuple(tuple(row[at] for at in order) for row in layout.headers),
        values=tuple(new for new, old in enumerate(order) if old in values),
    )
    return replace(grid, layout=ordered)
