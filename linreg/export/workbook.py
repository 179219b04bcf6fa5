"""An Excel workbook: the tables, and a what-if sheet of live formulas."""

from datetime import datetime, time
from io import BytesIO
from itertools import count
from typing import Any

import pandas as pd
from xlsxwriter import Workbook

from linreg.base import words
from linreg.checks import Check
from linreg.checks.highlights import the_rest
from linreg.export import tables
from linreg.export.cover import Cover
from linreg.export.formulas import write_what_if
from linreg.forecasting import wording
from linreg.forecasting.future import future_table
from linreg.forecasting.outlook import Outlook
from linreg.model import whatif
from linreg.model.answer import Answer, answer, which_fit
from linreg.model.model import Model

_APART = "All below, and every sheet but Forecast, is about the plain regression."


def workbook(
    model: Model,
    check: Check | None = None,
    shown: Answer | None = None,
    cover: Cover | None = None,
    outlook: Outlook | None = None,
) -> bytes:
    """Users' text is only ever written with `write_string`, so it can never become a formula."""
    content, shown = BytesIO(), shown or answer(model, whatif.typical_case(model))
    with Workbook(content, {"in_memory": True}) as book:
        _summary(book, model, check, (cover or Cover()).over(model, outlook), outlook)
        if outlook:
            planned = future_table(outlook.series)
            _table(book, "Forecast", pd.concat([outlook.table.set_index("date"), planned], axis=1))
        write_what_if(book, shown)
        if model.scenarios:
            found = whatif.compare(model, shown.level)
            answers, notes = (
                found[["prediction", "exact", "lower", "upper", "difference"]],
                found["note"],
            )
            if model.design.target.style.time:
                answers = answers.map(words.clock, na_action="ignore")
            _table(
                book, "Scenarios", pd.concat([whatif.scenario_table(model), answers, notes], axis=1)
            )
        _table(book, "Coefficients", tables.terms(check or model))
        if check:
            _table(
                book, "Statistics", pd.DataFrame({"value": check.statistics}).rename(index=_spaced)
            )
            if drivers := [d.to_dict() | {"with": ", ".join(d.tied)} for d in check.drivers]:
                _table(book, "Drivers", pd.DataFrame(drivers).set_index("input"))
            _table(book, "Inputs that matter", check.held_out.importance.rename(columns=_spaced))
        for sheet in book.worksheets():
            sheet.set_landscape()
            sheet.fit_to_pages(1, 0)
    return content.getvalue()


def _summary(
    book: Workbook, model: Model, check: Check | None, cover: Cover, outlook: Outlook | None
) -> None:
    sheet, rows = book.add_worksheet("Summary"), count()
    sheet.hide_gridlines(2)
    sheet.set_column(0, 0, 100)
    heading = book.add_format({"bold": True, "font_size": 13})
    wrapped = book.add_format({"text_wrap": True, "valign": "top"})
    drivers = (
        [*check.highlights, the_rest(model.design, check.drivers, brief=False)] if check else []
    )
    sections = [
        (cover.heading(model), [cover.byline(model), *cover.conclusion.splitlines()]),
        ("The forecast", wording.every_sentence(outlook) if outlook else []),
        ("Not the forecast", [_APART] if outlook else []),
        ("How far to trust it", check.verdict_on(model) if check else []),
        ("What matters most", drivers),
        ("The model", [model.equation, which_fit(model)]),
        ("Every effect", check.effects if check else []),
        ("Notes and warnings", model.notes),
    ]
    for title, given in sections:
        if lines := list(filter(None, given)):
            sheet.write_string(next(rows), 0, title, heading)
            for line in [*lines, ""]:
                sheet.set_row(row := next(rows), 15 * (1 + len(line) // 100))
                sheet.write_string(row, 0, line, wrapped)


def _table(book: Workbook, name: str, table: pd.DataFrame) -> None:
    sheet, bold = book.add_worksheet(name), book.add_format({"bold": True, "bottom": 1})
    dates = [book.add_format({"num_format": f"yyyy-mm-dd{clock}"}) for clock in ("", " hh:mm")]
    sheet.freeze_panes(1, 1)
    for column, heading in enumerate([table.index.name or "", *table.columns]):
        sheet.write_string(0, column, heading, bold)
    for row, cells in enumerate(table.itertuples(), start=1):
        for column, cell in enumerate(words.defined(cells)):
            if isinstance(cell, str):
                sheet.write_string(row, column, cell)
            elif isinstance(cell, datetime):
                sheet.write_datetime(row, column, cell, dates[cell.time() != time()])
            elif cell is not None:
                sheet.write_number(row, column, cell)
    sheet.autofit(350)


def _spaced(name: Any) -> str:
    return str(name).replace("_", " ")
