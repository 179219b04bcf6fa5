"""A model as plain arithmetic, for the report's script and the workbook's formulas to follow."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.chebyshev import cheb2poly
from scipy.special import stdtrit

from linreg.design import Design, Factor
from linreg.errors import InputError
from linreg.model import Model

MAX_TERMS = 1_000


@dataclass(frozen=True)
class Ingredient:
    """1 if an input has `level` and else 0; or x itself; or (x·unit)^floor · polynomial(u).

    x is the input, after any logarithm, and u = (x − centre) · scale.
    """

    input: int
    """Its position among the design's active inputs."""
    level: int | None = None
    polynomial: tuple[float, ...] = ()
    """Coefficients, the highest power's first."""
    centre: float = 0.0
    scale: float = 1.0
    unit: float = 1.0
    floor: int = 0


@dataclass(frozen=True)
class Recipe:
    """Each column is the product of its ingredients, less its origin; the intercept's has none.

    The prediction is offset + theta · columns. The range is offset + exact · columns, plus or minus
    width · √(1 + leverage), where leverage = ‖columns · inverse_factor‖².
    """

    columns: list[list[Ingredient]]
    origin: list[float]
    offset: float
    theta: list[float]
    exact: list[float]
    inverse_factor: list[list[float]]
    width: float


def recipe(model: Model, level: float = 0.95) -> Recipe:
    design, solution, origin = model.design, model.solution, model.basis.origin.tolist()
    if model.status == "diverged":
        raise InputError("This run diverged, so there is nothing to report.")
    if solution is None or len(design.kept) > MAX_TERMS:
        raise InputError(f"A report holds up to {MAX_TERMS:,} terms, not {len(design.kept):,}.")
    positions = {variable.name: i for i, variable in enumerate(design.active_inputs)}
    columns = [[_ingredient(design, f, positions[f.input]) for f in t.factors] for t in design.kept]
    return Recipe(
        columns=[[]] * design.intercept + columns,
        origin=[0.0] * design.intercept + origin[:-1],
        offset=origin[-1],
        theta=model.theta.tolist(),
        exact=solution.theta.tolist(),
        inverse_factor=solution.inverse_factor.tolist(),
        width=float(
            stdtrit(solution.degrees_of_freedom, (1 + level) / 2) * solution.residual_error
        ),
    )


def _ingredient(design: Design, factor: Factor, position: int) -> Ingredient:
    if factor.power == 1:
        return Ingredient(position, factor.level)
    curve = design.curve(factor.input)
    floor = curve.floors[factor.power]
    polynomial = tuple(cheb2poly(np.eye(factor.power - floor + 1)[-1])[::-1].tolist())
    return Ingredient(position, None, polynomial, curve.centre, curve.scale, curve.unit, floor)
