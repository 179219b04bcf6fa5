"""The workbook's what-if sheet, and the sheet of workings behind it. Both follow the recipe.

Each formula is written with its present value, for viewers that do not calculate.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from xlsxwriter import Workbook
from xlsxwriter.utility import xl_range_abs, xl_rowcol_to_cell

from linreg.export.recipe import Recipe, recipe
from linreg.model.answer import Answer, which_fit
from linreg.model.prediction import beyond
from linreg.terms.expressions import Tree, evaluate
from linreg.terms.variables import Variable

SERIAL_OF_1970 = 25_569
FIRST_INPUT_ROW = 9
HEADINGS = ("name", "value", "parameter", "column", "θ", "exact θ", "whitened", "levels")
NAME, VALUE, PARAMETER, COLUMN, THETA, EXACT, WHITENED, LEVELS, INVERSE = range(9)
_FUNCTIONS = {
    "add": "({}+{})",
    "subtract": "({}-{})",
    "multiply": "({}*{})",
    "divide": "({}/{})",
    "power": "({}^{})",
    "equal": "IF({}={},1,0)",
    "greater": "IF({}>{},1,0)",
    "maximum": "MAX({},{})",
    "minimum": "MIN({},{})",
    "floor": "INT({})",
    "remainder": "MOD({},{})",
    "log": "LN({})",
    "exp": "EXP({})",
    "sqrt": "SQRT({})",
    "negative": "(-{})",
    "stdtr": "_xlfn.T.DIST({1},{0},TRUE)",
}


def formula(tree: Tree, cells: Mapping[str, str]) -> str:
    if isinstance(tree, list) and tree[0] == "interp":
        return _ramps(formula(tree[1], cells), **tree[2])
    if isinstance(tree, list):
        return _FUNCTIONS[tree[0]].format(*(formula(each, cells) for each in tree[1:]))
    return cells[tree] if isinstance(tree, str) else f"({tree!r})"


def _ramps(x: str, knots: list[float], heights: list[float]) -> str:
    """A piecewise-linear function, as its first height and a ramp that begins at each knot."""
    slopes = np.diff(heights) / np.maximum(np.diff(knots), 1e-300)
    turns = np.diff(slopes, prepend=0, append=0).tolist()
    at, by = ("{" + ",".join(map(repr, numbers)) + "}" for numbers in (knots, turns))
    held = f"MIN({x},{knots[-1]!r})"
    return f"({heights[0]!r}+SUMPRODUCT(({held}>{at})*({held}-{at})*{by}))"


def write_what_if(book: Workbook, answer: Answer) -> None:
    front, back = book.add_worksheet("What if"), book.add_worksheet("Workings")
    model, plan = answer.model, recipe(answer)
    inputs, target = model.design.active_inputs, model.design.target
    names = [*(f"x{i}" for i in range(len(inputs))), "fitted", "exact", "leverage", *plan.steps]
    cells = {
        name: f"Workings!{xl_rowcol_to_cell(row, VALUE, True, True)}"
        for row, name in enumerate(names, start=1)
    }
    cells["goal"] = "'What if'!$E$4"
    back.write_row(0, 0, [*HEADINGS, "inverse of R"], book.add_format({"bold": True}))
    back.set_column(NAME, LEVELS, 18)
    _write_inputs(book, front, back, answer)
    now = _write_workings(back, answer, plan, cells)

    front.hide_gridlines(2)
    front.set_column(0, 0, 34)
    front.set_column(1, 4, 20)
    title = book.add_format({"bold": True, "font_size": 13})
    front.write_string(0, 0, f"Predicted {model.target}", title)
    front.write_string(1, 0, f"Change the yellow cells. {which_fit(model)} {answer.caveat}".strip())
    labels = {"predicted": "Prediction"}
    if model.status == "stopped":
        labels = {"predicted": "Where the run stopped", "exactly": "Exact prediction"}
    if answer.has_range:
        span = f"{answer.level:.0%} range for one case"
        labels |= {"lower": f"{span}, from", "upper": f"{span}, to"}
    for row, (key, label) in enumerate(labels.items(), start=3):
        look = book.add_format({"num_format": _number_format(target), "bold": row == 3})
        front.write_string(row, 0, label)
        front.write_formula(row, 1, cells[key], look, now[key])
    if "chance" in plan.steps:
        front.write_column(3, 3, ["Target to reach", "Chance of that or more"])
        front.write_number(3, 4, answer.goal, _to_type_in(book, target))
        percent = book.add_format({"num_format": "0%"})
        front.write_formula(4, 4, cells["chance"], percent, now["chance"])

    warning = book.add_format({"font_color": "#9a4a00"})
    places = [*((FIRST_INPUT_ROW + i, 4) for i in range(len(inputs))), (FIRST_INPUT_ROW - 2, 0)]
    texts = [
        "held at its limit" if v.name in model.design.held else "outside the data" for v in inputs
    ]
    texts += ["No row of the data combines such values."]
    distances = beyond(model, answer.case, answer.leverage)
    for place, test, text, distance in zip(places, plan.outside, texts, distances, strict=True):
        shown = f'IF({formula(test, cells)},"{text}","")'
        front.write_formula(*place, shown, warning, text if distance > 0 else "")


def _write_workings(
    back: Any, answer: Answer, plan: Recipe, cells: Mapping[str, str]
) -> dict[str, float]:
    """Returns the present value of every name."""
    model, size = answer.model, len(plan.theta)
    now = model.basis.matrix({name: np.array([value]) for name, value in answer.case.items()})[0]
    for j, name in enumerate(model.design.parameter_names):
        row, inverse = j + 1, [line[j] for line in plan.inverse_factor[: j + 1]]
        back.write_string(row, PARAMETER, name)
        back.write_formula(row, COLUMN, formula(plan.columns[j], cells), None, now[j])
        back.write_row(row, THETA, [plan.theta[j], plan.exact[j]])
        back.write_column(1, INVERSE + j, inverse)
        pair = ",".join(xl_range_abs(1, c, row, c) for c in (COLUMN, INVERSE + j))
        back.write_formula(row, WHITENED, f"SUMPRODUCT({pair})", None, now[: j + 1] @ inverse)
    columns, theta, exact, whitened = (
        xl_range_abs(1, c, size, c) for c in (COLUMN, THETA, EXACT, WHITENED)
    )
    sums = {
        "fitted": (
            f"{plan.offset!r}+SUMPRODUCT({columns},{theta})",
            plan.offset + now @ plan.theta,
        ),
        "exact": (f"{plan.offset!r}+SUMPRODUCT({columns},{exact})", plan.offset + now @ plan.exact),
        "leverage": (f"SUMSQ({whitened})", answer.leverage),
    }
    inputs = model.design.active_inputs
    values = {f"x{i}": answer.case[v.name] for i, v in enumerate(inputs)} | {
        "goal": answer.goal or 0
    }
    values |= {name: value for name, (_, value) in sums.items()}
    texts = {name: text for name, (text, _) in sums.items()}
    for name, step in plan.steps.items():
        texts[name], values[name] = formula(step, cells), float(evaluate(step, values))
    for row, (name, text) in enumerate(texts.items(), start=len(inputs) + 1):
        back.write_string(row, NAME, name)
        back.write_formula(row, VALUE, text, None, values[name])
    return values


def _to_type_in(book: Workbook, variable: Variable) -> Any:
    look = {"bg_color": "#fff6d6", "border": 4, "align": "right"}
    return book.add_format({"num_format": _number_format(variable), **look})


def _write_inputs(book: Workbook, front: Any, back: Any, answer: Answer) -> None:
    """The cells to type in, and in the workings each one's plain number."""
    headings = ["Input", "Value", "Lowest in the data", "Highest in the data"]
    front.write_row(FIRST_INPUT_ROW - 1, 0, headings, book.add_format({"bold": True, "bottom": 1}))
    next_level = 1
    for i, variable in enumerate(answer.model.design.active_inputs):
        row, value = FIRST_INPUT_ROW + i, answer.case[variable.name]
        cell, style = (
            f"'What if'!{xl_rowcol_to_cell(row, 1)}",
            {"num_format": _number_format(variable)},
        )
        yellow = _to_type_in(book, variable)
        front.write_string(row, 0, variable.name)
        gap = "NA()" if variable.fill is None else repr(float(variable.fill))
        if variable.levels:
            levels = xl_range_abs(next_level, LEVELS, next_level + len(variable.levels) - 1, LEVELS)
            for position, level in enumerate(variable.levels):
                back.write_string(next_level + position, LEVELS, level)
            front.write_string(row, 1, variable.plain(value), yellow)
            front.data_validation(
                row, 1, row, 1, {"validate": "list", "source": f"=Workings!{levels}"}
            )
            found = f"SUMPRODUCT(EXACT({levels},{cell})*ROW({levels}))"
            plain = f"IF({found}=0,{gap},{found}-{next_level + 1})"
            next_level += len(variable.levels)
        else:
            shift = SERIAL_OF_1970 * (variable.kind == "date")
            front.write_number(row, 1, value + shift, yellow)
            front.write_row(
                row, 2, [variable.low + shift, variable.high + shift], book.add_format(style)
            )
            plain = f"IF(ISNUMBER({cell}),{cell}-{shift},{gap})"
        back.write_string(i + 1, NAME, variable.name)
        back.write_formula(i + 1, VALUE, plain, None, value)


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
