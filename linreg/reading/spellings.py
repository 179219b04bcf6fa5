"""How numbers, dates and gaps are spelled. Each pattern suits both `re` and Polars."""

import re
from functools import lru_cache
from typing import Literal

PLAIN_SIGNS = {
    **dict.fromkeys("−–—‐‑－", "-"),
    **dict.fromkeys("\u00a0\u202f\u2009\u2007\u3000", " "),
    **dict.fromkeys("\u200b\u200e\u200f\ufeff", ""),
    **dict(zip("０１２３４５６７８９．，％＋’", "0123456789.,%+'", strict=True)),
}

_MONEY = (
    r"[$€£¥￥₹₽₩₪₺₫฿₴₦₱]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN"
    r"|CZK|HUF|BRL|MXN|ZAR|RUB|TRY|kr\.?|zł|Kč|Fr\.|Rs\.?|円|元"
)
CURRENCY = rf"(?:[A-Z]{{1,3}}\$|{_MONEY})"
UNIT = (
    r"(?:(?:[kMGTcdmµμun]?(?:m[²³23]?|g|l|L|s|Wh|W|V|Hz|Pa|J|N|mol|Ω|bar|cal)|[mk]A|[kKMGT]B|hPa"
    r"|[°º] ?[CF]?|℃|K|k|M|bn|t|h|ha|hrs?|mins?|secs?|ft|in|mi|lbs?|oz|mph|mpg|hp|rpm|psi|ppm|ppb"
    r"|dB|mmHg|sq ?ft|sq ?m|yrs?|(?:hour|day|week|month|year|mile|unit)s?|pcs|CR|DR|‰)"
    r"(?:/[A-Za-zµ]{1,3}[²³23]?)?)"
)
POWERS = {
    **dict.fromkeys(["k", "K", "thousand", "Tsd"], 3),
    **dict.fromkeys(["m", "M", "MM", "mn", "Mn", "mln", "million", "Million", "Mio"], 6),
    **dict.fromkeys(["b", "B", "bn", "Bn", "BN", "billion", "Billion", "Mrd"], 9),
    **dict.fromkeys(["T", "tn", "trillion", "Trillion"], 12),
}
MAGNITUDE = rf"({'|'.join(POWERS)})\.? ?(?:{_MONEY})?"
_STATUS = r"(?i:(?:est|prov|prel|proj|rev|forecast|actual|budget|plan|ytd)[a-z]*\.?)"
FLAG = (
    rf"(?: [bcdefpruz]{{1,3}}| ?[*†‡§]{{1,3}}| ?\[[0-9a-z]{{1,2}}\]| {_STATUS}"
    rf"| ?\((?:[0-9A-Za-z]|{_STATUS})\))"
)
"""A footnote mark, or a letter or word for provisional, estimated and the like."""

NUMBER = (
    rf"^(?P<before>[-+( ]*{CURRENCY}?[-+( ]*)"
    r"(?P<digits>(?:[0-9]{1,3}(?:[.,' ][0-9]{3})+|[0-9]{1,2}(?:,[0-9]{2})+,[0-9]{3}|[0-9]+)"
    r"(?:[.,]--?|\.|[.,][0-9]+)?|[.,][0-9]+)"
    r"(?:(?P<exponent>[eE][-+]?[0-9]{1,3}|[dD][-+][0-9]{1,3})"
    r"|:(?P<minutes>[0-5][0-9](?:\.[0-9]+)?)(?::(?P<seconds>[0-5][0-9](?:[.,][0-9]+)?))?"
    r"(?: ?(?:(?P<half>[AaPp])\.?[Mm]\.?|h|hrs?|Uhr))?)?"
    rf"(?:(?P<after>[-) ]*?|[-) ]*(?:%|{CURRENCY}|{UNIT}|{MAGNITUDE})[-) ]*?)(?P<flag>{FLAG})?"
    r"|(?P<letter>[efpr¹²³⁴-⁹]| ?[AEFPR]))$"
)
"""Matches a cell whose signs are plain, and that is out of its `FORMULA`."""
FORMULA = r'^="(.*)"$'
"""How exports stop a spreadsheet from reformatting a cell."""
INFINITY = r"(?i)^[-+]?(?:inf|infinity|∞)$"

SHEET_ERROR = r"#(?:N/A|NV|N/D|[A-ZÄÖÜ¡¿/0]{3,10}[!?]|#+)"
GAP = (
    r"(?i)^(?:[-–—−.?*_:/…x ]+|[-+]?nan|nat|n[./]? ?[ad]\.?|<na>|\(?(?:null|none|blank|na|x)\)?"
    rf"|nil|missing|unknown|not available|no data|k\. ?a\.|\\n|: ?[a-z]{{1,2}}|\[[a-z]\]"
    rf'|=""|err:[0-9]+|{SHEET_ERROR})$'
)
RULE = r"^(?:[-=_+:| ]*[-=_]{3}[-=_+:| ]*|:-+:?|-+:|```[a-z]*|\x1a)$"
"""A line drawn under a header or around a table."""

COMMENT = r"^(?:#+|//|%)(?:\s|$)"
TOTAL = (
    r"(?i)\b(?:(?:sub|grand)?[- ]?tota(?:l|ls|le|al|ux|les)|(?:zwischen|gesamt)?summ?[ea]?|somme"
    r"|suma|(?:ins)?gesamt|(?:gesamt)?ergebnis|zusammen|overall|razem|итого|всего|合计|合計|总计)\b"
)

MONTH_NAMES = {
    name: number
    for number, names in enumerate(
        (
            "jan january januar janv janvier ene enero janeiro gen gennaio januari",
            "feb february februar févr février febrero fev fevereiro febbraio februari",
            "mar march mär märz mrz mars marzo março mrt maart",
            "apr april avr avril abr abril aprile",
            "may mai mayo maio mag maggio mei",
            "jun june juni juin junio junho giu giugno",
            "jul july juli juil juillet julio julho lug luglio",
            "aug august août ago agosto augustus",
            "sep sept september septembre septiembre set setembro settembre",
            "oct october okt oktober octobre octubre out outubro ott ottobre",
            "nov november novembre noviembre novembro",
            "dec december dez dezember déc décembre dic diciembre dezembro dicembre",
        ),
        1,
    )
    for name in names.split()
}
_MONTH = f"({'|'.join(MONTH_NAMES)})"
_DAY = r"([0-9]{1,2})(?:st|nd|rd|th)?"
_YEAR = r"([0-9]{4}|[0-9]{2})"

DAY_SPELLINGS = {
    r"([0-9]{4})[-/.年] ?([0-9]{1,2})[-/.月] ?([0-9]{1,2})[.日]?": "${1}|${2}|${3}",
    rf"([0-9]{{4}})[-/ ]{_MONTH}(?:[-/ ]{_DAY})?": "${1}|${2}|${3}",
    rf"{_DAY}[-/. ]*(?:de )?{_MONTH}[-/., ]*(?:de )?{_YEAR}": "${3}|${2}|${1}",
    rf"{_MONTH}[-/. ]+{_DAY}[-/, ]+{_YEAR}": "${3}|${1}|${2}",
    rf"{_MONTH}[-/., ]+{_YEAR}": "${2}|${1}|",
    r"([0-9]{4})(?:[-/]|[- ]?m)([0-9]{2})": "${1}|${2}|",
    r"([0-9]{1,2})[-/.]([0-9]{4})": "${2}|${1}|",
    r"([0-9]{4})[- ]?(q[0-9])": "${1}|${2}|",
    r"(q[0-9])[-/ ]?([0-9]{4})": "${2}|${1}|",
}
"""Spellings that can be read in one way only, each with its year|month|day."""

ORDERED_DAY = rf"([0-9]{{1,2}})(?:[-/]|\. ?)([0-9]{{1,2}})(?:[-/]|\. ?){_YEAR}"
DATE = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]* )?"
    rf"(?P<day>{'|'.join([*DAY_SPELLINGS, ORDERED_DAY])})"
    r"(?:[t ,_]+(?P<hour>[0-9]{1,2})[:.](?P<minute>[0-9]{2})"
    r"(?:[:.](?P<second>[0-9]{2}(?:[.,][0-9]+)?))? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt)?(?:(?P<zone_hours>[-+][0-9]{2}):?(?P<zone_minutes>[0-9]{2})?)?)?"
    rf"{FLAG}?$"
)
"""Matches lower-case text."""

Shape = Literal["blank", "number", "date", "gap", "word"]
VALUES: tuple[Shape, ...] = ("number", "date")

_SIGNS = str.maketrans(PLAIN_SIGNS)
_ZEROS = bytes.maketrans(b"123456789", b"000000000")


def shape(cell: str) -> Shape:
    """What a cell looks like, for finding the table in the first and last rows of a file."""
    # Cells that differ only in their digits share one cache entry.
    return _shape(cell.encode().translate(_ZEROS)) if len(cell) < 400 else "word"


@lru_cache(maxsize=1024)
def _shape(zeroed: bytes) -> Shape:
    cell = re.sub(FORMULA, r"\1", zeroed.decode().translate(_SIGNS).strip())
    if not cell:
        return "blank"
    if re.match(NUMBER, cell) or re.match(INFINITY, cell):
        return "number"
    if re.match(GAP, cell):
        return "gap"
    return "date" if "0" in cell and re.match(DATE, cell.lower()) else "word"


def is_rule(cells: list[str]) -> bool:
    """Whether a row is empty, or holds only a drawn line."""
    return all(re.match(RULE, cell) for cell in cells if cell)
