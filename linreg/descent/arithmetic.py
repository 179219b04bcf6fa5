"""One step of a run worked out in full, to show how the next point comes about."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from linreg.base.values import Array
from linreg.descent.gradient import Objective
from linreg.descent.loop import epoch_seed
from linreg.descent.run import Run
from linreg.descent.scattering import shuffled
from linreg.descent.shuffling import places, run_length
from linreg.rows.blocks import Block


@dataclass(frozen=True)
class Step:
    """after = before − rate · gradient, in the coordinates that the run moved in."""

    number: int
    rate: float
    before: Array
    gradient: Array
    rows: Block | None
    """The rows that the gradient was taken over; None for all of them."""

    @property
    def after(self) -> Array:
        return self.before - self.rate * self.gradient

    def table(self, names: list[str]) -> pd.DataFrame:
        columns = {
            "θ before": self.before,
            "gradient": self.gradient,
            "α × gradient": self.rate * self.gradient,
            "θ after": self.after,
        }
        return pd.DataFrame(columns, index=pd.Index(names, name="parameter"))


def step_from(run: Run, done: int) -> Step | None:
    """The update that follows the path's point at `done` steps, or that led to its last point.

    None for the normal equation, and for rows that were shuffled on disk.
    """
    problem, settings = run.problem, run.settings
    if run.status == "exact" or len(run.steps) < 2 or run.on_disk:
        return None
    at = min(int(np.searchsorted(run.steps, done)), len(run.steps) - 2)
    done, before = int(run.steps[at]), run.points[at]
    epoch, batch = divmod(done, run.steps_per_epoch)
    # The next recorded point may be some epochs on, where decay has lowered the rate further.
    later = (run.steps[at + 1] - 1) // run.steps_per_epoch
    rate = float(run.rates[at + 1] * (1 + settings.decay * later) / (1 + settings.decay * epoch))
    if run.steps_per_epoch == 1:
        return Step(done + 1, rate, before, run.objective.gradient(before), None)
    neighbours = run_length(problem.rows, len(before) + 1)
    order = shuffled(problem.rows, neighbours, epoch_seed(settings.seed, epoch))
    visited = order[batch * run.batch_size :][: run.batch_size]
    rows = problem.take(np.flatnonzero(np.isin(places(problem.rows, settings.seed), visited)))
    if settings.learning_rate is None:
        rate *= len(rows) / run.batch_size
    return Step(
        done + 1, rate, before, Objective(run.coordinates.rows(rows)).gradient(before), rows
    )
