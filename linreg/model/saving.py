"""The saved model: versioned JSON with no rows in it. docs/saved-models.md describes the format."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any, get_args

import numpy as np

from linreg import words
from linreg.basis import Basis
from linreg.design import Array, Design, Factor, Term, Variable
from linreg.errors import InputError
from linreg.errorshape import LEVELS, ErrorShape
from linreg.model import Model
from linreg.reading import Kind, Style
from linreg.settings import MAX_DEGREE, Settings, Spec, Status
from linreg.solution import Solution

FORMAT = "linreg-model"
VERSION = 1


def dumps(model: Model) -> bytes:
    design, solution = model.design, model.solution
    saved = {
        "format": FORMAT,
        "version": VERSION,
        "fit": model.to_dict(),
        "spec": asdict(model.spec),
        "settings": asdict(model.settings),
        "target": asdict(design.target),
        "inputs": [asdict(variable) for variable in design.inputs.values()],
        "terms": [asdict(term) for term in design.terms],
        "origin": model.basis.origin,
        "theta": model.theta,
        "solution": solution
        and {
            "theta": solution.theta,
            "factor": [row[i:] for i, row in enumerate(solution.factor)],
            "residual_squares": solution.residual_squares,
        },
        "error_shape": model.error_shape and asdict(model.error_shape),
        "scenarios": model.scenarios,
    }
    entries = (f" {_json(key)}: {_json(value)}" for key, value in saved.items())
    return ("{\n" + ",\n".join(entries) + "\n}\n").encode()


def load(path: str | Path) -> Model:
    """Open a model that `Model.save` wrote."""
    try:
        return loads(Path(path).expanduser().read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}.") from error


def loads(content: bytes, name: str) -> Model:
    try:
        saved = json.loads(content)
    except (ValueError, RecursionError):
        raise InputError(f"{name} is not a saved model, or is damaged: it is not JSON.") from None
    if not isinstance(saved, dict) or saved.get("format") != FORMAT:
        raise InputError(f"{name} is not a saved model. `linreg fit --save` writes one.")
    if isinstance(version := saved.get("version"), int) and version > VERSION:
        raise InputError(
            f"{name} was saved by a newer linreg (format {version}; this one reads up to "
            f"{VERSION}). Upgrade linreg to open it."
        )
    try:
        return _model(saved)
    except KeyError as error:
        raise InputError(f"{name} is damaged: {error} is missing.") from None
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError) as error:
        raise InputError(f"{name} is damaged: {str(error).rstrip('.')}.") from None


def _model(saved: dict[str, Any]) -> Model:
    _require(saved["version"] == VERSION, "the format version")
    fit, spec = saved["fit"], Spec(**saved["spec"])
    inputs = {variable.name: variable for variable in map(_variable, saved["inputs"])}
    terms = tuple(_term(term, inputs) for term in saved["terms"])
    design = Design(_variable(saved["target"]), inputs, terms, bool(spec.intercept))
    size, rows = len(design.parameter_names), int(fit["rows_used"])
    _require(bool(design.kept) and design.target.kind == "number", "the list of terms")
    _require(fit["status"] in get_args(Status), "the status")
    parameters = [fit["intercept"]] * design.intercept
    parameters += [fit["coefficients"][term.name] for term in design.kept]
    scenarios = {str(name): dict(case) for name, case in saved["scenarios"].items()}
    cells = [cell for case in scenarios.values() for cell in case.values()]
    _require(all(isinstance(cell, str | int | float | None) for cell in cells), "a scenario")
    model = Model(
        spec=spec,
        settings=Settings(**saved["settings"]),
        status=fit["status"],
        basis=Basis(design, _numbers(saved["origin"], len(design.kept) + 1)),
        theta=_numbers(saved["theta"], size),
        parameters=_numbers(parameters, size),
        solution=None if saved["solution"] is None else _solution(saved["solution"], size, rows),
        cost=float(fit["cost"]),
        r_squared=float(fit["r_squared"]),
        rows_used=rows,
        rows_dropped=int(fit["rows_dropped"]),
        notes=[str(note) for note in fit["notes"]],
        error_shape=None if saved["error_shape"] is None else _error_shape(**saved["error_shape"]),
        scenarios=scenarios,
    )
    # The coefficients are there to be read, but predictions come from θ: the two must agree.
    scale = np.abs(model.basis.directions_to_user(np.eye(size))) @ np.abs(model.theta)
    slack = 1e-6 * (scale + np.abs(model.parameters) + abs(model.basis.origin[-1]) * 1e-6)
    difference = np.abs(model.basis.to_user(model.theta) - model.parameters)
    _require(bool(design.powers) or (difference <= slack).all(), "a coefficient")
    return model


def _variable(saved: dict[str, Any]) -> Variable:
    _require(saved["kind"] in get_args(Kind), "a column's kind")
    style = Style(**saved["style"] | {"gap_codes": tuple(map(float, saved["style"]["gap_codes"]))})
    _require(style.decimal in (".", ",") and isinstance(style.currency, str), "a column's style")
    _require(style.first_year is None or style.first_year in range(1, 10_000), "a column's century")
    low, high, typical = _numbers([saved["low"], saved["high"], saved["typical"]], 3).tolist()
    levels = tuple(map(str, saved["levels"]))
    _require(saved["kind"] != "category" or 0 <= typical < len(levels), "a category's levels")
    _require(low <= high and not (saved["log"] and low <= 0), "a column's range")
    name, log = str(saved["name"]), bool(saved["log"])
    return Variable(name, saved["kind"], style, log, levels, low, high, typical)


def _term(saved: dict[str, Any], inputs: dict[str, Variable]) -> Term:
    factors = tuple(Factor(**factor) for factor in saved["factors"])
    for factor in factors:
        levels = range(len(inputs[factor.input].levels)) or [None]
        highest = MAX_DEGREE if len(factors) == 1 and factor.level is None else 1
        _require(factor.level in levels and factor.power in range(1, highest + 1), "a term")
    _require(len(factors) in (1, 2), "a term")
    return Term(str(saved["name"]), factors, bool(saved["redundant"]))


def _solution(saved: dict[str, Any], size: int, rows: int) -> Solution:
    _require(len(saved["factor"]) == size <= rows, "the size of the factor")
    upper = [_numbers(row, size - i) for i, row in enumerate(saved["factor"])]
    factor = np.zeros((size, size))
    factor[np.triu_indices(size)] = np.concatenate(upper)
    squares = float(_numbers([saved["residual_squares"]], 1)[0])
    _require(np.diagonal(factor).all() and squares >= 0, "the factor")
    return Solution(_numbers(saved["theta"], size), factor, squares, rows)


def _error_shape(highest_leverage: float, fault: str, centres: Any, quantiles: Any) -> ErrorShape:
    bands = tuple(tuple(_numbers(band, len(LEVELS)).tolist()) for band in quantiles)
    middles = tuple(_numbers(centres, len(bands)).tolist())
    return ErrorShape(float(highest_leverage), str(fault), middles, bands)


def _numbers(saved: Any, size: int) -> Array:
    values = np.array(saved, dtype=float)
    _require(values.shape == (size,) and np.isfinite(values).all(), "a list of numbers")
    return values


def _require(holds: Any, what: str) -> None:
    if not holds:
        raise ValueError(f"{what} is not as it was saved")


def _json(value: Any) -> str:
    def plain(other: Any) -> Any:
        return other.tolist() if isinstance(other, np.ndarray | np.generic) else str(other)

    return json.dumps(words.defined(value), ensure_ascii=False, allow_nan=False, default=plain)
