"""A model as plain arithmetic, for the browser and the workbook's formulas to follow."""

from dataclasses import dataclass
from typing import Any

from linreg.base.errors import InputError
from linreg.model.answer import Answer
from linreg.model.prediction import beyond, ranges
from linreg.model.ranges import Position
from linreg.terms.design import Design
from linreg.terms.expressions import Expression, Tree, in_steps, tree_of

MAX_TERMS = 1_000


@dataclass(frozen=True)
class Recipe:
    """The active inputs' plain numbers are named x0, x1 and so on, and give the `columns`.

    Those give three more names: fitted = offset + columns · theta, exact = offset + columns · exact
    and leverage = ‖columns · inverse_factor‖². The `steps` follow from these and the `goal`, in
    their order, and end with the results.
    """

    columns: list[Tree]
    offset: float
    theta: list[float]
    exact: list[float]
    inverse_factor: list[list[float]]
    steps: dict[str, Tree]
    outside: list[Tree]
    """For each input, and last for their combination: 1 if it lies outside the data."""


def check_size(design: Design) -> None:
    if len(design.kept) > MAX_TERMS:
        raise InputError(f"A report holds up to {MAX_TERMS:,} terms, not {len(design.kept):,}.")


def recipe(answer: Answer, average: bool = False) -> Recipe:
    """With `average`, its results include the range for the average of such cases."""
    model = answer.model
    design, solution, origin = model.design, model.solution, model.basis.origin.tolist()
    check_size(design)
    if solution is None:
        raise InputError("A report needs the exact solution, and this model has none.")
    values = {v.name: Expression(f"x{i}") for i, v in enumerate(design.active_inputs)}
    fitted, exact, leverage = map(Expression, ("fitted", "exact", "leverage"))
    columns = [column - at for column, at in zip(design.expressions(values), origin, strict=False)]
    restore: Any = design.target.restore
    results = {"predicted": restore(fitted), "exactly": restore(exact)}
    at = Position(exact, leverage, values)
    if answer.has_range:
        ends = ranges(model, at, answer.level)
        results |= {name: end for name, end in ends.items() if average or "mean" not in name}
    if model.errors and answer.goal is not None and answer.chance(answer.goal).above is not None:
        results["chance"] = model.errors.chance_above(at, design.target.scaled(Expression("goal")))
    return Recipe(
        columns=list(map(tree_of, [1, *columns] if design.intercept else columns)),
        offset=origin[-1],
        theta=model.theta.tolist(),
        exact=solution.theta.tolist(),
        inverse_factor=solution.inverse_factor.tolist(),
        steps=in_steps(results),
        outside=[tree_of(distance > 0) for distance in beyond(model, values, leverage)],
    )
