"""Which files a folder offers, and writing one whole or not at all, never over one in use."""

import re
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from os import PathLike
from pathlib import Path
from shutil import copymode
from typing import BinaryIO

from linreg.base.errors import InputError

_TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".psv", ".parquet", ".pq", ".gz"}
_TEXT_SUFFIXES = {".txt", ".dat", ".data", ""}


def tables_in(folder: Path) -> list[Path]:
    """The files that make up a folder's table, in the order of their names."""
    files = [
        path
        for path in folder.rglob("*")
        if path.is_file()
        and path.stat().st_size
        and not any(part.startswith((".", "_")) for part in path.relative_to(folder).parts)
    ]
    tables = [path for path in files if path.suffix.lower() in _TABLE_SUFFIXES]
    tables = tables or [path for path in files if path.suffix.lower() in _TEXT_SUFFIXES]
    return sorted(tables, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), str(path)))


@contextmanager
def writing(what: str | Path, advice: str = "") -> Iterator[None]:
    """Turn a full disk, a closed pipe or a missing folder into a message."""
    try:
        yield
    except OSError as error:
        message = f"Cannot write {what}: {error.strerror or error}. {advice}"
        raise InputError(message.rstrip()) from error


@contextmanager
def replacing(path: str | Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once the block ends without an error."""
    final = Path(path).expanduser()
    with writing(path):
        if final.exists() and not final.is_file():  # A pipe or a device cannot be replaced.
            with final.open("wb") as file:
                yield file
            return
        final = final.resolve()
        draft = final.with_name(f".{final.name[:100]}.{secrets.token_hex(4)}.part")
        try:
            with draft.open("xb") as file:
                if final.exists():
                    copymode(final, draft)
                yield file
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)


def refuse_overwriting(sources: Iterable[object], outputs: Iterable[str | Path | None]) -> None:
    """No output may be a source, a table in a source folder, or another output."""
    taken = [Path(s).expanduser().resolve() for s in sources if isinstance(s, str | Path)]
    for output in filter(None, outputs):
        if not isinstance(output, str | PathLike):
            raise InputError(f"Name a file to write, not {output!r}.")
        path = Path(output).expanduser().resolve()
        tables = (table for other in taken if other.is_dir() for table in tables_in(other))
        if path in taken or any(
            path.is_file() and other.exists() and path.samefile(other)
            for other in chain(taken, tables)
        ):
            raise InputError(
                f"Writing {output} would overwrite a file in use. Choose another name."
            )
        taken.append(path)
