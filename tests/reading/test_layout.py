import pandas as pd
import pytest

from linreg.base.errors import InputError
from linreg.reading import ReadOptions, read, scan

XY = {"x": [1, 3, 6], "y": [2, 4, 7]}
SHOPS = "shop,x,y / A,10,21 / B,20,39 / C,30,62 / D,40,80"


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("x,y / 1,2 / 3,4 / 6,7", [2, 3, 4]),
        ("x;y; / 1;2; / 3;4; / 6;7; / ;; / ;;", [2, 3, 4]),
        ("x,y / 1,2, / 3,4, / 6,7,", [2, 3, 4]),
        ("x\ty / 1\t2 /  / 3\t4 /     / 6\t7", [2, 4, 6]),
        ('"x", "y" / "1", "2" / "3" ,"4" / 6, 7', [2, 3, 4]),
        ("  x    y /   1    2 /   3\t4 /   6    7", [2, 3, 4]),
        ("``` / | x | y | / |---|--:| / | 1 | 2 | / | 3 | 4 | / | 6 | 7 | / ```", [4, 5, 6]),
        (",, / ,x,y / ,1,2 / ,3,4 / ,6,7", [3, 4, 5]),
        ("# x y / 1 2 / 3 4 / 6 7", [2, 3, 4]),
        ("x,y\r / 1,2\r\r / 3,4\r6,7", [2, 3, 4]),
    ],
)
def test_plain_forms_need_no_note(table, cells, text, rows):
    found = table(text)
    assert cells(found.frame) == XY
    assert list(found.frame.index) == rows
    assert found.notes == ()


@pytest.mark.parametrize(
    ("text", "left_out"),
    [
        ("Sales, by shop /  / x,y / 1,2 / 3,4 / 6,7", [1]),
        ("Report,Sales / Made,2024-01-01 / Rows,3 /  / x,y / 1,2 / 3,4 / 6,7", [1, 2, 3]),
        ("Author,Kim / x,y / 1,2 / 3,4 / 6,7", [1]),
        ("sep=; / x;y / 1;2 / 3;4 / 6;7", [1]),
        ("# made by a logger, v2 / x,y / 1,2 / # 9,9 / 3,4 / 6,7", [1, 4]),
        ("x,y / cm,kg / 1,2 / 3,4 / 6,7", [2]),
        ("x,y / (a),[b] / 1,2 / 3,4 / 6,7", [2]),
        ("Sizes, / x,y / 1,2 / 3,4 / 6,7", [1]),
        ("x,y / 1,2 / Second site / X,Y / 3,4 / 6,7", [3, 4]),
        ("x,y / 1,2 / 3,4 / 6,7 / Source: a survey, 2023", [5]),
        ("x,y / 1,2 / 3,4 / 6,7 / Total,13", [5]),
        ("x,y / 1,2 / 3,4 / 6,7 /  / statistic,value / 0.5,3 / 0.9,6", [6, 7, 8]),
        ("x,y / 1,2 / 5,1,400 / 3,4 / 6,7", [3]),
        (" x | y / ---+--- /  1 | 2 /  3 | 4 /  6 | 7 / (3 rows)", [6]),
        ("x y / 1 2 / 55 / 3 4 / 6 7", [3]),
    ],
)
def test_clutter_is_left_out_by_row_number_with_a_note(table, cells, text, left_out):
    found = table(text)
    assert cells(found.frame) == XY
    assert [entry.row for entry in found.left_out if entry.reason != "empty"] == left_out
    assert str(left_out[0]) in " ".join(found.notes)


@pytest.mark.parametrize(
    "text",
    [
        "x,y,,note / 1,2,,check / 3,4,, / 6,7,,",
        "x,y / 1,2 / 3,4,check / 6,7",
        "x,y,,a,b / 1,2,,5,6 / 3,4,,7,8 / 6,7,,,",
    ],
)
def test_cells_beside_the_table_are_left_out(table, cells, text):
    found = table(text)
    assert cells(found.frame) == XY
    assert "beside the table" in found.notes[0]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("1,2 / 3,4", ["column 1", "column 2"]),
        ("2104,3,399900 / 1600,3,329900", ["column 1", "column 2", "column 3"]),
        ("about 6.1,17.5 / 5.5,9.1 / 8.5,13.6", ["column 1", "column 2"]),
        ("x,x,,y / 1,2,3,4 / 5,6,7,9", ["x", "x (2)", "column 3", "y"]),
        ('"net\nsales ",y / 1,2 / 3,4', ["net sales", "y"]),
        ("x,y / a,1,10 / b,2,20", ["column 1", "x", "y"]),
        ('"x" "y" / "1" 1.5 2 / "2" 2.5 4', ["column 1", "x", "y"]),
        ("#,name,y / 1,a,3 / 2,b,5", ["#", "name", "y"]),
        ("^a$,* / 1,2 / 3,4", ["^a$", "*"]),
        ("Updated,2025-06-05 /  / land,1960,1961 / A,5,6 / B,7,9", ["land", "1960", "1961"]),
        (",0,1 / 0,1.5,2.5 / 1,4.5,5.1", ["column 1", "0", "1"]),
        ("nm,400,405,410,415 / a,.2,.4,.3,.1 / b,.1,.5,.2,.3", ["nm", "400", "405", "410", "415"]),
        (",In,,Out, / k,a,b,a,b / A,1,2,3,4 / B,5,6,7,9", ["k", "In a", "In b", "Out a", "Out b"]),
        ("Year,,2010,2011 / Kind,Land,, / a,B,1.5,2 / ,C,3,4", ["Kind", "Land", "2010", "2011"]),
        ("# a note / # year mean / 1959 315.9 / 1960 316.9", ["column 1", "column 2"]),
        ('1.0 8\t"a b" / 2.0 4\t"c d"', ["column 1", "column 2", "column 3"]),
        ("name;y / Lee, Kim;1 / Roe, Jo;2", ["name", "y"]),
        ("Leaf length  Leaf width / 5.1  3.5 / 4.9  3.0", ["Leaf length", "Leaf width"]),
        ("zone,kind / north,a b / south,c", ["zone", "kind"]),
    ],
)
def test_names(table, text, names):
    assert list(table(text).columns) == names


def test_aligned_columns_keep_blanks_and_spaces_in_place(table, cells):
    found = table(
        "city         a    b / New York   8.4  783 / Las Vegas       1302 / Chicago    2.7  606"
    )
    assert cells(found.frame) == {
        "city": ["New York", "Las Vegas", "Chicago"],
        "a": [8.4, None, 2.7],
        "b": [783, 1302, 606],
    }


@pytest.mark.parametrize("label", ['5" pipe', '"open', "x^2", "#FF0000"])
def test_odd_signs_in_a_label_cost_no_row(table, cells, label):
    found = table(f"name,y / {label},1 / b,2 / c,4")
    assert cells(found.frame) == {"name": [label, "b", "c"], "y": [1, 2, 4]}


@pytest.mark.parametrize(
    "foot",
    [
        "Total,100,202",
        ",100,202",
        "Total,150,300",
        "Median,25,50.5",
        "Total: Search,100,202 / Total: Account,90,190",
        " / Total,100,202 / Mean,25,50.5 / Max,40,80",
        "Germany,100,202 / West,70,142 / East,30,60",
        "West,70,142 / East,30,60 / Germany,100,202",
        " / Summary / slope,1.2 / intercept,0.4",
        "1 Figures for the last shop are estimates.,,",
    ],
)
def test_totals_and_footnotes_go(table, foot):
    found = table(f"{SHOPS} / {foot}")
    assert list(found.frame["shop"]) == ["A", "B", "C", "D"]
    assert len(found.notes) == 1


@pytest.mark.parametrize(
    ("text", "count", "note"),
    [
        ("x,y / 1,2 / 2,4 / 3,6", 3, ""),
        ("shop,x,y / A,1,2 / B,2,4 / C,3,6", 3, ""),
        (f"{SHOPS} / Zimbabwe,,", 5, ""),
        (f"{SHOPS} / Alien: Part 2,5,", 5, ""),
        (f"{SHOPS} /  / E,50,99", 5, ""),
        ("grade,y / Good,5 / Average,3 / Poor,1 / Average,3", 4, ""),
        ("x,y / NA,NA / 2,3 / 4,5", 3, ""),
        ("shop,y / A,pending / B,2 / C,3 / D,4", 4, "“pending” in row 2"),
        (f"{SHOPS} / Total,55,90", 5, "“Total” are kept"),
        (f"{SHOPS} / Subtotal,100,202 / E,1,3", 6, "“Subtotal” are kept"),
        (f"{SHOPS} / Max,7,9", 5, ""),
        (f"{SHOPS} / ,55,90", 5, ""),
        ("k,x,y / " + " / ".join(f"P{n + 1},{24 * n},{2**n}" for n in range(16)), 16, ""),
        ("x,y / " + " / ".join(f"{2**n},{3 * 2**n}" for n in range(16)), 16, ""),
        ("k,y / a,1234 / b,1234 / c,2468 / d,4936 / e,9872", 5, ""),
    ],
)
def test_real_rows_stay(table, text, count, note):
    found = table(text)
    assert found.row_count == count
    assert note in found.notes[0] if note else found.notes == ()


def test_header_row_and_separator_can_be_set(table, cells):
    assert cells(table("7,8 / 1,2", header_row=1).frame) == {"7": [1], "8": [2]}
    assert table("A,2019,2020 / B,1,2", header_row=0).row_count == 2
    assert list(table("# a / # year mean / 1959 3.5", header_row=2).columns) == ["year", "mean"]
    assert cells(table("x:y / 1:2", separator=":").frame) == {"x": [1], "y": [2]}
    with pytest.raises(InputError, match="Row 9"):
        table("x,y / 1,2", header_row=9)


def test_resolved_options_read_the_same_again(table):
    text = "Title /  / d;y / 13.01.2024;1,5 / 14.01.2024;2"
    options = table(text).options
    assert (options.separator, options.decimal, options.header_row) == (";", ",", 3)
    assert (options.date_order, options.encoding) == ("dmy", "utf-8")
    assert table(text, **vars(options)).frame.equals(table(text).frame)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("shop,x,y / A,1,3 / B,2,5 /  / C,shut,shut / D,4,9 / F,5,11", 5),
        ("shop,x / A,1 / B,2 /  / C,tbd / D,4 / F,5", 5),
        ("shop,x / #1,1 / #2, / #3,3", 3),
        ("2000,2100 / 1500,1700 / 900,1150 / 3000,3300", 4),
    ],
)
def test_real_rows_that_look_like_clutter_stay(table, text, rows):
    assert table(text).row_count == rows


ADS = "a,112,1530 / b,231,1210 / c,305,1405 / d,389,1275"
TWO_SHOPS = "Shop A / x,y / 1,3 / 2,5 / 3,7 /  / Shop B / x,y / 1,30 / 2,20 / 3,10"
QUESTIONS = "Q1,Q2 / How old are you?,Hours of sleep? / {id:1},{id:2} / 20,8 / 30,7.5 / 40,7.2"


@pytest.fixture(params=["in memory", "streamed"])
def frame_of(request, write):
    def read_text(text, **options):
        if request.param == "in memory":
            return read(write(text), ReadOptions(**options)).frame
        source = scan(write(text), ReadOptions(**options), part_bytes=20)
        return pd.concat([part() for part in source.parts(list(source.columns))])

    return read_text


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        (f"k,x,y / ,1037,5420 / {ADS}", "k x y", [3, 4, 5, 6]),
        (f"k,x,y / --,1037,5420 / {ADS} / Total,1037,5420", "k x y", [3, 4, 5, 6]),
        (f"k,x,y / Whole country,1037,5420 / {ADS}", "k x y", [3, 4, 5, 6]),
        (f"k,x,y / {ADS} / Total: Keywords,1037,5420 / Total: Account,1100,5800", "k x y", [2, 3, 4, 5]),
        ("k,x,rate,cost / ,1037,2.1,0.4 / a,112,2,0.3 / b,231,3,0.5 / c,305,1,0.2 / d,389,2.5,0.6", "k x rate cost", [3, 4, 5, 6]),
        ("x,y / 112,1530 / 231,1210 / 305,1405 / 389,1275 / 1037,5420", "x y", [2, 3, 4, 5]),
        ("x,y / 1.12,15.3 / 2.31,12.1 / 3.05,14.1 / 3.89,12.8 / 10.38,54.2", "x y", [2, 3, 4, 5]),
        (TWO_SHOPS, "x y", [3, 4, 5]),
        (TWO_SHOPS.replace(" /  / ", " / "), "x y", [3, 4, 5]),
        (f"{TWO_SHOPS} /  / Shop C / x,y / 5,5", "x y", [3, 4, 5]),
        (TWO_SHOPS.replace("Shop B", "Shop A"), "x y", [3, 4, 5, 9, 10, 11]),
        (TWO_SHOPS.replace("Shop B", "Shop A (continued)"), "x y", [3, 4, 5, 9, 10, 11]),
        ("North / x,y" + " / 1,2" * 50 + " /  / South / x,y / 3,4", "x y", [*range(3, 53), 56]),
        (TWO_SHOPS + " / 4,5" * 20, "x y", [3, 4, 5]),
        (TWO_SHOPS.replace("Shop ", "Shop:,"), "x y", [3, 4, 5]),
        ("x,y / 1,3 / 2,5 /  / x,y" + " / 4,9" * 20, "x y", [2, 3, *range(6, 26)]),
        ("k,x,rate,cost / ,1037,2.1,0.4 / /,112,2,0.3 / /b,231,3,0.5 / /c,305,1,0.2 / /d,389,2.5,0.6", "k x rate cost", [3, 4, 5, 6]),
        ("year,x,rate,cost / 2020,112,2,0.3 / 2021,231,3,0.5 / 2022,305,1,0.2 / 2023,389,2.5,0.6 / ,1037,2.1,0.4", "year x rate cost", [2, 3, 4, 5]),
        (QUESTIONS, "Q1 Q2", [4, 5, 6]),
        ("Id,Q1,Q2 / Response ID,Your age,Hours of sleep / R1,20,8 / R2,30,7", "Id Q1 Q2", [3, 4]),
        ("Label;Deaths;Codes / id;000123456; / Updated;29/07/2021 12:00; / Period;; / 2020-01;10;A / 2020-02;12;A / 2020-03;15;A", "Label Deaths Codes", [5, 6, 7]),
        ("shop,x / " + " / ".join(f"{n},{n % 3}" for n in range(8)) + " /  / Leeds,4 / York,5", "shop x", [*range(2, 10), 11, 12]),
    ],
)  # fmt: skip
def test_which_rows_are_data(frame_of, text, names, rows):
    frame = frame_of(text)
    assert (list(frame), list(frame.index)) == (names.split(), rows)


@pytest.mark.parametrize(
    ("text", "keep", "rows"),
    [
        (f"{SHOPS} / Total,100,202", [6], [2, 3, 4, 5, 6]),
        (f"{SHOPS} / Source: 2023,1,2", [6], [2, 3, 4, 5, 6]),
        (TWO_SHOPS, [9, 11], [3, 4, 5, 9, 11]),
        (QUESTIONS, [2], [2, 4, 5, 6]),
        ("5,6 /  / x,y / 1,2 / 3,4 / 6,7 / 8,9", [1], [1, 4, 5, 6, 7]),
        ("2019,2020 / 1500,1700 / 900,1150", [1], [1, 2, 3]),
        ("x,y / 1,2 / 5,1,400 / 3,4", [3, 4], [2, 3, 4]),
    ],
)
def test_any_row_can_be_kept(frame_of, text, keep, rows):
    assert list(frame_of(text).index) != rows
    assert list(frame_of(text, keep_rows=keep).index) == rows


@pytest.mark.parametrize(("rows", "cause"), [([9], "no row 9"), ([0], "from 1"), ("a", "from 1")])
def test_a_row_to_keep_must_exist(table, rows, cause):
    with pytest.raises(InputError, match=cause):
        table(SHOPS, keep_rows=rows)
