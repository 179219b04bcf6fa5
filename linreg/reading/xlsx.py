"""What a workbook's XML says, and the library that reads its cells does not tell."""

import io
import re
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from xml.etree import ElementTree

import polars as pl

from linreg.base.errors import InputError
from linreg.base.values import Style
from linreg.reading import content
from linreg.reading.spellings import CURRENCY

_MAX_AREA = 50_000_000
_MAX_SPARSE_AREA = 6_000_000
"""A sheet is held in memory as a full rectangle, however few of its cells are filled."""
_NEW_ERROR = rb"v>#(?!DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!)[A-Z_]+[!?]?<"
_ODS_TIME = rb'office:time-value="(-?)PT0?(\d+)H(\d\d)M([\d.]+)S"'
"""The library drops these from 24 hours up, so they are handed to it as text."""
_UNSAVED = rb'<c r="([A-Z]+)(\d+)"(?![^>]*t="str")[^>]*><f\b(?![^>]*>[^<]*\b\1\$?\d+:\$?\1\$?\d)'
"""A formula, other than an empty text or one that sums up a stretch of its own column."""
_NO_VALUE = rb"(?:<v ?/>|<v></v>)?</c>"
_NUMBER_CELL = (
    rb'c (?=[^>]*?\br="(?P<column>[A-Z]+)(?P<row>\d+)")(?![^>]*\bt="[^n])'
    rb'(?:[^>]*?\bs="(?P<style>\d+)")?[^>/]*>'
)
_BUILT_IN_FORMATS = dict.fromkeys(["5", "6", "7", "8", "42", "44"], "$") | {"9": "%", "10": "%"}
_SAMPLE_ROWS = 50
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"

Merged = tuple[int, int, int]
"""A merged cell's column, counted from 0, and its first and last row."""


def unpacked(data: bytes) -> tuple[bytes, bool]:
    """The archive, checked and left uncompressed for several readings, and whether it is xlsx."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        names = archive.namelist()
        if not any(name.startswith("xl/") or name == "content.xml" for name in names):
            raise InputError("The file is a zip archive but no workbook. Unpack the table first.")
        content.check_size(sum(entry.file_size for entry in archive.infolist()), "expands to")
        book = archive.read("xl/workbook.xml") if "xl/workbook.xml" in names else b""
        with zipfile.ZipFile(plain := io.BytesIO(), "w") as copy:
            for name in dict.fromkeys(names):
                part = archive.read(name)
                if re.fullmatch(r"xl/worksheets/.*\.xml", name):
                    part = _readable(part, uncalculated=b'fullCalcOnLoad="1"' in book)
                elif name == "content.xml":
                    part = re.sub(_ODS_TIME, rb'office:string-value="\1\2:\3:\4"', part)
                copy.writestr(name, part)
    return plain.getvalue(), bool(book)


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


def sheet_xml(data: bytes, sheet: str) -> tuple[bytes, ElementTree.Element]:
    """The XML of a sheet, and the workbook's styles."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        entries = {entry.get("name"): entry.attrib for entry in book.iterfind(".//{*}sheet")}
        link = {key.split("}")[-1]: value for key, value in entries[sheet].items()}["id"]
        target = {entry.get("Id"): entry.attrib["Target"] for entry in links}[link]
        paths = {name.lower(): name for name in archive.namelist()}
        xml = archive.read(paths["xl/" + target.lower().removeprefix("/").removeprefix("xl/")])
        styles = archive.read(paths["xl/styles.xml"]) if "xl/styles.xml" in paths else b"<none/>"
    return xml, ElementTree.fromstring(styles)


def check_formulas(xml: bytes, first_row: int, names: Mapping[int, str]) -> None:
    """Refuse a table whose formulas were never calculated. `names` are by column of the sheet."""
    if not re.search(rb"</f>" + _NO_VALUE, xml):
        return
    for letters, row in re.findall(_UNSAVED + rb"[^>]*>(?:[^<]*</f>)?" + _NO_VALUE, xml):
        if int(row) >= first_row and (name := names.get(_column(letters))):
            raise InputError(
                f"The formulas in “{name}” have no stored values, as in {(letters + row).decode()}."
                " Open the workbook in a spreadsheet program, recalculate it and save it."
            )


def shown_styles(xml: bytes, styles: ElementTree.Element, first_row: int) -> dict[int, Style]:
    """The commonest percent sign or currency of each column's first numbers."""
    forms = dict(_BUILT_IN_FORMATS)
    for form in styles.iterfind("{*}numFmts/*"):
        forms[form.get("numFmtId", "")] = form.get("formatCode", "")
    ids = (entry.get("numFmtId", "") for entry in styles.iterfind("{*}cellXfs/*"))
    shown = {b"%d" % at: _style(forms.get(key, "")) for at, key in enumerate(ids)}
    if set(shown.values()) <= {Style()}:
        return {}
    found: defaultdict[int, Counter[Style]] = defaultdict(Counter)
    for cell in re.finditer(_NUMBER_CELL, xml):
        if int(cell["row"]) > first_row + _SAMPLE_ROWS:
            break
        if int(cell["row"]) >= first_row:
            found[_column(cell["column"])][shown.get(cell["style"], Style())] += 1
    return {position: counts.most_common(1)[0][0] for position, counts in found.items()}


def _style(form: str) -> Style:
    """[$€-407] is a currency and [$-407] only a locale; a quoted "%" does not scale its number."""
    form = re.sub(r"\[\$([^-\]]*)[^\]]*\]|\[[^\]]*\]|[_*].", r"\1", form.split(";")[0])
    currency = re.search(CURRENCY, form)
    percent = "%" in re.sub(r'"[^"]*"|\\.', "", form)
    return Style(percent=percent, currency=currency[0] if currency else "")


def merged_cells(data: bytes, sheet: str, xml: bytes) -> Iterator[Merged]:
    """An xlsx sheet's `xml` lists them after its cells. An ods file says so in each cell."""
    after_cells = xml[xml.rfind(b"sheetData>") :]
    for letters, top, end in re.findall(rb'mergeCell ref="([A-Z]+)(\d+):[A-Z]+(\d+)"', after_cells):
        yield _column(letters), int(top), int(end)
    part = zipfile.Path(io.BytesIO(data), "content.xml")
    if not (part.exists() and re.search(rb'rows-spanned="(?!1")', xml := part.read_bytes())):
        return
    tables = {t.get(f"{_ODS}name"): t for t in ElementTree.fromstring(xml).iter(f"{_ODS}table")}
    top = 1
    for row in tables[sheet].iter(f"{_ODS}table-row"):
        column = 0
        for cell in row:
            if (height := int(cell.get(f"{_ODS}number-rows-spanned", 1))) > 1:
                yield column, top, top + height - 1
            column += int(cell.get(f"{_ODS}number-columns-repeated", 1))
        top += int(row.get(f"{_ODS}number-rows-repeated", 1))


def filled_down(
    forms: list[pl.DataFrame], areas: list[Merged], first: int, left: int
) -> list[pl.DataFrame]:
    """From row `first` on, repeat each merged cell in those of its rows that hold anything.

    `forms` are the same cells in several types, of which the first has them all.
    """
    cells = forms[0]
    sources: dict[str, dict[int, int]] = {}
    for column, top, end in areas:
        if top >= first and (key := str(column - left)) in cells.columns:
            below = range(top, min(end, cells.height))
            sources.setdefault(key, {}).update(dict.fromkeys(below, top - 1))
    row, used = pl.int_range(pl.len()), cells.select(pl.any_horizontal(pl.all().is_not_null()))
    down = [pl.col(key).gather(row.replace(tops)) for key, tops in sources.items()]
    return [
        form.with_columns(pl.when(used.to_series()).then(each) for each in down) for form in forms
    ]
