"""Wires a problem, a run, the checks and a model together."""

from collections.abc import Callable

from linreg.checks import Check
from linreg.model import Model
from linreg.problem import Problem
from linreg.run import Run
from linreg.settings import Settings
from linreg.verdict import verdict

Progress = Callable[[float], object]


def train(problem: Problem, settings: Settings, progress: Progress | None = None) -> Run:
    """Run a method to its end. Numba is loaded here, not by fits that do without it."""
    from linreg.descent import Descent
    from linreg.terrain import Terrain

    with Terrain(problem, settings) as terrain:
        return Descent(terrain, settings).finish(progress)


def make_model(
    problem: Problem, settings: Settings, run: Run | None = None, check: Check | None = None
) -> Model:
    """The model where a run ended; without a run, the exact one."""
    notes = list(problem.notes)
    if run and run.status != "exact":
        coordinates, point = run.coordinates, run.points[-1]
        theta, parameters = coordinates.to_theta(point), coordinates.to_user(point).copy()
        cost = float(run.costs[-1])
        if coordinates.kind == "decorrelated":
            notes.append(
                "Some inputs are so alike that descent would crawl, so scaling also made them "
                "uncorrelated. The answer is the same."
            )
        if run.status != "converged":
            notes.append(" ".join(verdict(run)))
    else:
        assert problem.coefficients is not None
        theta, parameters, cost = problem.exact.theta, problem.coefficients, problem.exact.cost
    return Model(
        spec=problem.spec,
        settings=settings,
        status=run.status if run else "exact",
        basis=problem.basis,
        theta=theta,
        parameters=parameters,
        solution=problem.solution,
        cost=cost,
        r_squared=1 - cost / problem.baseline_cost,
        rows_used=problem.rows,
        rows_dropped=problem.source.row_count - problem.rows,
        notes=notes + ([finding.text for finding in check.findings] if check else []),
        error_shape=check.error_shape if check else None,
    )
