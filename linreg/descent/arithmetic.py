"""One step of a run worked out in full, to show how the next point comes about."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from linreg.base import words
from linreg.base.values import Array
from linreg.descent.gradient import ADAM_BETA2, ADAM_EPSILON
from linreg.descent.loop import epoch_seed
from linreg.descent.run import Run
from linreg.descent.scattering import shuffled
from linreg.descent.shuffling import places, run_length
from linreg.rows.blocks import Block


@dataclass(frozen=True)
class Step:
    """In the coordinates that the run moved in."""

    number: int
    rate: float
    before: Array
    gradient: Array
    working: dict[str, Array]
    """What lies between the gradient and the next point, by its name in the formula."""
    after: Array
    rows: Block | None
    """The rows that the gradient was taken over; None for all of them."""
    text: str
    """The update rule with its numbers, and what the gradient is."""

    def table(self, names: list[str]) -> pd.DataFrame:
        columns = {"θ before": self.before, "gradient": self.gradient, **self.working}
        return pd.DataFrame(
            columns | {"θ after": self.after}, index=pd.Index(names, name="parameter")
        )


def step_from(run: Run, done: int) -> Step | None:
    """The update that follows the path's point at `done` steps, or that led to its last point.

    None for the normal equation, and for rows that were shuffled on disk.
    """
    if run.status == "exact" or len(run.steps) < 2 or run.on_disk:
        return None
    at = min(int(np.searchsorted(run.steps, done)), len(run.steps) - 2)
    done, before, decay = int(run.steps[at]), run.points[at], run.settings.decay
    # The next recorded point may be some epochs on, where decay has lowered the rate further.
    epoch, later = done // run.steps_per_epoch, (run.steps[at + 1] - 1) // run.steps_per_epoch
    rate = float(run.rates[at + 1] * (1 + decay * later) / (1 + decay * epoch))
    rows = _batch(run, done)
    gradient, meaning = _gradient(run, at, rows)
    working, formula = _update(run, at, gradient, rate)
    after = before - list(working.values())[-1]
    if np.any(run.objective.lasso):
        working["shrinking"] = np.clip(after, *np.outer([-rate, rate], run.objective.lasso))
        after = after - working["shrinking"]
        formula += ". The lasso then shrinks each θ towards zero, and no further"
    return Step(done + 1, rate, before, gradient, working, after, rows, f"{formula}. {meaning}")


def _batch(run: Run, done: int) -> Block | None:
    if run.steps_per_epoch == 1:
        return None
    problem, seed = run.problem, run.settings.seed
    epoch, batch = divmod(done, run.steps_per_epoch)
    neighbours = run_length(problem.rows, run.points.shape[1] + 1)
    order = shuffled(problem.rows, neighbours, epoch_seed(seed, epoch))
    visited = order[batch * run.batch_size :][: run.batch_size]
    return problem.take(np.flatnonzero(np.isin(places(problem.rows, seed), visited)))


def _gradient(run: Run, at: int, rows: Block | None) -> tuple[Array, str]:
    whole, before, done = run.objective, run.points[at], int(run.steps[at])
    batch, share, over = whole, 1.0, f"all {words.count(run.problem.rows, 'row')}"
    if rows is not None:
        batch = replace(whole, rows=run.coordinates.rows(rows))
        share = len(rows) / run.batch_size if run.settings.learning_rate is None else 1.0
        over = words.rows(rows.index.tolist(), 40)
    gradient = share * batch.loss_gradient(before) + whole.ridge * before
    mean = "weighted mean" if run.problem.spec.weights else "mean"
    text = [
        f"The gradient is the {mean} of (prediction − actual) × input over {over}, on the "
        f"{run.coordinates.kind} columns."
    ]
    if whole.criterion.threshold:
        text.append(f"No error counts for more than ±{words.number(whole.criterion.threshold)}.")
    if share < 1:
        text.append(f"This batch is short, so it counts {words.number(share, 3)} times.")
    if run.variance_reduced_from is not None and done >= run.variance_reduced_from:
        anchor = run.states.anchor[at] if done % run.steps_per_epoch else before
        gradient += whole.loss_gradient(anchor) - share * batch.loss_gradient(anchor)
        text.append(
            "To reduce its variance, the same mean at the epoch's first θ is taken away, and the "
            "mean there over all rows is added."
        )
    if np.any(whole.ridge):
        text.append("The ridge penalty adds λ × θ.")
    return gradient, " ".join(text)


def _update(run: Run, at: int, gradient: Array, rate: float) -> tuple[dict[str, Array], str]:
    """The working, of which the last is taken from θ, and its formula."""
    alpha, beta = f"α = {words.number(rate, 6)}", run.beta
    if run.settings.optimizer == "plain":
        formula = f"θ after = θ before − α × gradient, with {alpha}"
        return {"α × gradient": rate * gradient}, formula
    age = int(run.ages[at + 1] - (run.steps[at + 1] - run.steps[at]))
    velocity, squares = run.states.velocity[at], run.states.squares[at]
    if not age:
        velocity = squares = np.zeros_like(gradient)
    if run.settings.optimizer == "momentum":
        v = beta * velocity + gradient
        return {"v before": velocity, "v": v, "α × v": rate * v}, (
            "v = β × v before + gradient, and θ after = θ before − α × v, "
            f"with {alpha} and β = {words.number(beta, 6)}"
        )
    m = (beta * velocity + (1 - beta) * gradient) / (1 - beta ** (age + 1))
    v = (ADAM_BETA2 * squares + (1 - ADAM_BETA2) * gradient**2) / (1 - ADAM_BETA2 ** (age + 1))
    return {"m̂": m, "√v̂": np.sqrt(v), "α × m̂ / (√v̂ + ε)": rate * m / (np.sqrt(v) + ADAM_EPSILON)}, (
        f"θ after = θ before − α × m̂ / (√v̂ + ε), with {alpha}. Here m̂ and v̂ are running means of "
        f"the gradient and its square over {words.count(age + 1, 'step')}, with "
        f"β1 = {words.number(beta, 6)} and β2 = {ADAM_BETA2}"
    )
