"""A training run as a value: its path, and how it ended."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from linreg.base.values import Array
from linreg.descent.gradient import Objective
from linreg.descent.scaling import Coordinates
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
    points: Array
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
    stable_rate: float
    """The exact limit for batch descent, and a safe bound for the stochastic methods."""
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
    def steps_per_epoch(self) -> int:
        return -(-self.problem.rows // self.batch_size)

    @property
    def epochs(self) -> Array:
        return self.steps / self.steps_per_epoch

    @property
    def best_cost(self) -> float | None:
        return None if self.best_point is None else float(self.objective.cost(self.best_point))

    @property
    def mended(self) -> Settings:
        """Settings that end in a good fit: the same method and rule, with the rest automatic."""
        automatic = dict.fromkeys(["learning_rate", "epochs", "momentum"])
        return replace(self.settings, decay=0.0, scale=True, **automatic)

    @property
    def suggested_rate(self) -> float:
        """A round rate well inside the stable one."""
        return float(f"{self.stable_rate / 2.5:.1g}")
