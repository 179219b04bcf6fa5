"""A model to and from its saved form: versioned JSON with no rows in it."""

import json
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import asdict

from linreg.base.errors import InputError
from linreg.base.values import Array, Style
from linreg.descent.settings import Settings
from linreg.model.fitted import FittedModel
from linreg.model.ranges import BAND_LEVELS, Errors, Piecewise, classical
from linreg.model.schema import (
    FORMAT,
    VERSION,
    SavedColumn,
    SavedErrors,
    SavedFactor,
    SavedFit,
    SavedModel,
    SavedSolution,
    SavedTerm,
    SavedVariable,
)
from linreg.reading import Column, ReadOptions
from linreg.solving.least_squares import Solution
from linreg.terms.basis import Basis
from linreg.terms.design import Design, Factor, Term
from linreg.terms.factors import Level, Power
from linreg.terms.filter import Filter
from linreg.terms.spec import Spec
from linreg.terms.variables import Variable

encode = msgspec.json.Encoder(enc_hook=lambda number: number.item()).encode
"""To JSON, NumPy's scalars too."""


def dumps(model: FittedModel) -> bytes:
    design, solution = model.design, model.solution
    saved = SavedModel(
        FORMAT,
        VERSION,
        SavedFit(**model.to_dict()),
        vars(model.spec),
        vars(model.settings),
        _saved_variable(design.target),
        list(map(_saved_variable, design.inputs.values())),
        [
            SavedTerm(t.name, list(map(_saved_factor, t.factors)), t.redundant, t.strength)
            for t in design.terms
        ],
        model.basis.origin.tolist(),
        model.theta.tolist(),
        None if solution is None else _saved_solution(solution),
        model.scenarios,
        msgspec.convert(model.errors, SavedErrors | None, from_attributes=True),
        model.reading.changes(),
        filtered_by=msgspec.convert(
            list(design.filter.columns.values()), tuple[SavedColumn, ...], from_attributes=True
        ),
        whole=model.whole,
    )
    entries = (
        b' "%b": %b' % (key.encode(), msgspec.json.format(encode(value), indent=0))
        for key, value in asdict(saved).items()
        if key != "error_shape"
    )
    return b"{\n%b\n}\n" % b",\n".join(entries)


def _saved_variable(v: Variable) -> SavedVariable:
    return msgspec.convert(v, SavedVariable, from_attributes=True)


def _saved_factor(factor: Factor) -> SavedFactor:
    match factor:
        case Power(name, degree):
            return SavedFactor(name, degree, None)
        case Level(name, position):
            return SavedFactor(name, 1, position)
    return SavedFactor(factor.input, 1, None, factor)


def _saved_solution(solution: Solution) -> SavedSolution:
    upper = [row[i:].tolist() for i, row in enumerate(solution.factor)]
    return SavedSolution(
        solution.theta.tolist(), upper, solution.residual_squares, solution.effective_parameters
    )


def loads(content: bytes, name: str) -> FittedModel:
    try:
        saved = json.loads(content)
    except ValueError, RecursionError:
        raise InputError(f"{name} is not a saved model, or is damaged: it is not JSON.") from None
    if not isinstance(saved, dict) or saved.get("format") != FORMAT:
        raise InputError(f"{name} is not a saved model. `linreg fit --save` writes one.")
    if isinstance(version := saved.get("version"), int) and version > VERSION:
        raise InputError(
            f"{name} was saved by a newer linreg (format {version}; this one reads up to "
            f"{VERSION}). Upgrade linreg to open it."
        )
    try:
        return _model(msgspec.convert(saved, SavedModel))
    except (ValueError, TypeError, LookupError, ArithmeticError) as error:
        raise InputError(f"{name} is damaged: {str(error).rstrip('.')}.") from None


def _model(saved: SavedModel) -> FittedModel:
    fit, spec = saved.fit, Spec(**saved.spec)
    inputs = {variable.name: variable for variable in map(_variable, saved.inputs)}
    terms = tuple(_term(term, inputs) for term in saved.terms)
    columns = {c.name: Column(c.name, c.kind, Style(**asdict(c.style))) for c in saved.filtered_by}
    _require(columns.keys() == spec.only.keys(), "the filter")
    kept = Filter(spec.only, columns)
    design = Design(_variable(saved.target), inputs, terms, spec.intercept, filter=kept)
    size = len(design.parameter_names)
    _require(bool(design.kept) and design.target.kind == "number", "the list of terms")
    parameters = [fit.coefficients.get(term.name) for term in design.kept]
    solution = None if saved.solution is None else _solution(saved.solution, size, fit.rows_used)
    model = FittedModel(
        spec=spec,
        settings=Settings(**saved.settings),
        status=fit.status,
        basis=Basis(design, _numbers(saved.origin, len(design.kept) + 1)),
        theta=_numbers(saved.theta, size),
        parameters=_numbers([fit.intercept, *parameters] if spec.intercept else parameters, size),
        solution=solution,
        cost=fit.cost,
        r_squared=fit.r_squared,
        rows_used=fit.rows_used,
        rows_dropped=fit.rows_dropped,
        notes=fit.notes,
        known_errors=_errors(saved, solution, design)
        if saved.errors or spec.least_squares
        else None,
        scenarios=saved.scenarios,
        reading=ReadOptions(**saved.reading),
        whole=saved.whole,
        strength=fit.strength,
        threshold=fit.threshold,
    )
    # The coefficients are there to be read, but predictions come from θ: the two must agree.
    scale = np.abs(model.basis.directions_to_user(np.eye(size))) @ np.abs(model.theta)
    slack = 1e-6 * (scale + np.abs(model.parameters) + abs(model.basis.origin[-1]) * 1e-6)
    if solution:  # A coefficient below the rounding of the target's cells was saved as zero.
        largest = np.abs(design.target.transform(np.array([design.target.low, design.target.high])))
        directions = model.basis.directions_to_user(solution.inverse_factor)
        slack += 1e-14 * largest.max() * np.linalg.norm(directions, axis=1)
    difference = np.abs(model.basis.to_user(model.theta) - model.parameters)
    _require(bool(design.powers) or (difference <= slack).all(), "a coefficient")
    return model


def _variable(v: SavedVariable) -> Variable:
    _require(v.kind != "category" or 0 <= v.typical < len(v.levels), "a category's levels")
    _require(v.low <= v.high and not (v.log and v.low <= 0), "a column's range")
    _require(not v.levels or v.fill in (None, len(v.levels) - 1), "a category's level for gaps")
    return replace(Variable(**asdict(v)), style=Style(**asdict(v.style)))


def _term(saved: SavedTerm, inputs: dict[str, Variable]) -> Term:
    factors: list[Factor] = []
    for f in saved.factors:
        _require(f.input in inputs and (f.power == 1 or len(saved.factors) == 1), "a term")
        if f.piece:
            _require(f.piece.input == f.input and inputs[f.input].kind in f.piece.kinds, "a term")
        else:
            _require(f.level in (range(len(inputs[f.input].levels)) or [None]), "a term")
        plain = Power(f.input, f.power) if f.level is None else Level(f.input, f.level)
        factors.append(f.piece or plain)
    return Term(saved.name, tuple(factors), saved.redundant, saved.strength)


def _solution(saved: SavedSolution, size: int, rows: int) -> Solution:
    _require(len(saved.factor) == size, "the size of the factor")
    _require(size <= rows or saved.effective_parameters is not None, "the number of rows")
    upper = [_numbers(row, size - i) for i, row in enumerate(saved.factor)]
    factor = np.zeros((size, size))
    factor[np.triu_indices(size)] = np.concatenate(upper)
    _require(np.diagonal(factor).all(), "the factor")
    return Solution(
        _numbers(saved.theta, size),
        factor,
        saved.residual_squares,
        rows,
        saved.effective_parameters,
    )


def _errors(saved: SavedModel, solution: Solution | None, design: Design) -> Errors | None:
    if saved.errors:
        names = [variable.name for variable in design.active_inputs]
        named = {saved.errors.input, saved.errors.clock}
        _require(solution and named <= {None, *names}, "the errors' input")
        _require(min(saved.errors.horizon.heights) >= 1, "the errors' horizon")
        _require(len(saved.errors.bands) in (0, len(BAND_LEVELS)), "the errors' bands")
        return msgspec.convert(saved.errors, Errors, from_attributes=True)
    errors, old = classical(solution, design.target.log), saved.error_shape
    if errors is None or old is None:
        return errors
    lengths = [len(band) for band in old.quantiles]
    _require(lengths == [len(BAND_LEVELS)] * len(old.centres), "the errors' shape")
    bands = tuple(Piecewise(old.centres, level) for level in zip(*old.quantiles, strict=True))
    return replace(errors, fault=old.fault, highest_leverage=old.highest_leverage, bands=bands)


def _numbers(saved: Any, size: int) -> Array:
    values = np.array(saved, dtype=float)
    _require(values.shape == (size,) and np.isfinite(values).all(), "a list of numbers")
    return values


def _require(holds: Any, what: str) -> None:
    if not holds:
        raise ValueError(f"{what} is not as it was saved")
