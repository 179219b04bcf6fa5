"""Runs side by side: their names, their work, the learning-rate sweep, and which method suits."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from linreg.base import words
from linreg.descent.gradient import Objective
from linreg.descent.loop import Descent
from linreg.descent.outcome import work
from linreg.descent.run import Run
from linreg.descent.scaling import choose
from linreg.descent.settings import METHODS, OPTIMIZERS, Settings
from linreg.descent.setup import Setup
from linreg.solving.criterion import LEAST_SQUARES
from linreg.solving.optimum import Optimum
from linreg.solving.preparation import WIDE_FROM_TERMS
from linreg.solving.problem import Problem
from linreg.terms.wording import size_of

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
        if s.method != "normal" and s.optimizer != "plain":
            parts.append("Adam" if s.optimizer == "adam" else s.optimizer)
            parts += [] if s.momentum is None else [f"β {words.number(s.momentum)}"]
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
            "status": _status(run),
            "got there after": "–" if run.arrived is None else work(run, run.arrived),
            "epochs": words.number(run.epochs[-1], 3),
            "updates": words.number(run.steps[-1]),
            "rows touched by the textbook": words.number(round(run.epochs[-1] * run.problem.rows)),
            "our time (ms)": words.number(1000 * (run.problem.seconds + run.seconds[-1]), 2),
            "distance from the exact answer": _distance(run),
        }
        for run in runs
    ]
    return pd.DataFrame(rows, index=pd.Index(names([run.settings for run in runs]), name="run"))


def winner(runs: Sequence[Run], clock: str = "epochs") -> str | None:
    """The descent that got there first by epochs, steps or time, or all those that tied.

    One that only came close wins only if none reached the answer itself.
    """
    scores = {
        name: (run.approximate, _arrival(run, clock))
        for name, run in zip(names([run.settings for run in runs]), runs, strict=True)
        if run.status == "converged"
    }
    best = min(scores.values(), default=None)
    return " and ".join(name for name, score in scores.items() if score == best) or None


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
    if problem.spec.penalty:
        return f"{shape}, the normal equation suits this table, being exact after one pass."
    rows = choose(
        Optimum(problem, LEAST_SQUARES), Settings("batch", learning_rate=1)
    ).condensed_rows()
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


def sweep(optimum: Optimum, settings: Settings) -> tuple[pd.DataFrame, Settings, float | None]:
    """Final cost against constant rate, the settings that were swept, and their stable rate.

    The `best` rate is the one that converged soonest or, if none did, ended lowest.
    """
    problem = optimum.problem
    size = len(problem.design.parameter_names) + 16
    on_rows = settings.stochastic or problem.summary is None or optimum.criterion.loss == "huber"
    affordable = max(1, int(SWEEP_WORK / (size * (problem.rows if on_rows else size))))
    epochs = min(settings.epochs or (20 if settings.stochastic else 100), affordable)
    swept = replace(settings, learning_rate=1.0, epochs=epochs, decay=0.0)
    with Setup(optimum, swept) as setup:
        scale = setup.rates.stable
        if settings.optimizer == "adam":  # Its rate is a distance, whatever the curvature.
            scale = float(np.sqrt(np.mean(setup.bowl.rows[:, -1] ** 2) * scale / 2))
        spaced = scale * np.geomspace(0.001, 4 if setup.quadratic else 30, SWEEP_RATES)
        rates = sorted({float(f"{rate:.2g}") for rate in spaced})
        runs = [Descent(setup, replace(swept, learning_rate=rate)).finish() for rate in rates]
    best = min(runs, key=lambda run: (_arrival(run, "steps"), run.costs[-1]))
    found = {
        "cost": [run.costs[-1] for run in runs],
        "status": [run.status for run in runs],
        "best": [run is best for run in runs],
    }
    return pd.DataFrame(found, index=pd.Index(rates, name="rate")), swept, runs[0].stable_rate


def three_rates(optimum: Optimum) -> tuple[Settings, ...]:
    """Batch descent at a rate too small, a good one, and one just past the stable limit."""
    with Setup(optimum, Settings("batch", learning_rate=1.0)) as setup:
        rates = [float(f"{share * setup.rates.stable:.2g}") for share in (0.005, 0.1, 1.1)]
    return tuple(Settings("batch", learning_rate=rate, epochs=100) for rate in rates)


def _arrival(run: Run, clock: str) -> float:
    """When a run that converged got there."""
    if run.status != "converged" or run.arrived is None:
        return np.inf
    readings = {"epochs": run.epochs, "steps": run.steps}.get(clock, run.seconds)
    return float(readings[np.searchsorted(run.steps, run.arrived)])


def _status(run: Run) -> str:
    if run.status == "stopped" and run.stopped_by_user:
        return "stopped by you"
    return "came close" if run.status == "converged" and run.approximate else run.status


def _distance(run: Run) -> str:
    if run.gap is None or run.status == "diverged":
        return "–"
    return size_of(run.problem.design.target, run.gap, 2)
