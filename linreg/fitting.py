"""Wires a problem, a run, the checks and a model together."""

from collections.abc import Callable
from typing import Any

from linreg.checks import Check
from linreg.descent.settings import Settings
from linreg.model.model import Model
from linreg.model.ranges import CLASSICAL, classical
from linreg.solving.optimum import Optimum
lazy from linreg.descent.loop import Descent
lazy from linreg.descent.outcome import outcome
lazy from linreg.descent.run import Run
lazy from linreg.descent.setup import Setup

Progress = Callable[[float], object]


def train(optimum: Optimum, settings: Settings, progress: Progress | None = None) -> Run:
    """Run a method to its end. Numba is loaded here, not by fits that do without it."""
    with Setup(optimum, settings) as setup:
        return Descent(setup, settings).finish(progress)


def make_model(
    optimum: Optimum,
    settings: Settings,
    run: Run | None = None,
    check: Check | None = None,
    warn: bool = True,
) -> Model:
    """The model where a run ended; without a run, the exact one.

    Without `warn`, the check only learns the errors, from its sample.
    """
    problem = optimum.problem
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
        if run.status != "converged" or (run.approximate and run.gap is not None):
            notes.append(" ".join(outcome(run)))
    else:
        assert optimum.theta is not None
        theta, parameters, cost = optimum.theta, optimum.coefficients, optimum.cost
    errors: Any = classical(optimum.solution, optimum.design.target.log)
    if not problem.spec.least_squares and not check:
        check, warn = Check(optimum, seed=settings.seed), False
    if check and warn:
        errors = check.errors
        notes += [finding.text for finding in check.diagnoses]
    elif check:
        errors = check.errors_later()
    elif errors:
        notes.append(CLASSICAL)
    squared = cost if problem.spec.least_squares else problem.squared_cost(theta)
    return Model(
        spec=problem.spec,
        settings=settings,
        status=run.status if run else "exact",
        basis=problem.basis,
        theta=theta,
        parameters=parameters,
        solution=optimum.solution,
        cost=cost,
        r_squared=1 - squared / problem.baseline_cost,
        rows_used=problem.rows,
        rows_dropped=problem.source.row_count - problem.rows,
        notes=notes,
        known_errors=errors,
        strength=optimum.criterion.strength,
        threshold=optimum.criterion.threshold,
        whole=problem.whole_inputs,
    )
