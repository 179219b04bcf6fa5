"""Writing a file so that it is either complete or untouched."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import copymode
from typing import BinaryIO

from linreg.errors import InputError


@contextmanager
def replacing(path: str | Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once the block ends without an error."""
    final = Path(path).expanduser()
    try:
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
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
