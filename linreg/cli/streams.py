"""Standard output and error that deliver all they are given, or raise an `InputError`.

Left alone, click and rich answer a closed pipe with exit code 1, and an unbuffered Python drops
whatever a short write leaves over.
"""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any, TextIO

from linreg.base.files import writing


@contextmanager
def checked() -> Iterator[None]:
    with (
        Path(os.devnull).open("w") as nowhere,
        # A code page with no minus sign would turn −3 into ?3.
        _text(sys.stdout or nowhere, "standard output", "utf-8") as output,
        _text(sys.stderr or nowhere, "standard error") as errors,
        redirect_stdout(output),
        redirect_stderr(errors),
    ):
        yield


def _text(stream: TextIO, name: str, encoding: str | None = None) -> TextIO:
    stream.flush()
    buffer = io.BufferedWriter(_Raw(getattr(stream.buffer, "raw", stream.buffer), name))
    return io.TextIOWrapper(
        buffer, encoding or stream.encoding, "backslashreplace", line_buffering=True
    )


class _Raw(io.RawIOBase):
    """Passes writes on to `file` until one fails, so that the failure is raised only once."""

    def __init__(self, file: Any, name: str) -> None:
        self._file, self.name, self._failed = file, name, False

    def write(self, data: Any) -> int:
        if self._failed:
            return len(data)
        with writing(self.name):
            try:
                return self._file.write(data)
            except OSError:
                self._failed = True
                raise

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return self._file.isatty()

    def fileno(self) -> int:
        return self._file.fileno()
