"""The cost on a plane through one point, cheap enough to work out on a whole grid."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from linreg.base.values import Array

if TYPE_CHECKING:
    from linreg.descent.gradient import Objective

HUBER_ROWS = 2_000


@dataclass(frozen=True, eq=False)
class Slice:
    plane: "Objective"
    """Of the two parameters that move."""
    centre: Array
    level: float
    """What `plane` lacks of the true cost at the centre…"""
    tilt: Array
    """…and of the true gradient."""

    def cost(self, moves: Array) -> Array:
        """For each pair of distances from the centre, along the last axis."""
        penalty = self.plane.penalty(self.centre + moves)
        return self.plane.loss(moves) + penalty + self.level + moves @ self.tilt


def slice_of(objective: "Objective", through: Array, axes: tuple[int, int]) -> Slice:
    """Exact, but that Huber's loss on many rows takes its bend from a sample of them."""
    pair, sampled = list(axes), False
    rows = np.column_stack([objective.rows[:, pair], -objective.residuals(through)])
    if objective.criterion.loss == "squared":
        factor = np.linalg.qr(rows, mode="r")
        rows = factor * np.sqrt(len(factor) / len(rows))
    elif sampled := len(rows) > HUBER_ROWS:
        rows = rows[:HUBER_ROWS].copy()  # Real rows are held in a random order.
    ridge, lasso = (
        np.broadcast_to(each, through.shape)[pair] for each in (objective.ridge, objective.lasso)
    )
    plane, still = replace(objective, rows=rows, ridge=ridge, lasso=lasso), np.zeros(2)
    level = objective.cost(through) - plane.loss(still) - plane.penalty(through[pair])
    tilt = objective.loss_gradient(through)[pair] - plane.loss_gradient(still) if sampled else still
    return Slice(plane, through[pair], float(level), tilt)
