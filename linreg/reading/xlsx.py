"""What an xlsx file's XML says, and the library that reads its cells does not tell."""

import io
import re
import zipfile
from collections.abc import Mapping
from xml.etree import ElementTree

import polars as pl

from linreg.errors import InputError
from linreg.reading import content

_MAX_AREA = 50_000_000
_MAX_SPARSE_AREA = 8_000_000
"""A sheet is held in memory as a full rectangle, however few of its cells are filled."""
_NEW_ERROR = rb"v>#(?!DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!)[A-Z_]+[!?]?<"
_UNSAVED = rb'<c r="([A-Z]+)(\d+)"(?![^>]*t="str")[^>]*><f\b(?![^>]*>[^<]*\b\1\$?\d+:\$?\1\$?\d)'
"""A formula, other than an empty text or one that sums up a stretch of its own column."""
_NO_VALUE = rb"(?:<v ?/>|<v></v>)?</c>"


def unpacked(data: bytes) -> bytes | None:
    """The workbook checked, and uncompressed as it is read several times. None for ods and xlsb."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        names = archive.namelist()
        if not any(name.startswith("xl/") or name == "content.xml" for name in names):
            raise InputError("The file is a zip archive but no workbook. Unpack the table first.")
        content.check_size(sum(entry.file_size for entry in archive.infolist()), "expands to")
        if "xl/workbook.xml" not in names:
            return None
        uncalculated = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
        with zipfile.ZipFile(plain := io.BytesIO(), "w") as copy:
            for name in dict.fromkeys(names):
                part = archive.read(name)
                if re.fullmatch(r"xl/worksheets/.*\.xml", name):
                    part = _readable(part, uncalculated)
                copy.writestr(name, part)
    return plain.getvalue()


def _readable(xml: bytes, uncalculated: bool) -> bytes:
    stated = re.findall(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"', xml[: 2**12])
    # The stated size counts cells that are only formatted, so a large one is checked.
    if not 1 < _area(stated) <= _MAX_SPARSE_AREA:
        filled = re.findall(rb'<c r="([A-Z]+)(\d+)"[^>/]*>', xml)
        if (area := _area(filled)) > min(_MAX_AREA, max(_MAX_SPARSE_AREA, 10 * len(filled))):
            raise InputError(
                f"A sheet spans {area:,} cells, which is too many. "
                "Delete stray cells far from the table, or save the sheet as CSV."
            )
    # XlsxWriter stores 0 for every formula, and leaves them to the program that opens the file.
    if uncalculated and not re.search(rb"</f><v>(?!0?<)", xml):
        xml = xml.replace(b"</f><v>0</v>", b"</f>")
    # The library refuses a sheet with any error newer than 2007, such as #SPILL!.
    return re.sub(_NEW_ERROR, b"v>#N/A<", xml) if b"#" in xml else xml


def _column(letters: bytes) -> int:
    """A is 0."""
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters))) - 1


def _area(references: list[tuple[bytes, bytes]]) -> int:
    width = max(map(_column, {letters for letters, _ in references}), default=0) + 1
    return width * max((int(row) for _, row in references), default=0)


def sheet_xml(data: bytes, sheet: str) -> bytes:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        entries = {entry.get("name"): entry.attrib for entry in book.iterfind(".//{*}sheet")}
        link = {key.split("}")[-1]: value for key, value in entries[sheet].items()}["id"]
        target = {entry.get("Id"): entry.attrib["Target"] for entry in links}[link]
        paths = {name.lower(): name for name in archive.namelist()}
        return archive.read(paths["xl/" + target.lower().removeprefix("/").removeprefix("xl/")])


def check_formulas(xml: bytes, first_row: int, names: Mapping[int, str]) -> None:
    """Refuse a table whose formulas were never calculated. `names` are by column of the sheet."""
    if not re.search(rb"</f>" + _NO_VALUE, xml):
        return
    for letters, row in re.findall(_UNSAVED + rb"[^>]*>(?:[^<]*</f>)?" + _NO_VALUE, xml):
        if int(row) >= first_row and (name := names.get(_column(letters))):
            raise InputError(
                f"The formulas in '{name}' have no stored values, as in {(letters + row).decode()}."
                " Open the workbook in a spreadsheet program, recalculate it and save it."
            )


def hides_cells(xml: bytes) -> bool:
    return bool(re.search(rb'hidden="(?:1|true)"', xml))


def filled_down(cells: pl.DataFrame, xml: bytes, first_row: int, left: int) -> pl.DataFrame:
    """Repeat each merged cell of the table's body in those of its rows that hold anything else."""
    sources: dict[str, dict[int, int]] = {}
    after_cells = xml[xml.rfind(b"sheetData>") :]
    for letters, top, end in re.findall(rb'mergeCell ref="([A-Z]+)(\d+):[A-Z]+(\d+)"', after_cells):
        if int(top) >= first_row and (key := str(_column(letters) - left)) in cells.columns:
            below = range(int(top), min(int(end), cells.height))
            sources.setdefault(key, {}).update(dict.fromkeys(below, int(top) - 1))
    row, used = pl.int_range(pl.len()), pl.any_horizontal(pl.all().is_not_null())
    return cells.with_columns(
        pl.when(used).then(pl.col(key).gather(row.replace(tops))) for key, tops in sources.items()
    )
