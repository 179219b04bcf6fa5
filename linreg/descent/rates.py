"""Which learning rates are stable, and those that are chosen when none is given."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from linreg.base.threads import in_threads
from linreg.base.values import Array
from linreg.descent.gradient import Objective
from linreg.descent.settings import Optimizer
from linreg.rows.blocks import BLOCK_CELLS

GENTLE = 0.1
"""The share of the way that a step goes in a round bowl. All the way leaves nothing to watch."""
PROGRESS_PER_EPOCH = 12.0
"""An epoch need shrink the error no more than e¹² times. A higher rate only adds noise."""
NOISE_KEPT = 0.3
"""A variance-reduced epoch leaves about α·mean‖x‖² / batch size of its first error, as noise."""


@dataclass(frozen=True)
class Rates:
    """Of plain descent."""

    stable: float
    """Batch descent diverges above it. The stochastic methods cannot diverge below it."""
    first: float
    highest: float
    highest_variance_reduced: float


def find_rates(bowl: Objective, shards: Iterable[Array], rows: int, batch_size: int) -> Rates:
    flattest, steepest = bowl.curvature
    highest = 1 / max(steepest, flattest / GENTLE)
    if batch_size == rows:
        return Rates(2 / steepest, highest, 1 / steepest, 1 / steepest)
    # A batch's λmax is at most its mean ‖x‖². The worst is the shortest batch of the largest rows.
    shortest = rows % batch_size or batch_size
    largest, total = np.empty(0), 0.0

    def top(norms: Array) -> Array:
        return np.partition(norms, -shortest)[-shortest:] if len(norms) > shortest else norms

    def measure(X: Array) -> tuple[Array, float]:
        norms = np.einsum("ij,ij->i", X, X)
        return top(norms).copy(), float(norms.sum())

    for shard in shards:
        parts = np.array_split(shard[:, :-1], 1 + shard.size // BLOCK_CELLS)
        found = list(in_threads(measure, parts))
        largest = top(np.concatenate([largest, *(norms for norms, _ in found)]))
        total += sum(squares for _, squares in found)
    highest = float(min(highest, batch_size / largest.max()))
    enough = PROGRESS_PER_EPOCH * batch_size / (flattest * rows) if flattest else np.inf
    stable = float(2 / (largest.mean() + np.max(bowl.ridge)))
    quiet = NOISE_KEPT * batch_size * rows / total
    return Rates(stable, min(highest, enough), highest, min(highest, quiet))


def stable_limit(plain: float, optimizer: Optimizer, beta: float, quadratic: bool) -> float | None:
    """Momentum has one only where every step sees the same quadratic cost. Adam has none."""
    if optimizer == "plain":
        return plain
    return plain * (1 + beta) if optimizer == "momentum" and quadratic else None


def critical_damping(bowl: Objective, rate: float) -> float:
    """The β at which the flattest direction is crossed soonest without swinging past the end."""
    return (1 - math.sqrt(bowl.curvature[0] * rate)) ** 2
