import datetime
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlsxwriter

from linreg.base.errors import InputError
from linreg.reading import ReadOptions, content, read


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def test_workbook_cells_keep_every_digit_and_their_row_numbers(cells):
    day = datetime.datetime(2024, 1, 2)
    rows = [[], [None, "x", "d", "t"], [None, 0.1234567890123456, day, "a"], [None, 1e-12, day, 7]]
    found = read(workbook(data=rows))
    assert cells(found.frame) == {
        "x": [0.1234567890123456, 1e-12],
        "d": ["2024-01-02"] * 2,
        "t": ["a", "7"],
    }
    assert list(found.frame.index) == [3, 4]


def test_stored_numbers_are_never_doubtful_but_text_can_be(cells):
    found = read(workbook(data=[["a", "b"], [1.234, "50.000"], [2.345, "1.234"], [3, "1.200,5"]]))
    assert cells(found.frame) == {"a": [1.234, 2.345, 3], "b": [50000, 1234, 1200.5]}


def test_the_largest_sheet_is_read_unless_one_is_named():
    data = workbook(notes=[["n"], [1]], data=[["x", "y"], [1, 2], [3, 4]])
    found = read(data)
    assert (found.options.sheet, found.sheets) == ("data", ("Sheet", "notes", "data"))
    assert list(read(data, ReadOptions(sheet="Notes")).columns) == ["n"]
    with pytest.raises(InputError, match="“notes” and “data”"):
        read(data, ReadOptions(sheet="other"))


def ods(rows):
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        space = 'xmlns:{0}="urn:oasis:names:tc:opendocument:xmlns:{0}:1.0"'
        spaces = " ".join(map(space.format, ["table", "office", "text"]))
        table = f'<table:table table:name="a" {spaces}>{rows}</table:table>'
        archive.writestr("content.xml", table)
    return saved.getvalue()


def test_ods(cells):
    rows = [
        '<table:table-cell office:value-type="string"><text:p>size</text:p></table:table-cell>',
        '<table:table-cell office:value-type="percentage" office:value="0.097"></table:table-cell>',
    ]
    data = ods("".join(f"<table:table-row>{row}</table:table-row>" for row in rows))
    assert cells(read(data).frame) == {"size": [0.097]}


def test_ods_durations(cells):
    cell = '<table:table-cell office:value-type="time" office:time-value="PT{}H30M00S"/>'
    rows = (f"<table:table-row>{cell.format(hours)}</table:table-row>" for hours in ("05", "30"))
    found = read(ods("".join(rows)), ReadOptions(header_row=0, kinds={"column 1": "category"}))
    assert cells(found.frame) == {"column 1": ["5:30:00", "30:30:00"]}


def test_ods_labels_go_down_their_merged_rows(cells):
    def row(first, second):
        margin = '<table:table-cell table:number-columns-repeated="2"/>'
        return f"<table:table-row>{margin}{first}{second}</table:table-row>"

    text = '<table:table-cell office:string-value="{}" table:number-rows-spanned="{}"/>'.format
    rows = [
        '<table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row>',
        row(text("group", 1), text("y", 1)),
        row(text("A", 2), text(3, 1)),
        row("<table:covered-table-cell/>", text(5, 1)),
        row(text("B", 1), text(8, 1)),
        row("<table:table-cell/>", text(9, 1)),
    ]
    found = read(ods("".join(rows)))
    assert cells(found.frame) == {"group": ["A", "A", "B", None], "y": [3, 5, 8, 9]}


def test_a_workbook_that_claims_billions_of_cells_is_refused():
    data = ods(
        '<table:table-row table:number-rows-repeated="1000000"><table:table-cell office:value="1" '
        'office:value-type="float" table:number-columns-repeated="16000"/></table:table-row>'
    )
    with pytest.raises(InputError, match="damaged"):
        read(data)


@pytest.mark.parametrize("corner", ["XFD9000", "AW1000000"])
def test_a_stray_cell_in_a_far_corner_is_refused(corner):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active[corner] = 1
    book.save(saved := io.BytesIO())
    with pytest.raises(InputError, match="stray cells"):
        read(saved.getvalue())


def test_a_workbooks_percent_and_currency_formats_are_kept(tmp_path):
    forms = ["0.0%", "[$€-407]#,##0", '0"%"', "[$-409]0.00", '_("$"* #,##0_)', "0.00"]
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        for at, form in enumerate(forms):
            sheet.write(2, 2 + at, "abcdef"[at])
            sheet.write_column(3, 2 + at, [0.097, 0.25, 0.5], book.add_format({"num_format": form}))
    table = read(tmp_path / "t.xlsx")
    styles = [(c.style.percent, c.style.currency) for c in table.columns.values()]
    assert styles == [(True, ""), (False, "€"), (False, ""), (False, ""), (False, "$"), (False, "")]
    assert table.frame["a"].tolist() == [0.097, 0.25, 0.5]


LINE = [["x", "y"], [1, 3], [2, 5], [3, 7]]


def edited(data, change):
    book = openpyxl.load_workbook(io.BytesIO(data))
    change(book)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def test_a_hidden_sheet_gives_way_and_hidden_rows_are_noted(cells):
    def hide(book):
        book["old"].sheet_state = "hidden"
        book["new"].row_dimensions[3].hidden = True

    data = edited(workbook(old=LINE + [[9, 9]] * 5, new=LINE), hide)
    found = read(data)
    assert cells(found.frame) == {"x": [1, 2, 3], "y": [3, 5, 7]}
    assert "“old”" in found.notes[0] and "hidden rows" in found.notes[1]
    assert read(data, ReadOptions(sheet="old")).row_count == 8


def test_merged_labels_go_down_their_rows_and_a_title_stays_one(cells):
    def merge(book):
        for area in "B1:D2", "B4:B6", "B7:B10":
            book["data"].merge_cells(area)

    body = [[None, label, x, 2 * x] for label in "AB" for x in (1, 2, 3)]
    rows = [[None, "Sales"], [], [None, "group", "x", "y"], *body]
    found = read(edited(workbook(data=rows), merge))
    assert cells(found.frame) == {"group": list("AAABBB"), "x": [1, 2, 3] * 2, "y": [2, 4, 6] * 2}


@pytest.mark.parametrize("engine", ["openpyxl", "xlsxwriter"])
def test_formulas_without_values_are_refused_unless_they_are_totals(cells, engine):
    def saved(**columns):
        pd.DataFrame(columns).to_excel(book := io.BytesIO(), index=False, engine=engine)
        return book.getvalue()

    with pytest.raises(InputError, match=r"“y”.*B2.*Open.*save"):
        read(saved(x=[1, 2, 3], y=["=A2*2", "=A3*2", "=A4*2"]))
    found = read(saved(x=[1, 2, "=SUM(A2:A3)"], y=[3, 5, "=SUM(B2:B3)"]))
    assert cells(found.frame) == {"x": [1, 2], "y": [3, 5]}


def repacked(data, old, new):
    with zipfile.ZipFile(io.BytesIO(data)) as book, zipfile.ZipFile(out := io.BytesIO(), "w") as to:
        for name in book.namelist():
            to.writestr(name, book.read(name).replace(old, new))
    return out.getvalue()


@pytest.mark.parametrize("error", [b"#SPILL!", b"#CALC!", b"#GETTING_DATA"])
def test_newer_errors_are_gaps(cells, error):
    data = workbook(data=[*LINE, [4, "#N/A"], [5, 11]], other=[["#N/A"]])
    assert cells(read(repacked(data, b"#N/A", error)).frame)["y"] == [3, 5, 7, None, 11]


def test_a_bad_checksum_is_damage():
    data = repacked(workbook(data=LINE), b"", b"")
    for old, new in (b"<v>7</v>", b"<v>8</v>"), (b"Calibri", b"Calibre"):
        with pytest.raises(InputError, match="damaged"):
            read(data.replace(old, new))


def test_the_decimal_mark_is_for_text_only(cells):
    data = workbook(data=[["a", "b"], [1.5, "2,5"], [1.234, "1.234"], [1e-7, 0.25]])
    found = read(data, ReadOptions(decimal=","))
    assert cells(found.frame) == {"a": [1.5, 1.234, 1e-7], "b": [2.5, 1234, 0.25]}


@pytest.mark.parametrize("from_1904", [False, True])
def test_times_and_durations_are_not_dates(cells, from_1904):
    spans = [datetime.timedelta(hours=hours) for hours in (5, 24, 2000.5)]
    times = [datetime.time(0), datetime.time(9, 5, 7), datetime.time(23, 30)]
    days = [datetime.datetime(1905, 1, day) for day in (1, 2, 3)]
    rows = [["span", "time", "day", "y"], *zip(spans, times, days, [1, 2, 4], strict=True)]
    with xlsxwriter.Workbook(saved := io.BytesIO(), {"date_1904": from_1904}) as book:
        sheet = book.add_worksheet()
        for at, form in enumerate(["[h]:mm", "h:mm", "yyyy-mm-dd", "0"]):
            sheet.write_column(
                0, at, [row[at] for row in rows], book.add_format({"num_format": form})
            )
    kinds = {"span": "category", "time": "category"}
    found = cells(read(saved.getvalue(), ReadOptions(kinds=kinds)).frame)
    assert found["span"] == ["5:00:00", "24:00:00", "2000:30:00"]
    assert found["time"] == ["0:00:00", "9:05:07", "23:30:00"]
    assert found["day"] == ["1905-01-01", "1905-01-02", "1905-01-03"]


def test_what_a_workbook_expands_to_is_limited(monkeypatch):
    monkeypatch.setattr(content, "MAX_BYTES", 10_000)
    with pytest.raises(InputError, match="expands to"):
        read(workbook(data=[["x"]] * 300))


def test_late_fractions_in_a_long_sheet_raise_no_doubt(cells):
    late = [7] * 400 + [1.5, 1.234] * 200
    rows = [[value, "2,5", 0.1 * row] for row, value in enumerate(late)]
    table = read(workbook(data=[["late", "comma", "exact"], *rows, [], ["Source: us"]]))
    assert cells(table.frame[["late", "comma"]]) == {"late": late, "comma": [2.5] * 800}
    np.testing.assert_allclose(table.frame["exact"], 0.1 * np.arange(800), rtol=1e-15)
    assert [note[:17] for note in table.notes] == ["Left out row 803:"]
