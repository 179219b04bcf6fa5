"""What an xlsx sheet's number formats say of its columns: a percent sign, or a currency."""

import io
import re
import warnings
import zipfile
from collections import Counter, defaultdict

from linreg.reading.spellings import CURRENCY
from linreg.reading.table import Style

SAMPLE_ROWS = 50
_DRESSED = re.compile(r'numFmtId="(?:[5-9]|10|42|44)"|formatCode="[^"]*(?:[%$]|&quot;|[^\0-~])')
"""Built-in formats 5 to 10, 42 and 44 are currencies and percentages."""


def shown_styles(data: bytes, sheet: str, first_row: int) -> dict[int, Style]:
    """The commonest dress of each column's first numbers, by position from column A.

    The library that reads the cells does not tell their formats.
    """
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        styles = archive.read("xl/styles.xml") if "xl/styles.xml" in archive.namelist() else b""
    if not _DRESSED.search(styles.decode(errors="replace")):
        return {}
    import openpyxl

    found: defaultdict[int, Counter[Style]] = defaultdict(Counter)
    try:
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            book[sheet].reset_dimensions()
            for row in book[sheet].iter_rows(first_row, first_row + SAMPLE_ROWS):
                for cell in row:
                    if isinstance(cell.value, int | float):
                        found[cell.column - 1][_style(cell.number_format)] += 1
    except Exception:  # Formats change no value, so a workbook with odd ones is still read.
        return {}
    return {position: counts.most_common(1)[0][0] for position, counts in found.items()}


def _style(form: str) -> Style:
    """[$€-407] is a currency and [$-407] only a locale; a quoted "%" does not scale its number."""
    form = re.sub(r"\[\$([^-\]]*)[^\]]*\]|\[[^\]]*\]|[_*].", r"\1", form.split(";")[0])
    currency = re.search(CURRENCY, form)
    percent = "%" in re.sub(r'"[^"]*"|\\.', "", form)
    return Style(percent=percent, currency=currency[0] if currency else "")
