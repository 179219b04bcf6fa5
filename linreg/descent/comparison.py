"""Runs side by side: their names, their work, the learning-rate sweep, and which method suits."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from linreg.base import words
from linreg.descent.gradient import Objective
from linreg.descent.loop import Descent
from linreg.descent.run import Run
from linreg.descent.scaling import choose
from linreg.descent.settings import METHODS, OPTIMIZERS, Settings
from linreg.descent.setup import Setup, stable_rate
from linreg.solving.optimum import Optimum
from linreg.solving.preparation import WIDE_FROM_TERMS
from linreg.solving.problem import Problem
from linreg.terms.wording import miss

SWEEP_RATES = 25
SWEEP_WORK = 2e7
"""Cells that one run of the sweep may visit."""


def names(every: Sequence[Settings]) -> list[str]:
    """Each run by its method, and by whatever else tells it from the others."""
    sizes = {s.batch_size for s in every if s.method == "minibatch"}
    found: list[str] = []
    for s in every:
        parts = [METHODS[s.method]]
        if s.method == "minibatch" and len(sizes) > 1:
            parts.append(words.count(s.batch_size, "row"))
        if s.method != "normal" and s.learning_rate:
            parts.append(f"α {words.number(s.learning_rate)}")
        if len({other.scale for other in every}) > 1:
            parts.append("scaled" if s.scale else "raw")
        found.append(words.unused(", ".join(parts), found))
    return found


def table(runs: Sequence[Run]) -> pd.DataFrame:
    """Work is what the textbook's algorithm would do; time is ours, with the summary's."""
    rows = [
        {
            "status": run.status,
            "epochs": words.number(run.epochs[-1], 3),
            "updates": words.number(run.steps[-1]),
            "rows touched by the textbook": words.number(round(run.epochs[-1] * run.problem.rows)),
            "our time (ms)": words.number(1000 * (run.problem.seconds + run.seconds[-1]), 2),
            "distance from the exact answer": _distance(run),
        }
        for run in runs
    ]
    return pd.DataFrame(rows, index=pd.Index(names([run.settings for run in runs]), name="run"))


def winner(runs: Sequence[Run]) -> str | None:
    """The name of the descent that got there in the fewest epochs, if any did."""
    named = zip(names([run.settings for run in runs]), runs, strict=True)
    epochs = {
        name: run.arrived / run.steps_per_epoch
        for name, run in named
        if run.arrived is not None and run.status != "exact"
    }
    return min(epochs, key=epochs.__getitem__, default=None)


def three_rules() -> tuple[Settings, ...]:
    """Batch descent by each update rule."""
    return tuple(Settings("batch", optimizer=name) for name in OPTIMIZERS)


def advice(problem: Problem) -> str:
    """docs/performance.md has the measurement of where descent overtakes the normal equation."""
    terms = len(problem.design.kept)
    shape = f"With {words.count(problem.rows, 'row')} and {words.count(terms, 'term')}"
    if problem.summary is None or terms >= WIDE_FROM_TERMS:
        return (
            f"{shape}, mini-batch descent suits this table: the normal equation's work grows with "
            "the square of the terms for every row, and descent's only in step with them."
        )
    rows = choose(problem, Settings("batch", learning_rate=1)).condensed_rows()
    flattest, steepest = Objective(rows).curvature
    condition = steepest / max(flattest, 1e-300)
    if condition < 30:
        shape_of_cost = "descent does well too, since the scaled cost is a round bowl"
    else:
        shape_of_cost = "plain descent crawls, since even the scaled cost is a narrow ravine"
    return (
        f"{shape}, the normal equation suits this table, being exact after one pass over the rows; "
        f"{shape_of_cost} (condition number {words.number(condition, 2)})."
    )


def sweep(optimum: Optimum, settings: Settings) -> tuple[pd.DataFrame, Settings, float]:
    """Final cost against constant rate, the settings that were swept, and their stable rate."""
    problem = optimum.problem
    size = len(problem.design.parameter_names) + 16
    on_rows = settings.stochastic or problem.summary is None
    affordable = max(1, int(SWEEP_WORK / (size * (problem.rows if on_rows else size))))
    epochs = min(settings.epochs or (20 if settings.stochastic else 100), affordable)
    swept = replace(settings, learning_rate=1.0, epochs=epochs, decay=0.0)
    with Setup(optimum, swept) as setup:
        stable = setup.rates.stable
        spaced = stable * np.geomspace(0.001, 30 if settings.stochastic else 4, SWEEP_RATES)
        rates = sorted({float(f"{rate:.2g}") for rate in spaced})
        runs = [Descent(setup, replace(swept, learning_rate=rate)).finish() for rate in rates]
    found = {"cost": [run.costs[-1] for run in runs], "status": [run.status for run in runs]}
    return pd.DataFrame(found, index=pd.Index(rates, name="rate")), swept, stable


def three_rates(optimum: Optimum) -> tuple[Settings, ...]:
    """Batch descent at a rate too small, a good one, and one just past the stable limit."""
    stable = stable_rate(optimum, Settings("batch"))
    rates = (float(f"{share * stable:.2g}") for share in (0.005, 0.1, 1.1))
    return tuple(Settings("batch", learning_rate=rate, epochs=100) for rate in rates)


def _distance(run: Run) -> str:
    """The root mean square difference between its fitted values and the exact ones."""
    if run.best_cost is None or run.status == "diverged":
        return "–"
    return miss(run.problem.design.target, run.costs[-1] - run.best_cost, 2)
