"""Which learning rates are stable, and the one that is chosen when none is given."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from linreg.base.threads import in_threads
from linreg.base.values import Array
from linreg.descent.gradient import Objective
from linreg.rows.blocks import BLOCK_CELLS

GENTLE = 0.1
"""The share of the way that a step goes in a round bowl. All the way leaves nothing to watch."""
PROGRESS_PER_EPOCH = 12.0
"""An epoch need shrink the error no more than e¹² times. A higher rate only adds noise."""
SHRINK, GROW = 0.6, 1.05


@dataclass(frozen=True)
class Rates:
    stable: float
    """Batch descent diverges above it. The stochastic methods cannot diverge below it."""
    first: float
    highest: float

    def after(self, rate: float, improved: bool) -> float:
        """The automatic rate after some epochs: a cost that rose is noise, so slow down."""
        return min(rate * GROW, self.highest) if improved else rate * SHRINK


def find_rates(objective: Objective, shards: Iterable[Array], rows: int, batch_size: int) -> Rates:
    flattest, steepest = objective.curvature
    highest = 1 / max(steepest, flattest / GENTLE)
    if batch_size == rows:
        return Rates(2 / steepest, highest, highest)
    # A batch's λmax is at most its mean ‖x‖². The worst is the shortest batch of the largest rows.
    shortest = rows % batch_size or batch_size
    largest = np.empty(0)

    def top(norms: Array) -> Array:
        return np.partition(norms, -shortest)[-shortest:] if len(norms) > shortest else norms

    for shard in shards:
        parts = np.array_split(shard[:, :-1], 1 + shard.size // BLOCK_CELLS)
        found = in_threads(lambda X: top(np.einsum("ij,ij->i", X, X)).copy(), parts)
        largest = top(np.concatenate([largest, *found]))
    highest = min(highest, batch_size / largest.max())
    enough = PROGRESS_PER_EPOCH * batch_size / (flattest * rows) if flattest else np.inf
    return Rates(float(2 / largest.mean()), float(min(highest, enough)), float(highest))
