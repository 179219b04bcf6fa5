"""A training run as a value: its path, and how it ended."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from linreg.base.values import Array
from linreg.descent.gradient import Objective, State
from linreg.descent.scaling import DECORRELATE_FROM_CONDITION, Coordinates
from linreg.descent.settings import Settings, Status
from linreg.solving.optimum import Optimum
from linreg.solving.problem import Problem


@dataclass(frozen=True, eq=False)
class Run:
    """The path holds every early step and ever fewer of the later ones. Its last is the result."""

    settings: Settings
    optimum: Optimum
    coordinates: Coordinates
    objective: Objective
    status: Status
    steps: NDArray[np.int64]
    """How many updates had been made at each point."""
    states: State
    ages: NDArray[np.int64]
    """How many updates the running means had seen."""
    costs: Array
    rates: Array
    """The learning rate of the update that led to each point; 0 at the start."""
    seconds: Array
    """When each point was reached, with the set-up but not the summary."""
    batch_size: int
    """Rows in a full update."""
    best_point: Array | None
    lowest_cost: float | None
    """The best cost, if it is known. A very wide run may know it without having the best point."""
    stable_rate: float | None
    """The exact limit or a safe bound. Adam has none, nor has momentum on batches or with Huber."""
    beta: float
    approximate: bool
    """Whether it was judged by the loose tolerance, so that converging means only coming close."""
    capped: bool = False
    """Whether the cap on work ended it."""
    on_disk: bool = False
    arrived: int | None = None
    """The step at which it first met the tolerance."""
    stopped_by_user: bool = False
    variance_reduced_from: int | None = None
    """The step after which the gradients were variance-reduced."""

    @property
    def problem(self) -> Problem:
        return self.coordinates.problem

    @property
    def points(self) -> Array:
        return self.states.theta

    @property
    def steps_per_epoch(self) -> int:
        return -(-self.problem.rows // self.batch_size)

    @property
    def epochs(self) -> Array:
        return self.steps / self.steps_per_epoch

    @property
    def best_cost(self) -> float | None:
        return None if self.best_point is None else float(self.objective.cost(self.best_point))

    @property
    def limit_is_exact(self) -> bool:
        squared = self.objective.criterion.loss == "squared"
        return self.stable_rate is not None and self.steps_per_epoch == 1 and squared

    @property
    def least_squares(self) -> bool:
        """Whether the cost is the squared error and nothing else."""
        criterion = self.objective.criterion
        return criterion.loss == "squared" and criterion.standardise is None

    @property
    def gap(self) -> float | None:
        """The root mean square difference between its fitted values and the exact answer's."""
        if self.best_point is None:
            return None
        return _root_mean_square(self.objective.rows[:, :-1] @ (self.points[-1] - self.best_point))

    def error(self, point: Array) -> float:
        """The root mean square error at a point, whatever the loss and the penalty."""
        return _root_mean_square(self.objective.residuals(point))

    @property
    def mended(self) -> Settings:
        """Settings that end in a good fit: the same method and rule, with the rest automatic.

        Where that was tried, or scaling cannot round the cost's ravine, the normal equation.
        """
        kept = self.settings
        automatic = Settings(
            kept.method, batch_size=kept.batch_size, seed=kept.seed, optimizer=kept.optimizer
        )
        hopeless = self.capped and replace(kept, start="zeros") == automatic
        if self.objective.criterion.lasso:
            flattest, steepest = self.objective.curvature
            hopeless = hopeless or steepest > DECORRELATE_FROM_CONDITION * flattest
        return Settings(seed=kept.seed) if hopeless else automatic


def _root_mean_square(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))
