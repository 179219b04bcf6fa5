import math

import pandas as pd
import pytest

from linreg.base.errors import InputError
from linreg.reading import ReadOptions, Style, label_key, match_name, read


@pytest.fixture
def column(table, cells):
    """The values and the notes of a column `v` that holds the given cells."""

    def read_column(written, separator="\t", **options):
        rows = [f"{row}{separator}{cell}" for row, cell in enumerate(written.split("|"))]
        found = table("\n".join([f"k{separator}v", *rows]), **options)
        return cells(found.frame)["v"], " ".join(found.notes)

    return read_column


@pytest.mark.parametrize(
    ("written", "values"),
    [
        ("1,250|2|3,75", [1.25, 2, 3.75]),
        ("1.200,5|2.100|950", [1200.5, 2100, 950]),
        ("1,200.5|2,100|12,34,567", [1200.5, 2100, 1234567]),
        ("1 200,5|1\u00a0300|1'400|1\u202f000\u202f000", [1200.5, 1300, 1400, 1e6]),
        ("$1,200.50|-$3|$-4|($5)|$ 6| $ -  ", [1200.5, -3, -4, -5, 6, 0]),
        ("1,5 €|2 €", [1.5, 2]),
        ("9.7%|-0.5 %|100%", [0.097, -0.005, 1]),
        ("(1.5)|−2|3-|+4|１２.５", [-1.5, -2, -3, 4, 12.5]),
        ("1e3|1.5E-2|2.0D+01|.5|3.", [1000, 0.015, 20, 0.5, 3]),
        ("1,5e3|2", [1500, 2]),
        ("1|NA|?|..|***|#DIV/0!|-||n/a|NaN|2", [1, *[None] * 9, 2]),
        ("1|inf|-Infinity", [1, math.inf, -math.inf]),
        ("0.1|9007199254740993|2.2250738585072011e-308", [0.1, 2.0**53, 2.225073858507201e-308]),
        ("NA|EU|None|#N/A", ["NA", "EU", "None", None]),
        ("mW|MW|Mb|MB", ["mW", "MW", "Mb", "MB"]),
        ("18.00.00|19.00.00", ["18.00.00", "19.00.00"]),
        ("03/04/2024|11/04/2024|25/04/2024", ["2024-04-03", "2024-04-11", "2024-04-25"]),
        ("3/4/2024|4/25/2024", ["2024-03-04", "2024-04-25"]),
        ("31.01.99|1.2.45", ["1999-01-31", "2045-02-01"]),
        ("2024/01/31|31-Jan-24|Wed, January 31st, 2024|31 janv. 2024", ["2024-01-31"] * 4),
        ("2024-04|Apr 2024|2024Q2|Q2 2024|2024M04|04/2024", ["2024-04-01"] * 6),
        ("1/31/2024 1:05 PM|2/1/2024 12:00 AM", ["2024-01-31 13:05:00", "2024-02-01"]),
        ("2024-01-31T10:00:00+02:00|2024-01-31T08:00:00Z", ["2024-01-31 08:00:00"] * 2),
    ],
)
def test_unambiguous_cells_need_no_note(column, written, values):
    assert column(written) == (values, "")


@pytest.mark.parametrize(
    ("written", "values", "note"),
    [
        ("1.200|3.400", [1.2, 3.4], "decimal mark"),
        ("1,200|950", [1200, 950], "decimal mark"),
        ("1|2|oops|4", [1, 2, None, 4], "“oops” in row 4"),
        ("2.5|3,5|4.5", [2.5, None, 4.5], "“3,5” in row 3"),
        ("1|2|5k|4", [1, 2, None, 4], "“5k” in row 4"),
        ("1|2|5+|5+", ["1", "2", "5+", "5+"], "“5+” are not numbers"),
        ("1.5 kg|2 kg", [1.5, 2], "unit"),
        ("1 kg|2 g", ["1 kg", "2 g"], "different units"),
        ("1.5 p|: c|2*", [1.5, None, 2], "flags"),
        ("$1|€2", [1, 2], "not converted"),
        ("5%|5", [0.05, 5], "percent sign"),
        ("5|-999|6|-999", [5, -999, 6, -999], "-999"),
        ("03/04/2024|11/04/2024", ["2024-04-03", "2024-04-11"], "day first"),
        ("1/1/2024|2/1/2024", ["2024-01-01", "2024-02-01"], "month first"),
        ("2024-01-31|2024-02-30|2024-03-01", ["2024-01-31", None, "2024-03-01"], "row 3"),
        ("North|north |North|Su\u0308d|Süd", ["North"] * 3 + ["Süd"] * 2, "one label"),
    ],
)
def test_assumptions_are_noted(column, written, values, note):
    found, notes = column(written)
    assert found == values
    assert note in notes


@pytest.mark.parametrize(
    ("written", "options", "values"),
    [
        ("1.200|3.400", {"decimal": ","}, [1200, 3400]),
        ("03/04/2024|11/04/2024", {"date_order": "mdy"}, ["2024-03-04", "2024-11-04"]),
        ("20|30.0|007", {"kinds": {"V": "category"}}, ["20", "30", "007"]),
        (
            "45306|20240131|2020",
            {"kinds": {"v": "date"}},
            ["2024-01-15", "2024-01-31", "2020-01-01"],
        ),
        ("5|-999|6|-999.0", {"gap_codes": [-999]}, [5, None, 6, None]),
        ("North|north", {"merge_labels": False}, ["North", "north"]),
    ],
)
def test_an_override_settles_the_doubt(column, written, options, values):
    assert column(written, **options) == (values, "")


def test_other_columns_settle_a_doubtful_one(table, cells):
    assert cells(table("x;y / 0,125;1,250 / 0,5;2 / 1,375;3,750").frame)["y"] == [1.25, 2, 3.75]
    assert cells(table('t,y / "27,3",25.461 / "2,5",28.900').frame)["y"] == [25461, 28900]
    assert cells(table("t;y / 27.3;25.461 / 2.5;28.900").frame)["y"] == [25.461, 28.9]
    assert cells(table("a,b / 1/25/2024,3/4/2024").frame)["b"] == ["2024-03-04"]


def test_padded_quoted_numbers(table, cells):
    found = table('Shop name,Net,Gross / Old town," 1,200 "," 1,500 " / Port," 13,450 "," 14,000 "')
    assert cells(found.frame)["Gross"] == [1500, 14000]


def test_styles_record_how_cells_were_written(table):
    columns = table("p;c / 9,7%;1.200,5 € / 5%;3 €").columns
    assert columns["p"].style == Style(",", percent=True)
    assert columns["c"].style == Style(",", currency="€")


def test_only_values_that_stand_apart_are_suspected(table):
    found = table("a,b,c / -200,99,-100 / -200,99,-100 / -200,99,-100 / 1,60,-90 / 2,98,300")
    assert found.suspected_gap_codes == {"a": (-200,)}


def test_notes_stay_few_for_a_wide_table(table):
    rows = [[f"c{at}" for at in range(300)], *[["1"] * 300] * 3, ["1"] + ["oops"] * 299]
    found = table("\n".join(map(",".join, rows)))
    assert len(found.notes) == 4
    assert "291 more" in found.notes[-1]


def test_names_match_loosely_but_never_doubtfully():
    assert match_name("net  SALES", ["Net sales", "y"]) == "Net sales"
    assert match_name("a", ["A", "a"]) == "a"
    with pytest.raises(InputError, match="“Ab” or “aB”"):
        match_name("ab", ["Ab", "aB"])
    with pytest.raises(InputError, match="Did you mean “profit”"):
        match_name("proft", ["profit", "y"])
    assert label_key(" Ｎorth  Sea") == label_key("north sea")


@pytest.mark.parametrize(
    "options",
    [
        {"separator": "ab"},
        {"decimal": ";"},
        {"header_row": -1},
        {"encoding": "klingon"},
        {"date_order": "ydm"},
        {"kinds": {"a": "colour"}},
        {"gap_codes": ["none"]},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        ReadOptions(**options)


@pytest.mark.parametrize(
    ("text", "options"),
    [("m;y / 09.2022;1 / 12.2022;2", {}), ("m,y / 202209,1 / 202212,2", {"kinds": {"m": "date"}})],
)
def test_months_are_dates(table, cells, text, options):
    assert cells(table(text, **options).frame)["m"] == ["2022-09-01", "2022-12-01"]


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        ('x,y / 1.125,1 / 2.250,2 / "3,5",3 / 4.375,4', "few cells have the decimal mark “,”"),
        ("month,y / 202209,1 / 202212,2", "may be dates"),
        ("d,y / Jan 29,1 / Jan 30,2 / Feb 01,4", "a day or a year"),
        ("r,x / N,10 / N,20 / N Total,30 / S,5 / S,9", "“N Total” are kept"),
        ("2019,2020 / 1500,1700 / 900,1150", "taken as the header"),
    ],
)
def test_a_doubtful_reading_is_named(table, text, doubt):
    assert [note for note in table(text).notes if doubt in note]


def test_floats_among_text_keep_their_value():
    mixed = pd.DataFrame({"x": [1.125, 2.125, "3,5", 4.125]})
    assert read(mixed).frame["x"].dropna().tolist() == [1.125, 2.125, 4.125]
