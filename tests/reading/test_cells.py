"""Spellings of a value that only the whole column explains, in memory and streamed."""

from datetime import date

import pandas as pd
import pytest

from linreg.reading import read, scan
from linreg.reading.spellings import shape

SOON = date.today().year + 3


@pytest.fixture(params=["memory", "streamed"])
def column(request, write, cells):
    def read_column(written):
        rows = [f"r{row}\t{cell}" for row, cell in enumerate(written.split("|"))]
        path = write("\n".join(["k\tv", *rows]))
        source = read(path) if request.param == "memory" else scan(path, part_bytes=len(rows) * 3)
        return [cell for part in source.parts(["v"]) for cell in cells(part())["v"]]

    return read_column


@pytest.mark.parametrize(
    ("written", "values"),
    [
        ("500K|750k|1.5M|2B|3 bn|1.1m", [5e5, 7.5e5, 1.5e6, 2e9, 3e9, 1.1e6]),
        ("$1.5M|-$2M|($3.1 million)|$900|$1T", [1.5e6, -2e6, -3.1e6, 900, 1e12]),
        ("1,5 Mio. €|300 Tsd. €|2M€|4K$", [1.5e6, 3e5, 2e6, 4e3]),
        ("£1.2m|£3m|£4b", [1.2e6, 3e6, 4e9]),
        ("1.2K|34K|950|5.6K", [1200, 34000, 950, 5600]),
        ("950,000|1.2m|3m", [950_000, 1.2e6, 3e6]),
        ("950|" * 400 + "1.2K", [950] * 400 + [1200]),
        ("300K|310 K|295|280K", [300, 310, 295, 280]),
        ("5m|120 m|2500|0.5m", [5, 120, 2500, 0.5]),
        ("1K|2M|5 kg|3M", [1e3, 2e6, None, 3e6]),
        ("5 kr|6 kr", [5, 6]),
        ("5 mA|6 mA", [5, 6]),
        ("5 hp|6hp", [5, 6]),
        ("12|14|12B|130", [12, 14, None, 130]),
        ("2020 (p)|2021p|2022 (est.)|2023†|2024 est.|2025¹|2026 (P)", list(range(2020, 2027))),
        ("2022A|2023E|2024F", [2022, 2023, 2024]),
        ("1.5|2.5p|3|4 b|5%*", [1.5, 2.5, 3, 4, 0.05]),
        ("£1.20|50p|£3|£4", [1.2, None, 3, 4]),
        ('="12"|="-1.5"|=""|3', [12, -1.5, None, 3]),
        ("12961,-|12.961,–|€ 5,--|7,50|8-|-9,-", [12961, 12961, 5, 7.5, -8, -9]),
        ("12961.-|Fr. 1'200.–|3.50", [12961, 1200, 3.5]),
        ("5:00|12:30|52:00|-1:30|1200:00", [hours / 24 for hours in (5, 12.5, 52, -1.5, 1200)]),
        ("0:00:30|1:00:00.5|1:23.5", [seconds / 86_400 for seconds in (30, 3600.5, 83.5)]),
        ("12:00 AM|1:30 pm|12:00 p.m.", [0, 13.5 / 24, 0.5]),
        ("6:00|8|12:00|0|18:00|3:00", [0.25, None, 0.5, 0, 0.75, 0.125]),
        ("1|2|3:00|4", [1, 2, None, 4]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_numbers(column, written, values):
    assert column(written) == values


@pytest.mark.parametrize(
    "written", ["720p|1080p|480p", "1A|1B|2A|2B", "10²|10³", "5m|2h|3k|4h", "2:1|1:75"]
)
def test_labels_stay_labels(column, written):
    assert column(written) == written.split("|")


@pytest.mark.parametrize(
    ("written", "years"),
    [
        ("15/03/55|21/07/68|02/11/75|18/05/93", [1955, 1968, 1975, 1993]),
        ("15/03/22|15/03/45|15/03/70|15/03/95", [1922, 1945, 1970, 1995]),
        ("15-Mar-61|15-Mar-88|15-Mar-04", [1961, 1988, 2004]),
        ("15/03/55|15/03/60", [1955, 1960]),
        ("15/03/1912|15/03/15|15/03/1920", [1912, 1915, 1920]),
        (f"15/03/{SOON % 100}|15/03/{(SOON + 1) % 100}", [SOON, SOON + 1]),
        ('2023Q4|2024Q1 (p)|="2025-01-01"', [2023, 2024, 2025]),
    ],
)
def test_years(column, written, years):
    assert [pd.Timestamp(day).year for day in column(written)] == years


@pytest.mark.parametrize("cell", ["52:00", "-0:00:01.5", '="12"', "12961,-", "2024 (p)", "$1.5B"])
def test_the_table_is_found_by_them(cell):
    assert shape(cell) == "number"
