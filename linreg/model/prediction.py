"""Predictions and their ranges for new rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from operator import or_
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtri

from linreg.base import words
from linreg.base.errors import InputError
from linreg.base.threads import blas_for, in_threads
from linreg.base.values import Array, Style, Values
from linreg.model.fitted import FittedModel
from linreg.model.ranges import Position
from linreg.reading import NewRows, match_name
from linreg.reading.names import pair_names
from linreg.reading.table import Column
from linreg.rows.blocks import Block
from linreg.terms.design import Design
from linreg.terms.variables import Variable

NUMBERS = ("prediction", "exact", "lower", "upper", "mean_lower", "mean_upper", "leverage")
CHUNK_CELLS = 500_000


def columns_like(design: Design) -> dict[str, Column]:
    """How the training file's columns were read, for reading new files alike."""
    own = {v.name: Column(v.name, v.kind, _style_for_new_cells(v)) for v in design.variables}
    return {**design.filter.columns, **own}


def _style_for_new_cells(variable: Variable) -> Style:
    """Two-digit years fall in the hundred years around the training dates, however written."""
    if variable.kind != "date" or variable.style.first_year:
        return variable.style
    ends = variable.decode(np.array([variable.low, variable.high]))
    first, last = (1970 + ends.astype("datetime64[Y]").astype(int)).tolist()
    if last - first >= 100:
        return variable.style
    return replace(variable.style, first_year=(first + last) // 2 - 49)


def estimate(model: FittedModel, values: Values, level: float = 0.95) -> dict[str, Array]:
    """The `NUMBERS` for cases given as plain numbers, in the target's own units.

    `prediction` is the run's. The rest belong to the exact solution: its prediction, the range for
    one new case, the range for the average of such cases, and the leverage.
    """
    if model.status == "diverged":
        raise InputError("This run diverged, so it predicts nothing. Lower the learning rate.")
    if not (isinstance(level, float | np.floating) and 0 < level < 1):
        raise InputError(f"The level must lie between 0 and 1, such as 0.95, not {level!r}.")
    basis, solution, restore = model.basis, model.solution, model.design.target.restore
    matrix = basis.compact(values)
    fitted = basis.predict(matrix, model.theta)
    prediction = restore(fitted)
    if solution is None:
        return dict.fromkeys(NUMBERS, np.full(len(matrix), np.nan)) | {"prediction": prediction}
    exact = fitted if model.status == "exact" else basis.predict(matrix, solution.theta)
    leverage = model.leverage(matrix)
    found = ranges(model, Position(exact, leverage, values), level)
    unknown = dict.fromkeys(NUMBERS, np.full(len(matrix), np.nan))
    return (
        unknown | found | {"prediction": prediction, "exact": restore(exact), "leverage": leverage}
    )


def exact_on_fitted_scale(model: FittedModel, values: Values) -> Array:
    """Before any logarithm is undone. A model with no exact solution gives its run's."""
    theta = model.solution.theta if model.solution else model.theta
    return model.basis.predict(model.basis.compact(values), theta)


def ranges(model: FittedModel, at: Position, level: float) -> dict[str, Any]:
    """For one new case and for the average of such cases, in the target's own units."""
    if model.errors is None:
        return {}
    ends = dict(zip(("lower", "upper"), model.errors.case_range(at, level), strict=True))
    if model.spec.least_squares:  # Any other fit is biased for the average, by an unknown amount.
        ends["mean_lower"], ends["mean_upper"] = model.errors.average_range(at, level)
    target = model.design.target
    ends = {name: target.possible(end) for name, end in ends.items()}
    if model.design.searched:  # An average can lie beyond nearly all of a skewed target's cases.
        own = target.restore(at.prediction)
        ends = {"lower": np.minimum(ends["lower"], own), "upper": np.maximum(ends["upper"], own)}
    return ends


def score(
    model: FittedModel,
    new: NewRows,
    level: float = 0.95,
    wanted: Sequence[str] = NUMBERS,
    *,
    as_stored: bool = False,
) -> pd.DataFrame:
    """The `NUMBERS` for each row, and the `problem` of any that has none.

    `as_stored` vouches that bare numbers are in the model's own units, where 10% is 0.1.
    """
    frame, variables = new.typed, model.design.active_inputs
    columns = {v.name: frame[_column_for(v, frame)] for v in variables}
    cases = Block(frame.index, {v.name: v.encode(columns[v.name]) for v in variables})
    scored = {name: np.empty(len(frame)) for name in wanted}
    size = max(CHUNK_CELLS // model.design.layout.width, 256)

    def fill(start: int) -> None:
        rows = slice(start, start + size)
        with np.errstate(all="ignore"):
            found = estimate(model, cases.take(rows).values, level)
        for name in wanted:
            scored[name][rows] = found[name]

    with blas_for(len(model.theta)):
        fill(0)  # Alone, so that what the model works out when first asked is worked out once.
        list(in_threads(fill, range(size, len(frame), size)))
    unclear = {} if as_stored else _unclear(variables, columns, new)
    failed = np.flatnonzero(reduce(or_, unclear.values(), ~np.isfinite(scored["prediction"])))
    problems = np.full(len(failed), "a value is infinite or too large", dtype=object)
    for variable in reversed(variables if len(failed) else ()):
        cells = columns[variable.name].iloc[failed]
        bad = np.isnan(variable.transform(cases.values[variable.name][failed]))
        problems[bad] = _reasons(variable, cells[bad])
    for reason, rows in unclear.items():
        problems[rows[failed]] = reason
    for at in np.flatnonzero(frame.index[failed].isin(new.doubts)):
        problems[at] = new.doubts[frame.index[failed[at]]]
    for numbers in scored.values():
        numbers[failed] = np.nan
    reasons, which = np.unique(problems.astype(str), return_inverse=True)
    codes = np.zeros(len(frame), dtype=np.int32)
    codes[failed] = which + 1
    problem = pd.Categorical.from_codes(codes, ["", *reasons.tolist()])
    return pd.DataFrame({**scored, "problem": problem}, index=frame.index, copy=False)


def usual_leverage(parameters: int, rows: int) -> float:
    """The most that bell-shaped inputs would give."""
    return float(1 + chdtri(parameters, 0.1 / rows)) / rows


def beyond(model: FittedModel, values: Mapping[str, Any], leverage: Any) -> list[Any]:
    """How far cases lie outside the data: in each active input, and last in their leverage.

    Above 0 is outside. Works on numbers, on arrays and on expressions.
    """
    highest = model.errors.highest_leverage if model.errors else None
    limit = highest * (1 + 1e-9) if highest else usual_leverage(len(model.theta), model.rows_used)
    distances = []
    for variable in model.design.active_inputs:
        x, (low, high) = values[variable.name], limits(model.design, variable)
        distances.append(np.maximum(low - x, x - high) / ((high - low) or 1))
    return [*distances, leverage - limit]


def limits(design: Design, variable: Variable) -> tuple[float, float]:
    """The data's range, or the limits within which the model holds the input."""
    return design.held.get(variable.name, (variable.low, variable.high))


def past_limits(design: Design, variable: Variable) -> str:
    """What to say of a value beyond them."""
    span = variable.span(*limits(design, variable))
    if variable.name in design.held:
        return f"“{variable.name}” is held within {span}"
    return f"outside the data: “{variable.name}” is not within {span}"


def outside(model: FittedModel, frame: pd.DataFrame, scored: pd.DataFrame) -> pd.Categorical:
    """How each row lies outside the data: by its gaps, and its furthest input or leverage."""
    inputs = model.design.active_inputs
    values = {v.name: v.encode(frame[_column_for(v, frame)]) for v in inputs}
    odd = np.flatnonzero(_strays(model.design, values, len(frame)))
    far = {name: x[odd] for name, x in values.items()}
    *distances, unusual = beyond(model, far, scored["leverage"].to_numpy())
    reasons = ["", "outside the data: no training row combines such values"]
    which, furthest = (unusual > 0).astype(int), np.zeros(len(odd))
    for variable, distance in zip(inputs, distances, strict=True):
        rows, furthest = odd[distance > furthest], np.fmax(furthest, distance)
        which[rows] = len(reasons)
        reasons.append(past_limits(model.design, variable))
        if model.errors and variable.name == model.errors.clock:
            which[rows[values[variable.name][rows] > variable.high]] = len(reasons)
            reasons.append(f"{reasons[-1]}; later dates are better forecast, by linreg forecast")
    for reason, failing in outside_filter(model.design, frame).items():
        which[failing] = len(reasons)
        reasons.append(reason)
    for variable in (v for v in reversed(inputs) if v.fill is not None):
        cause = "a label that the training rows never had" if variable.levels else "unreadable"
        filled = f"“{variable.name}” is blank or {cause}, and was filled in"
        rows = np.flatnonzero(values[variable.name] == variable.fill)
        # A row keeps its other reasons, but for the one that a gap is unusual.
        others, which[rows] = np.unique(which[rows] * (which[rows] > 1), return_inverse=True)
        which[rows] += len(reasons)
        reasons += [f"{filled}; {reasons[at]}" if at else filled for at in others]
    which[scored["prediction"].isna().to_numpy()] = 0
    return pd.Categorical.from_codes(which, reasons, validate=False)


def _strays(design: Design, values: Values, rows: int) -> np.ndarray:
    """The rows with an input beyond its limits, which as a rule are few."""

    def along(variable: Variable) -> np.ndarray:
        x, (low, high) = values[variable.name], limits(design, variable)
        return (x < low) | (x > high)

    mapped = in_threads if rows > CHUNK_CELLS else map
    return reduce(or_, mapped(along, design.active_inputs), np.zeros(rows, dtype=bool))


def outside_filter(design: Design, frame: pd.DataFrame) -> dict[str, np.ndarray]:
    """The rows that the model's filter would not have kept, as far as their columns tell."""
    kept, found = design.filter, {}
    for column, name in pair_names(kept.only, list(frame.columns)).items():
        failing = frame[column].notna().to_numpy() & ~kept.meets(name, frame[column], loosely=True)
        found[f"outside the data: the model is only for rows where {kept.clause(name)}"] = failing
    return found


def _column_for(variable: Variable, frame: pd.DataFrame) -> str:
    if variable.name in frame.columns:
        return variable.name
    try:
        return match_name(variable.name, frame.columns)
    except InputError:
        raise InputError(
            f"The model needs a column “{variable.name}”, and these rows have only "
            f"{words.quoted(list(frame.columns), 10)}."
        ) from None


def _unclear(
    variables: Sequence[Variable], columns: Mapping[str, pd.Series], new: NewRows
) -> dict[str, np.ndarray]:
    """The rows with a bare number that is far too large to be a share or days, by their problem.

    Someone who gives 10 for a percentage does not mean 1000%, nor eight days by 8 among times.
    """
    found = {}
    for variable in (v for v in variables if v.style.percent or v.style.time):
        cells = columns[variable.name]
        size = np.abs(cells.to_numpy())
        rows = (size >= 1) & (size > 1.5 * max(-variable.low, variable.high))
        if rows.any() and not new.shown.get(str(cells.name), Style()).percent:
            marked = new.written()[cells.name].str.contains("[%％:]|day").to_numpy()
            advice = "10% or 0.1" if variable.style.percent else "8:00"
            what = "percentage" if variable.style.percent else "time"
            found[f"“{variable.name}” is a {what}, so write it like {advice}"] = rows & ~marked
    return found


def _reasons(variable: Variable, cells: pd.Series) -> np.ndarray:
    name = f"“{variable.name}”"
    if variable.kind == "category":
        unusable = name + " is “" + cells.astype(str) + "”, which the training rows never had"
        return np.where(cells.isna(), f"{name} is blank", unusable)
    gap = f"{name} is blank or not a {variable.kind}"
    return np.where(cells.isna(), gap, f"{name} must be above 0 for its logarithm")
