"""The one stopping rule: is the cost close enough to the best?"""

from linreg.coordinates import standardised
from linreg.design import Array
from linreg.solution import EPSILON
from linreg.terrain import Terrain

BATCH_TOLERANCE = 1e-9
STOCHASTIC_TOLERANCE = 1e-4
PERFECT_FIT = 1e-10
"""A best cost below this share of the baseline's counts as this share."""


def has_converged(terrain: Terrain, point: Array, cost: float, stochastic: bool) -> bool:
    """Judged against the exact optimum where it is known, never by a cost that stopped moving."""
    problem = terrain.problem
    tolerance = STOCHASTIC_TOLERANCE if stochastic else BATCH_TOLERANCE
    floor = PERFECT_FIT * problem.baseline_cost
    if terrain.best is None:
        return _squared_slope(terrain, point) / 2 <= tolerance * max(cost, floor)
    best = float(terrain.objective.cost(terrain.best))
    rounding = (32 * EPSILON * problem.mean[-1]) ** 2
    return bool(cost - best <= tolerance * max(best, floor) + rounding)


def _squared_slope(terrain: Terrain, point: Array) -> float:
    """‖∇J‖² on standardised columns, where half of it is about the cost left to shed."""
    gradient = terrain.objective.gradient(point)
    if terrain.coordinates.kind == "raw":
        scaled = standardised(terrain.problem)
        first = len(gradient) - len(scaled.scale)
        gradient[first:] = (gradient[first:] - scaled.shift * gradient[0]) * scaled.scale
    return float(gradient @ gradient)
