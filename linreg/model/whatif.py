"""Questions about cases: what moves a prediction, how to reach a goal, and how scenarios differ."""

from collections import Counter
from collections.abc import Callable
from itertools import pairwise, permutations
from typing import Any

import numpy as np
import pandas as pd

from linreg.base import words
from linreg.base.errors import InputError
from linreg.base.values import Array, Values
from linreg.model.answer import Case
from linreg.model.fitted import FittedModel
from linreg.model.prediction import columns_like, estimate, exact_on_fitted_scale, outside, score
from linreg.reading import read_for_scoring
from linreg.terms.pieces import Ramp
from linreg.terms.variables import Variable

MINUTES = 24 * 60


def typical_case(model: FittedModel) -> dict[str, float]:
    """Each input at its mean, rounded as a person would, or at its commonest level."""
    return {v.name: rounded(v, v.typical) for v in model.design.active_inputs}


def strongest_first(model: FittedModel) -> list[Variable]:
    """The active inputs, by how much their terms make the prediction vary over the training rows.

    That needs no rows: with RᵀR = XᵀX, the spread of Xw goes with ‖Rw‖, less the intercept's row.
    """
    design, first = model.design, int(model.design.intercept)
    if model.solution is None:  # Too wide to have R, so each term counts by its swing.
        ends = {v.name: np.array([v.low, v.high]) for v in design.active_inputs}
        swings = np.abs(model.theta[first:]) * np.ptp(design.columns(ends), axis=1)
        sizes = Counter[str]()
        for term, swing in zip(design.kept, swings, strict=True):
            sizes.update(dict.fromkeys(term.inputs, swing))
        return sorted(design.active_inputs, key=lambda variable: -sizes[variable.name])
    factor, theta = model.solution.factor, model.solution.theta[first:]
    means = model.basis.origin[:-1] + (factor[0, 1:] / factor[0, 0] if first else 0)
    alone = {t.factors[0]: j for j, t in enumerate(design.kept) if len(t.factors) == 1 and theta[j]}
    weights = {variable.name: Counter[int]() for variable in design.active_inputs}
    for j, term in enumerate(design.kept):
        for name in term.inputs:
            weights[name][j] += theta[j]
        for own, other in permutations(term.factors, 2):
            if own in alone and other in alone:  # Of a product a·b, only (a − ā)·b is a's doing.
                weights[own.input][alone[other]] -= theta[j] * means[alone[own]]

    def spread(variable: Variable) -> float:
        own = weights[variable.name]
        return float(np.linalg.norm(factor[first:, [first + j for j in own]] @ list(own.values())))

    return sorted(design.active_inputs, key=spread, reverse=True)


def vary(
    model: FittedModel, case: Case, name: str, values: Array, level: float = 0.95
) -> dict[str, Array]:
    """The answers as one input takes each of the values and the others stay."""
    return estimate(model, _varied(case, name, values), level)


def _varied(case: Case, name: str, values: Array) -> Values:
    return {other: np.full(len(values), value) for other, value in case.items()} | {name: values}


def waterfall(model: FittedModel, case: Case) -> tuple[float, pd.Series]:
    """The typical case's prediction, and what each input adds as they change to `case` in turn."""
    typical = typical_case(model)
    stages = np.arange(len(typical) + 1)
    values = {n: np.where(stages > i, case[n], v) for i, (n, v) in enumerate(typical.items())}
    totals = estimate(model, values)["prediction"]
    return float(totals[0]), pd.Series(np.diff(totals), index=list(typical))


def goal_seek(model: FittedModel, case: Case, name: str, goal: float) -> list[float]:
    """Every value of one input at which the exact prediction is `goal`, nearest to now first."""
    variable, target = model.design.inputs[name], model.design.target
    if variable.kind == "category":
        raise InputError(f"“{name}” is a category, so it has no value in between to seek.")
    wanted = target.fitted_at(goal)
    if np.isnan(wanted):
        return []

    def excess(x: Array) -> Array:
        return exact_on_fitted_scale(model, _varied(case, name, variable.restore(x))) - wanted

    low, high = variable.transform(np.array([variable.low, variable.high]))
    factors = model.design.factors_of[name]
    if model.design.in_pieces(name):
        ends = [end for f in factors if isinstance(f, Ramp) for end in (f.low, f.high)]
        roots: Any = _crossings(excess, low, high, ends, abs(wanted))
    else:  # The prediction is a polynomial in this input, so interpolating it is exact.
        degree = max(factor.degree for factor in factors)
        curve = np.polynomial.Chebyshev.interpolate(excess, degree, [low, high + (low == high)])
        roots = curve.trim(1e-12 * (np.abs(curve.coef).max() + abs(wanted))).roots()
    real = np.sort(roots.real[np.abs(roots.imag) <= 1e-7 * (high - low)])
    distinct = [b for a, b in pairwise([-np.inf, *real]) if b - a > 1e-6 * (high - low)]
    found = variable.restore(np.array(distinct)).tolist()
    if variable.kind == "date":
        found = [day for day in found if -719_162 <= day <= 2_932_896]  # the years 1 to 9999
    return sorted(found, key=lambda value: abs(value - case[name]))


def _crossings(
    excess: Callable[[Array], Array], low: float, high: float, knots: list[float], size: float
) -> Array:
    """Where it passes through zero, up to ten ranges beyond the data. A step across is no root."""
    reach = 10 * (high - low)
    grid = np.unique([*np.linspace(low - reach, high + reach, 4_201), *knots])
    heights = excess(grid)
    at = np.flatnonzero((heights[:-1] < 0) != (heights[1:] < 0))
    left, right = grid[at], grid[at + 1]
    for _ in range(50):
        middle = (left + right) / 2
        crossed = (excess(middle) < 0) != (heights[at] < 0)
        left, right = np.where(crossed, left, middle), np.where(crossed, middle, right)
    return right[np.abs(excess(right)) <= 1e-9 * (size + np.abs(heights).max())]


def compare(model: FittedModel, level: float = 0.95) -> pd.DataFrame:
    """The model's scenarios with their answers, and each one's difference from the first."""
    table = scenario_table(model)
    # A filter may leave an input with one value, and a scenario with another must not pass for it.
    for name in model.design.filter.only.keys() - set(table.columns):
        table[name] = [case.get(name) for case in model.scenarios.values()]
    (new,) = read_for_scoring(table, None, columns_like(model.design))
    scored = score(model, new, level, as_stored=True)
    notes = np.where(scored["problem"] == "", outside(model, new.typed, scored), scored["problem"])
    difference = scored["prediction"] - scored["prediction"].iloc[0]
    return scored.assign(difference=difference, note=notes).set_axis(table.index)


def scenario_table(model: FittedModel) -> pd.DataFrame:
    """A row for each scenario. An input that one does not mention is at its typical value."""
    inputs = model.design.inputs
    typical = {name: inputs[name].plain(value) for name, value in typical_case(model).items()}
    rows = [
        {name: case.get(name, typical[name]) for name in typical}
        for case in model.scenarios.values()
    ]
    return pd.DataFrame(rows, index=list(model.scenarios), columns=list(typical))


def step(variable: Variable) -> float:
    """A round step for a control: between a hundredth and a tenth of the input's range."""
    reach = (variable.high - variable.low) or 1.0
    if variable.style.time:
        return words.round_time(reach / 10)
    counted = reach >= 4 and not variable.low % 1 and not variable.high % 1
    return max(words.power_of_ten(reach / 10), float(counted))


def finest(variable: Variable, finer: int = 0) -> float:
    """The smallest difference that a person would type, or with `finer` more digits."""
    size = step(variable)
    if variable.kind != "number":
        return 1 / MINUTES if variable.timed else 1
    if variable.style.time:
        return 1 / MINUTES if size >= 1 / MINUTES and not finer else 1 / 86_400
    whole = size >= 1 and not variable.low % 1 and not variable.high % 1
    return max(size / 10, float(whole)) / 10**finer


def rounded(variable: Variable, value: float, finer: int = 0) -> float:
    """A value as a person would type it, or with `finer` more digits."""
    if variable.kind == "category" or variable.low == variable.high:
        return value
    unit = finest(variable, finer)
    if variable.kind == "date" or variable.style.time:
        near = round(value * round(1 / unit)) / round(1 / unit)
    else:
        near = float(round(value, -round(np.log10(unit))))
    return value if variable.log and near <= 0 else near
