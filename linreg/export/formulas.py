"""The workbook's what-if sheet, and the sheet of workings behind it. Both follow the recipe.

Each formula is written with its present value, for viewers that do not calculate.
"""

import math
from typing import Any

import numpy as np
from xlsxwriter import Workbook
from xlsxwriter.utility import xl_range_abs, xl_rowcol_to_cell

from linreg import whatif
from linreg.design import Variable
from linreg.export.recipe import Ingredient, recipe
from linreg.model import Model

SERIAL_OF_1970 = 25_569
FIRST_INPUT_ROW = 9
HEADINGS = ("input", "value", "parameter", "column", "θ", "exact θ", "whitened", "levels")
INPUT, VALUE, PARAMETER, COLUMN, THETA, EXACT, WHITENED, LEVELS, INVERSE = range(9)


def write_what_if(book: Workbook, model: Model, case: whatif.Case) -> None:
    front, back = book.add_worksheet("What if"), book.add_worksheet("Workings")
    design, plan = model.design, recipe(model)
    bold = book.add_format({"bold": True})
    back.write_row(0, 0, [*HEADINGS, "inverse of R"], bold)
    back.set_column(INPUT, LEVELS, 18)
    _write_inputs(book, front, back, model, case)

    size = len(plan.theta)
    columns, theta, exact, whitened = (
        xl_range_abs(1, c, size, c) for c in (COLUMN, THETA, EXACT, WHITENED)
    )
    now = model.basis.matrix({name: np.array([value]) for name, value in case.items()})[0]
    for j, name in enumerate(design.parameter_names):
        row, inverse = j + 1, [line[j] for line in plan.inverse_factor[: j + 1]]
        product = "*".join(map(_ingredient, plan.columns[j])) or "1"
        back.write_string(row, PARAMETER, name)
        back.write_formula(row, COLUMN, f"={product}-({plan.origin[j]!r})", None, now[j])
        back.write_row(row, THETA, [plan.theta[j], plan.exact[j]])
        back.write_column(1, INVERSE + j, inverse)
        ranges = (
            xl_range_abs(1, COLUMN, row, COLUMN),
            xl_range_abs(1, INVERSE + j, row, INVERSE + j),
        )
        back.write_formula(
            row, WHITENED, "=SUMPRODUCT({},{})".format(*ranges), None, now[: j + 1] @ inverse
        )

    fitted = f"{plan.offset!r}+SUMPRODUCT(Workings!{columns},Workings!{{}})".format
    margin = f"{plan.width!r}*SQRT(1+SUMSQ(Workings!{whitened}))"
    answers = [("prediction", "Prediction", fitted(theta))]
    if model.status == "stopped":
        answers = [("prediction", "Where the run stopped", fitted(theta))]
        answers += [("exact", "Exact prediction", fitted(exact))]
    if math.isfinite(plan.width):
        answers += [("lower", "95% range for one case, from", f"{fitted(exact)}-{margin}")]
        answers += [("upper", "95% range for one case, to", f"{fitted(exact)}+{margin}")]
    front.hide_gridlines(2)
    front.set_column(0, 0, 34)
    front.set_column(1, 3, 18)
    front.write_string(
        0, 0, f"Predicted {model.target}", book.add_format({"bold": True, "font_size": 13})
    )
    fault = model.error_shape and model.error_shape.fault
    rough = f" The errors are {fault}, so the range is rough." if fault else ""
    front.write_string(1, 0, f"Change the yellow cells. {whatif.which_fit(model)}{rough}")
    found = whatif.answer(model, case)
    for row, (key, label, formula) in enumerate(answers, start=3):
        look = book.add_format({"num_format": _number_format(design.target), "bold": row == 3})
        front.write_string(row, 0, label)
        front.write_formula(
            row, 1, f"=EXP({formula})" if design.target.log else f"={formula}", look, found[key]
        )


def _write_inputs(book: Workbook, front: Any, back: Any, model: Model, case: whatif.Case) -> None:
    """The cells to type in, and in the workings each one's plain number, after any logarithm."""
    headings = ["Input", "Value", "Lowest in the data", "Highest in the data"]
    front.write_row(FIRST_INPUT_ROW - 1, 0, headings, book.add_format({"bold": True, "bottom": 1}))
    next_level = 1
    for i, variable in enumerate(model.design.active_inputs):
        row, value = FIRST_INPUT_ROW + i, case[variable.name]
        cell, style = (
            f"'What if'!{xl_rowcol_to_cell(row, 1)}",
            {"num_format": _number_format(variable)},
        )
        yellow = book.add_format(style | {"bg_color": "#fff6d6", "border": 4, "align": "right"})
        front.write_string(row, 0, variable.name)
        if variable.levels:
            levels = xl_range_abs(next_level, LEVELS, next_level + len(variable.levels) - 1, LEVELS)
            for position, level in enumerate(variable.levels):
                back.write_string(next_level + position, LEVELS, level)
            front.write_string(row, 1, variable.plain(value), yellow)
            front.data_validation(
                row, 1, row, 1, {"validate": "list", "source": f"=Workings!{levels}"}
            )
            found = f"SUMPRODUCT(EXACT({levels},{cell})*ROW({levels}))"
            formula = f"IF({found}=0,NA(),{found}-{next_level + 1})"
            next_level += len(variable.levels)
        else:
            shift = SERIAL_OF_1970 * (variable.kind == "date")
            front.write_number(row, 1, value + shift, yellow)
            front.write_row(
                row, 2, [variable.low + shift, variable.high + shift], book.add_format(style)
            )
            outside = f'=IF(OR(B{row + 1}<C{row + 1},B{row + 1}>D{row + 1}),"outside the data","")'
            front.write_formula(row, 4, outside, book.add_format({"font_color": "#9a4a00"}), "")
            number = f"LN({cell})" if variable.log else f"{cell}-{shift}"
            formula = f"IF(ISNUMBER({cell}),{number},NA())"
        back.write_string(i + 1, INPUT, variable.name)
        back.write_formula(
            i + 1, VALUE, "=" + formula, None, variable.transform(np.array([value]))[0]
        )


def _ingredient(part: Ingredient) -> str:
    x = xl_rowcol_to_cell(part.input + 1, VALUE, True, True)
    if part.level is not None:
        return f"IF({x}={part.level},1,0)"
    if not part.polynomial:
        return x
    horner = repr(part.polynomial[0])
    for weight in part.polynomial[1:]:
        horner = f"({horner})*({x}-({part.centre!r}))*{part.scale!r}+({weight!r})"
    return f"({horner})" + f"*({x}*{part.unit!r})^{part.floor}" * bool(part.floor)


def _number_format(variable: Variable) -> str:
    if variable.kind != "number":
        return "@" if variable.levels else "yyyy-mm-dd" + " hh:mm" * variable.timed
    if variable.style.time:
        return "[h]:mm:ss"
    if variable.style.percent:
        return "0.00%"
    if max(-variable.low, variable.high) < 10_000 and not variable.style.currency:
        return "General"
    currency = variable.style.currency.replace('"', "")
    return f'"{currency}"#,##0' + ".00" * (max(-variable.low, variable.high) < 10_000)
