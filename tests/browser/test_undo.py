"""No action drops a choice silently."""

import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
from playwright.sync_api import expect

from benchmarks.browser import enter, go, settle, upload

ROWS = "code,x,z,y / " + " / ".join(
    f"{n % 3},{n + 1},{-999 if n == 4 else n * 7 % 5},{(n + 1) ** 2 + n % 3 + n % 4}"
    for n in range(30)
)


def choose(page, label, option):
    box = page.get_by_role("combobox", name=label)
    box.evaluate("box => box.scrollIntoView({block: 'center'})")
    settle(page)  # A list closes if the page scrolls.
    box.click()
    box.fill(option)
    page.get_by_role("option", name=option, exact=True).click()
    settle(page)
    box.blur()
    settle(page)


def tab(page, name):
    page.get_by_role("tab", name=name).click()
    settle(page)


def set_kind(page, place, kind):
    tab(page, "Columns")
    grid = page.get_by_test_id("stDataFrame")
    grid.scroll_into_view_if_needed()
    grid.locator("canvas").first.click(
        position={"x": 20, "y": 33 * (place + 1.5)}, force=True, delay=80
    )
    page.keyboard.press("ArrowRight", delay=150)
    page.keyboard.press("Enter", delay=150)
    page.get_by_role("option", name=kind, exact=True).click()
    settle(page)


def equation(page):
    return page.locator("strong", has_text=" = ").first


@pytest.fixture
def page(visit, write):
    """On a table, with the logarithm of x."""
    page = visit()
    upload(page, write(ROWS))
    # The search's offer moves the controls under it when it arrives.
    page.get_by_text(re.compile("misses by \\d+% less|Nothing beats")).first.wait_for()
    settle(page)
    page.get_by_text("Curves, logarithms and more").click()
    choose(page, "Logarithm of", "x")
    expect(equation(page)).to_contain_text("log(x)")
    return page


def test_a_kind_keeps_the_forms_and_a_corrected_file_keeps_everything(page, write):
    set_kind(page, 0, "category")
    page.get_by_role("button", name="Treat −999 as a gap").click()
    expect(page.get_by_role("button", name="Undo: add gap code")).to_be_visible()
    expect(equation(page)).to_contain_text("log(x)")
    upload(page, write(ROWS.replace("0,1,0,1 ", "0,1,0,2 "), "corrected.csv"))
    expect(page.get_by_text("the rows went from 29 to 29")).to_be_visible()
    for term in ("code[1]", "log(x)"):
        expect(equation(page)).to_contain_text(term)
    upload(page, write(ROWS.replace("0,1,0,1 ", "0,0,0,2 "), "zero.csv"))
    expect(page.get_by_text("“x” is 0 in row 2")).to_be_visible()
    page.get_by_role("button", name="Go back to it").click()
    expect(equation(page)).to_contain_text("log(x)")


def test_there_is_a_way_back_from_a_header_row_a_wrong_file_and_a_sample(page, write):
    before = equation(page).inner_text()
    tab(page, "How it was read")
    enter(page, "Header row (0 for none)", 0)
    expect(equation(page)).to_contain_text("column")
    enter(page, "Header row (0 for none)", 1)
    expect(equation(page)).to_have_text(before)
    upload(page, write("a,b / 1,2 / 2,5 / 3,5", "wrong.csv"))
    page.get_by_role("button", name="Undo: open wrong.csv").click()
    expect(equation(page)).to_have_text(before)
    expect(page.get_by_role("button", name="Redo: open wrong.csv")).to_be_visible()
    page.get_by_text("320 restaurants").click()
    page.get_by_role("button", name="Back to my work").first.click()
    expect(equation(page)).to_have_text(before)


def test_a_sample_is_as_it_was_left(visit):
    page = visit()
    page.get_by_text("Curves, logarithms and more").click()
    choose(page, "Logarithm of", "population (10,000s)")
    page.get_by_text("320 restaurants").click()
    expect(equation(page)).to_contain_text("seats")
    page.get_by_test_id("stRadio").get_by_text("Profit by city size").click()
    expect(equation(page)).to_contain_text("log(population")


def test_a_sheet_without_a_column_whose_kind_was_set_opens(visit, tmp_path):
    book = openpyxl.Workbook()
    for row in ROWS.split(" / "):
        book.active.append(row.split(","))
    small = book.create_sheet("Small")
    for row in (["a", "b"], [1, 2], [2, 5], [3, 5]):
        small.append(row)
    book.save(tmp_path / "t.xlsx")
    page = visit()
    upload(page, tmp_path / "t.xlsx")
    set_kind(page, 0, "category")
    tab(page, "How it was read")
    choose(page, "Sheet", "Small")
    expect(equation(page)).to_contain_text("b = ")
    choose(page, "Sheet", "Sheet")
    expect(equation(page)).to_contain_text("code[1]")


def test_a_double_click_is_one_change(visit, tmp_path):
    a, b, noise = np.random.default_rng(0).normal(size=(3, 300))
    pd.DataFrame({"a": a, "b": b, "y": a * a + 2 * b * b + noise}).to_csv(
        tmp_path / "t.csv", index=False
    )
    page = visit()
    upload(page, tmp_path / "t.csv")
    go(page, "Check")
    tab(page, "Warnings")
    page.get_by_role("button", name="Give “b” degree 2").dblclick(delay=250)
    settle(page)
    expect(page.get_by_role("button", name="Give “a” degree 2")).to_be_visible()
    go(page, "Predict")
    tab(page, "Scenarios")
    page.get_by_label("Name for the present case").fill("Plan")
    page.get_by_role("button", name="Add scenario").dblclick(delay=250)
    settle(page)
    page.get_by_role("button", name="Undo: add scenario Plan").click()
    expect(page.get_by_role("button", name="Undo: set the degree of b")).to_be_visible()


def test_a_download_has_the_value_that_was_typed_but_not_entered(visit, tmp_path):
    page = visit()
    go(page, "Predict")
    for value in (6.5, 7.25, 8.125):
        page.get_by_role("spinbutton", name="population").fill(str(value))
        with page.expect_download() as waiting:
            page.get_by_role("button", name="Workbook (Excel)").click()
        waiting.value.save_as(tmp_path / "model.xlsx")
        assert openpyxl.load_workbook(tmp_path / "model.xlsx")["What if"]["B10"].value == value


def test_the_score_tab_and_the_plot_are_as_they_were_left(page, write):
    choose(page, "Plot against", "z")
    go(page, "Predict")
    tab(page, "Score a file")
    page.get_by_test_id("stMain").locator("input[type=file]").set_input_files(
        write(ROWS, "new.csv")
    )
    expect(page.get_by_text("30 rows with an actual “y”")).to_be_visible()
    tab(page, "Why")
    go(page, "Data")
    expect(page.get_by_role("combobox", name="Plot against")).to_have_value("z")
    go(page, "Predict")
    tab(page, "Score a file")
    expect(page.get_by_text("30 rows with an actual “y”")).to_be_visible()


def test_a_refusal_stands_beside_its_control(page):
    choose(page, "Logarithm of", "code")
    expect(
        page.get_by_test_id("stExpander").get_by_text("“code” is 0 in row 2")
    ).to_be_in_viewport()
