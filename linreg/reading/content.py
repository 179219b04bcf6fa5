"""What a file holds, going by its bytes, and the limits on its size."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Literal

lazy from charset_normalizer import from_bytes

from linreg.base.errors import InputError

MAX_BYTES = 2**30
"""The most that is read into memory, and the most that a compressed file may expand to."""
MAX_COLUMNS = 20_000

Origin = Path | bytes
Format = Literal["text", "gzip", "workbook", "parquet"]

_FORMATS: dict[bytes, Format] = {
    b"\x1f\x8b": "gzip",
    b"PK\x03\x04": "workbook",
    b"\xd0\xcf\x11\xe0": "workbook",
    b"PAR1\x15": "parquet",
}
_NO_TABLES = {
    rb"%PDF-": "a PDF document",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*": "an image",
    rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd": "an archive other than gzip",
    rb"\$FL[23]": "in the format of SPSS",
    rb"<stata_dta>|[f-s][\x01\x02]\x01\0(?:\0[^\0]|[^\0]\0)": "in the format of Stata",
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}": "in the format of SAS",
    rb"SQLite format 3": "a database",
    rb"\{\\rtf": "a word processor's document",
    rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:!doctype|\?xml|html|table|head|meta|svg)": "a web page or XML",
    rb'(?:\xef\xbb\xbf)?\s*(?:\[\s*)?(?:\{\s*"[^"]*"\s*:|\[\s*[-\d"])': "JSON",
}
_WAY_OUT = "Save the table as CSV, a workbook (xlsx, xls, ods) or Parquet."
_NOT_TEXT = (
    "The file is not text in UTF-8, UTF-16 or Windows-1252. "
    f"If it is text, set the encoding. Otherwise: {_WAY_OUT}"
)
_ENCODINGS = ["utf_16_le", "utf_16_be", "utf_8", "utf_16", "cp1252"]


@contextmanager
def opened(origin: Origin) -> Iterator[BinaryIO]:
    try:
        with io.BytesIO(origin) if isinstance(origin, bytes) else origin.open("rb") as file:
            yield file
    except OSError as error:
        raise InputError(f"The file cannot be read: {error}.") from None


def size_of(origin: Origin) -> int:
    with opened(origin) as file:
        return file.seek(0, io.SEEK_END)


def bytes_of(origin: Origin) -> bytes:
    check_size(size_of(origin))
    with opened(origin) as file:
        return file.read()


def check_size(size: int, verb: str = "is") -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"The file {verb} more than {MAX_BYTES / 2**30:g} GB, the most that is read into "
            "memory. Save it as plain CSV or Parquet and give its path to `linreg fit` or "
            "`linreg app`, which read such files a part at a time."
        )


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"The table has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Remove the columns that the model does not need."
        )


def format_of(origin: Origin) -> Format:
    with opened(origin) as file:
        start = file.read(512)
    for signature, name in _FORMATS.items():
        if start.startswith(signature):
            return name
    for pattern, description in _NO_TABLES.items():
        if re.match(pattern, start):
            raise InputError(f"The file is {description}, which cannot be read. {_WAY_OUT}")
    return "text"


def gunzip(origin: Origin) -> bytes:
    expanded = io.BytesIO()
    with opened(origin) as file:
        try:
            with gzip.open(file) as stream:
                while piece := stream.read(2**24):
                    expanded.write(piece)
                    check_size(expanded.tell(), "expands to")
        except OSError, EOFError, zlib.error:
            raise InputError("The gzip file is damaged or cut short. Copy it again.") from None
    return expanded.getvalue()


def detect_encoding(sample: bytes) -> str:
    # Mostly numeric text defeats the guessing of languages, so the first encoding that fits wins.
    matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
    # Nearly any bytes decode as UTF-16 with no mark, but other text loses its lines that way.
    fitting = [
        match.encoding
        for match in matches
        if match.encoding in _ENCODINGS[2:] or str(match).count("\n") > sample.count(b"\n") / 2
    ]
    if not fitting:
        raise InputError(_NOT_TEXT)
    return codecs.lookup(min(fitting, key=_ENCODINGS.index)).name


def decode(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except UnicodeError as error:
        raise InputError(
            f"The file is not all {encoding} text ({error}). Set the encoding, "
            "or save the file as UTF-8."
        ) from None


def check_is_text(text: str) -> None:
    if len(re.findall(r"[\0-\x08\x0e-\x19]", text[:4096])) > max(2, len(text[:4096]) / 12):
        raise InputError(_NOT_TEXT)
