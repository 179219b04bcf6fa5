"""The highest point of a model within limits, and with a fixed total.

No term joins more than two inputs, so dynamic programming can choose among trial values one input
at a time: of the partial plans that look alike to the inputs still to come, only the best is kept.
The trial values hold every knot, level and end, and are then drawn closer around the winner.
Where many inputs all interact, plans that are only nearly alike must be merged too. The search is
then repeated from its winner until that stands.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from linreg.base.values import Array
from linreg.model.answer import Case
from linreg.terms.design import Design, Factor
from linreg.terms.factors import Cases
from linreg.terms.pieces import Calendar, Ramp

GRID, NEAR, MOST_DATES = 241, 9, 20_000
"""Trial values: across an input's limits, around the winner, and for a date with a calendar."""
MOST_PLANS = 1_000_000
"""Partial plans that are weighed in one pass over the inputs."""
SUM_CELLS = 4_000
PASSES, ROUNDS = 4, 40


@dataclass(frozen=True)
class Freedom:
    """The values that one input may take."""

    low: float
    high: float
    unit: float = 0.0
    """They are multiples of this, unless it is 0."""
    levels: tuple[float, ...] = ()
    shared: bool = False
    """Whether it counts towards the total."""

    def nearest(self, values: Array) -> Array:
        exact = np.round(values / self.unit) * self.unit if self.unit else values
        return np.clip(exact, self.low, self.high)


def maximise(
    design: Design, theta: Array, case: Case, free: Mapping[str, Freedom], total: float | None
) -> dict[str, float] | None:
    """The free inputs' best values, the others being as in `case`; None if none meet the total."""
    surface = _Surface(design, theta, case, free, total)
    trials = {name: surface.trials(name) for name in free}
    # The last input takes what is left of the total, so it can miss its own knots by a little.
    shared = sorted((n for n in free if free[n].shared), key=lambda n: free[n].low - free[n].high)
    lasts = [name for name in shared if not free[name].unit][:2] or shared[:2] or [""]
    found = [surface.refined(surface.order(last), trials) for last in lasts]
    return max(found, key=lambda each: each[0])[1]


class _Surface:
    """θ · columns as a function of the free inputs."""

    def __init__(
        self,
        design: Design,
        theta: Array,
        case: Case,
        free: Mapping[str, Freedom],
        total: float | None,
    ) -> None:
        self.design, self.case, self.free, self.total = design, case, free, total or 0.0
        self.alone = defaultdict[Factor, float](float)
        self.pairs = defaultdict[Factor, list[tuple[Factor, float]]](list)
        self.partners: dict[str, set[str]] = {name: set() for name in free}
        now = Cases(design.inputs, design.curves, {n: np.array([v]) for n, v in case.items()})
        for term, weight in zip(design.kept, theta[design.intercept :], strict=True):
            moving = [factor for factor in term.factors if factor.input in free]
            if len(moving) == 1:
                still = [factor for factor in term.factors if factor.input not in free]
                self.alone[moving[0]] += weight * (now.product(still)[0] if still else 1)
            elif moving and weight:
                for own, other in (moving, moving[::-1]):
                    self.pairs[own].append((other, weight))
                    self.partners[own.input].add(other.input)
        scale = np.ptp(design.target.transform(np.array([design.target.low, design.target.high])))
        self.tie = 1e-11 * scale
        """The cost of moving an input across its limits, so that one with no effect stays put."""

    def corners(self, name: str) -> Array:
        """Its ends, its knots and its present value."""
        free, factors = self.free[name], self.design.factors_of[name]
        knots = np.array([end for f in factors if isinstance(f, Ramp) for end in (f.low, f.high)])
        sides = [knots - free.unit, knots, knots + free.unit]
        return np.concatenate([[free.low, free.high, self.case[name]], *sides])

    def trials(self, name: str) -> Array:
        free, factors = self.free[name], self.design.factors_of[name]
        if free.levels:
            return np.unique(free.levels)
        even = np.empty(0)
        if any(isinstance(factor, Calendar) for factor in factors):
            # Whole calendars at both ends, where any trend is at its highest or lowest.
            hourly = any(isinstance(f, Calendar) and f.period == "hour" for f in factors)
            per_day = 24 if hourly else 1
            first, last = np.floor(free.low * per_day), np.ceil(free.high * per_day)
            steps = np.arange(min(last - first + 1, MOST_DATES // 2))
            even = np.concatenate([first + steps, last - steps]) / per_day
        elif free.shared or self.is_curved(name):  # Otherwise the best value is at a corner.
            even = np.linspace(free.low, free.high, GRID)
            if self.design.inputs[name].log:
                even = np.append(even, np.geomspace(free.low, free.high, GRID // 4))
        return np.unique(free.nearest(np.append(even, self.corners(name))))

    def is_curved(self, name: str) -> bool:
        logged_in_pieces = self.design.inputs[name].log and self.design.in_pieces(name)
        twice = name in self.partners[name]
        return name in self.design.powers or logged_in_pieces or twice

    def order(self, last: str) -> list[str]:
        """Each next input leaves the fewest chosen ones waiting for a partner."""
        chosen: list[str] = []

        def waiting_after(name: str) -> tuple[int, int]:
            done = {*chosen, name}
            return len(self.waiting(done)), len(self.partners[name] - done)

        while rest := [name for name in self.free if name not in chosen and name != last]:
            chosen.append(min(rest, key=waiting_after))
        return [*chosen, last] if last else chosen

    def waiting(self, done: set[str]) -> list[str]:
        return [name for name in self.free if name in done and self.partners[name] - done]

    def refined(
        self, order: Sequence[str], trials: Mapping[str, Array]
    ) -> tuple[float, dict[str, float] | None]:
        """The best plan, with its gain over the present case."""
        height, best = self.best_of(order, trials, self.case, MOST_PLANS)
        if best is None:
            return height, None
        for _ in range(PASSES):
            gain, plan = self.best_of(order, trials, best, MOST_PLANS)
            if plan is None or gain <= self.tie:
                break
            height, best = height + gain, plan
        smooth = [n for n in order if self.free[n].shared or self.is_curved(n)]
        reach, steps = 1 / 32, np.linspace(-1, 1, NEAR)
        for _ in range(ROUNDS if smooth else 0):
            near = {name: np.array([value]) for name, value in best.items()}
            for name in smooth:
                free, corners = self.free[name], self.corners(name)
                width = reach * (self.spread(smooth) if free.shared else free.high - free.low)
                width = max(width, free.unit * (NEAR // 2))
                close = corners[np.abs(corners - best[name]) <= width]
                near[name] = np.unique(free.nearest(np.append(best[name] + width * steps, close)))
            gain, plan = self.best_of(order, near, best, MOST_PLANS // 10)
            if plan and gain > 0:
                height, best = height + gain, plan
            if gain < 1e5 * self.tie and (reach := reach / 4) < 1e-7:
                break
        return height, best

    def spread(self, names: Sequence[str]) -> float:
        return max(self.free[n].high - self.free[n].low for n in names if self.free[n].shared)

    def best_of(
        self, order: Sequence[str], trials: Mapping[str, Array], start: Case, most: int
    ) -> tuple[float, dict[str, float] | None]:
        """The best plan of trial values, with its gain. Inputs wait their turn at `start`."""
        plans = {name: np.array([start[name]]) for name in order}
        heights, left = np.zeros(1), np.array([self.total])
        price = 0.0 if start is self.case else self.price(plans)
        for at, name in enumerate(order):
            free, later, now = self.free[name], order[at + 1 :], self.case[name]
            sharing = [self.free[other] for other in later if self.free[other].shared]
            values = np.broadcast_to(trials[name], (len(heights), len(trials[name])))
            weights, before = (
                self.weights(name, plans, len(heights)),
                self.columns(name, plans[name]),
            )
            gains = weights @ (self.columns(name, trials[name]) - before)
            if free.shared:  # It must leave an amount that the later inputs can take.
                low, high = _room(free, sharing, left)
                ends = [(weights * (self.columns(name, x) - before).T).sum(1) for x in (low, high)]
                values, gains = np.c_[values, low, high], np.c_[gains, *ends]
                gains -= price * (values - start[name])
                gains[(values < low[:, None]) | (values > high[:, None])] = -np.inf
            moved = (np.abs(values - now) - abs(start[name] - now)) / ((free.high - free.low) or 1)
            every = heights[:, None] + gains - self.tie * moved
            rows, columns = np.nonzero(every > -np.inf)
            if not len(rows):
                return -np.inf, None
            heights, chosen = every[rows, columns], values[rows, columns]
            left = left[rows] - chosen if free.shared else left[rows]
            traits = []
            for other in self.waiting(set(order[: at + 1])):
                own, count = trials[other], len(trials[other])
                rank = (
                    own.searchsorted(chosen)
                    if other == name
                    else own.searchsorted(plans[other])[rows]
                )
                traits.append((rank / count, count))
            if sharing:
                traits.append(((left - left.min()) / (np.ptp(left) * (1 + 1e-6) or 1), SUM_CELLS))
            room = most // len(order) // (len(trials[later[0]]) + 2) if later else 1
            kept = _best_of_each_kind(heights, traits, max(room, 1))
            plans |= {other: plans[other][rows[kept]] for other in order[:at]} | {
                name: chosen[kept]
            }
            heights, left = heights[kept], left[kept]
        return float(heights[0]), {name: float(own[0]) for name, own in plans.items()}

    def price(self, plan: Mapping[str, Array]) -> float:
        """The Lagrange multiplier: what one more of the total is worth, near a plan that meets it.

        Charging it changes no whole plan's gain, but is fair to partial plans that have spent less.
        """
        shared = {name: free for name, free in self.free.items() if free.shared}
        room = {n: min(plan[n][0] - f.low, f.high - plan[n][0]) for n, f in shared.items()}
        name = max(room, key=room.__getitem__, default=None)
        if name is None or room[name] <= 0:
            return 0.0
        step = 1e-4 * room[name]
        around = self.columns(name, plan[name] + np.array([-step, step]))
        below, above = self.weights(name, plan, 1)[0] @ around
        return float(above - below) / (2 * step)

    def columns(self, name: str, values: Array) -> Array:
        cases = Cases(self.design.inputs, self.design.curves, {name: values})
        return np.array([f.column(cases) for f in self.design.factors_of[name]], dtype=float)

    def weights(self, name: str, plans: Mapping[str, Array], count: int) -> Array:
        """What multiplies each of an input's factors, in each partial plan."""
        cases, factors = (
            Cases(self.design.inputs, self.design.curves, plans),
            self.design.factors_of[name],
        )
        weights = np.tile([self.alone[factor] for factor in factors], (count, 1))
        for j, factor in enumerate(factors):
            for other, weight in self.pairs[factor]:
                weights[:, j] += weight * cases.product([other])
        return weights


def _room(free: Freedom, later: Sequence[Freedom], left: Array) -> tuple[Array, Array]:
    """The least and the most that an input can take of what is left. If none, the least is more."""
    low = np.maximum(left - sum(each.high for each in later), free.low)
    high = np.minimum(left - sum(each.low for each in later), free.high)
    rounding = 1e-12 * sum(max(-each.low, each.high) for each in (free, *later))
    if free.unit:
        low, high = np.ceil(low - rounding), np.floor(high + rounding)
    low, high = np.where(low - high <= rounding, np.minimum(low, high), low), high
    possible = low <= high
    return np.where(possible, low, free.high + 1), np.where(possible, high, free.low)


def _best_of_each_kind(
    heights: Array, traits: Sequence[tuple[Array, int]], most: int
) -> np.ndarray:
    """The positions of the highest plans among those whose traits fall in the same cells.

    A trait runs from 0 to 1 in so many cells, which are widened until `most` plans are enough.
    """
    at, cells = np.arange(len(heights)), [count for _, count in traits]
    while True:
        finest = max(cells, default=1)
        if finest <= 2 or len(at) <= most or math.prod(cells) <= 16 * most:
            kinds = np.zeros(len(at), dtype=np.int64)
            for (share, _), count in zip(traits, cells, strict=True):
                kinds = kinds * 1_000_003 + (share[at] * count + 1e-9).astype(np.int64)
            at = at[pd.Series(heights[at]).groupby(kinds, sort=False).idxmax().to_numpy()]
            if finest <= 2 or len(at) <= most:
                return at[np.argsort(-heights[at], kind="stable")[:most]]
        cells[cells.index(finest)] = max(2 * finest // 3, 2)
