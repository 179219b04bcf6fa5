"""What drives the target: how far the average prediction moves from an input's low to its high."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from linreg.base.values import Array
from linreg.checks import ties
from linreg.checks.sweeps import TAIL, Groups, Mask, Stops, Sweep, Sweeper
from linreg.solving.optimum import Optimum

ONE_WAY = 0.7
"""An effect has a direction if its two ends are this share of its whole swing apart."""
TURNS = 0.05
"""Yet it has none if it clearly goes back by this share of its swing, past a peak or a trough."""
DEPENDS = 0.3
"""An effect depends on a partner if its spread over the rows is this share of its average."""
HARDLY = 0.15

Margin = Callable[[Array, int], float]
"""For a contrast of θ that is the largest of so many: how far from zero chance could put it."""


class Swing(NamedTuple):
    """From one stop to another, along the average predictions of some rows."""

    heights: Array
    start: int
    end: int
    one_way: bool
    reach: float
    """1, or less where only a few rows lie at either end."""

    @property
    def change(self) -> float:
        return float(self.heights[self.end] - self.heights[self.start])


class Split(NamedTuple):
    """Where an effect is strongest."""

    partner: str
    value: str
    there: Swing
    elsewhere: Swing
    share: float
    size: float
    """The average over the partner's groups, whichever way each goes."""
    extremes: tuple[tuple[str, Swing], ...] = ()
    """Where `elsewhere` hides differences: its lowest and highest, each with any level's label."""

    @property
    def others(self) -> list[Swing]:
        return [swing for _, swing in self.extremes] or [self.elsewhere]

    @property
    def spread(self) -> float:
        """The standard deviation of the effect between there and elsewhere."""
        variance = self.share * (1 - self.share)
        return abs(self.there.change - self.elsewhere.change) * variance**0.5


@dataclass(frozen=True)
class Driver:
    stops: Stops
    swing: Swing
    split: Split | None = None
    tied: tuple[str, ...] = ()
    """The inputs whose effect cannot be told from its own."""

    @property
    def name(self) -> str:
        return self.stops.name

    @property
    def names(self) -> tuple[str, ...]:
        return self.stops.variable.name, *self.tied

    @property
    def crosses(self) -> bool:
        """Whether it goes one way in some rows, and the other way in the rest."""
        split = self.split
        return bool(split and any(s.change / split.there.change < -HARDLY for s in split.others))

    @property
    def size(self) -> float:
        """In the target's units."""
        return self.split.size if self.split and self.crosses else abs(self.swing.change)

    @property
    def direction(self) -> int:
        """1 or −1; 0 for many levels, a peak, or an effect that crosses."""
        return int(np.sign(self.swing.change)) if self.swing.one_way and not self.crosses else 0

    @property
    def rare(self) -> bool:
        """Whether it touches only a few rows, which lowers its rank."""
        return self.swing.reach < 0.5

    @property
    def ends(self) -> tuple[str, str]:
        return self.stops.show(self.swing.start), self.stops.show(self.swing.end)

    def to_dict(self) -> dict[str, Any]:
        start, end = self.ends
        facts = {"input": self.name, "size": self.size, "direction": self.direction}
        return facts | {"from": start, "to": end, "with": list(self.tied)}


@dataclass(frozen=True)
class _Judge:
    """Tells a sweep's changes from chance. `weights` average some rows, or compare two sets."""

    sweep: Sweep
    theta: Array
    margin: Margin
    rounding: float

    def measure(
        self, swing: Swing, weights: Array | None = None, tries: int = 1
    ) -> tuple[float, float]:
        """The size of a change on the fitted scale, and how large chance could make it."""
        sweep, levels = self.sweep, len(self.sweep.stops.labels)
        still = sweep.still.mean(axis=1) if weights is None else sweep.still @ weights
        contrast = np.zeros(len(self.theta))
        contrast[sweep.positions] = (sweep.moving[swing.end] - sweep.moving[swing.start]) * still
        pairs_of_levels = max(levels * (levels - 1) // 2, 1)
        return abs(float(contrast @ self.theta)), self.margin(contrast, pairs_of_levels * tries)

    def is_clear(self, swing: Swing, weights: Array | None = None, tries: int = 1) -> bool:
        size, chance = self.measure(swing, weights, tries)
        return bool(size > chance and abs(swing.change) > self.rounding)

    def swing(self, rows: Mask | None = None) -> Swing:
        """Between values that the input takes in these rows, which may be fewer than in all."""
        stops, predictions = self.sweep.stops, self.sweep.predictions
        if rows is None:
            return _swing(stops, predictions.mean(axis=1), self.is_clear)
        stops, weights = replace(stops, rows=np.where(rows, stops.rows, -1)), rows / rows.sum()
        return _swing(stops, predictions @ weights, partial(self.is_clear, weights=weights))

    def within(self, swing: Swing, rows: Mask) -> Swing:
        return swing._replace(heights=self.sweep.predictions @ rows / rows.sum())


def find_drivers(optimum: Optimum, margin: Margin) -> list[Driver]:
    """Those with a clear effect, the strongest first."""
    if not optimum.exact.degrees_of_freedom:
        return []
    sweeper = Sweeper(optimum)
    rounding = 1e-9 * np.ptp(sweeper.design.target.restore(sweeper.fitted))
    judge = partial(_Judge, theta=optimum.exact.theta, margin=margin, rounding=rounding)
    found = [
        d for sweep, tied in ties.sweeps(sweeper) if (d := _driver(sweeper, judge(sweep), tied))
    ]
    for joint in list(_joint_drivers(sweeper, judge, found)):
        found = [*(d for d in found if d.stops.aspect or d.name not in joint.names), joint]
    return sorted(found, key=lambda d: -d.size * (d.swing.reach if d.rare else 1))


def _joint_drivers(
    sweeper: Sweeper, judge: Callable[[Sweep], _Judge], found: list[Driver]
) -> Iterator[Driver]:
    """Inputs that are alike can hide each other's effect, and yet have a clear one together."""
    design, redundancies = sweeper.design, sweeper.optimum.problem.redundancies
    names = [name for name in design.inputs if not any(name in each for each in redundancies)]
    unclear = {*names} - {driver.name for driver in found if not driver.stops.aspect}

    def together(group: list[str]) -> tuple[Driver, float] | None:
        if len(group) < 2 or unclear.isdisjoint(group):
            return None
        if not (tied := ties.as_one(sweeper, group, group)):
            return None
        driver = _driver(sweeper, joint := judge(tied[0]), tied[1])
        return (driver, joint.measure(driver.swing)[0]) if driver else None

    def at_most(name: str) -> float:
        if (name, "") not in sweeper.stops:  # A search left it out, as another stood in for it.
            return np.inf
        alone = judge(sweeper.sweep(sweeper.stops[name, ""], {}))
        return sum(alone.measure(alone.swing()))

    for group in ties.alike(sweeper, names, unclear) if unclear else ():
        if whole := together(group):
            # One whose own effect is known to be small has no part in theirs.
            suspects = [name for name in group if at_most(name) > DEPENDS * whole[1]]
            if joint := whole if suspects == group else together(suspects):
                yield joint[0]


def _driver(sweeper: Sweeper, judge: _Judge, tied: tuple[str, ...]) -> Driver | None:
    driver = Driver(judge.sweep.stops, judge.swing(), tied=tied)
    splits = [
        (split, groups, rows)
        for groups, value, rows in sweeper.splits(judge.sweep)
        if (split := _split(judge, groups, value, rows))
    ]
    if splits:
        split, groups, rows = max(splits, key=lambda each: each[0].spread)
        there, elsewhere = rows / rows.sum(), ~rows / (~rows).sum()
        tries = max(len(groups.labels) - 1, 1)
        if judge.is_clear(split.there, there, tries):
            split = split._replace(extremes=_extremes(judge, split, groups, ~rows))
            if split.extremes or judge.is_clear(split.there, there - elsewhere, tries):
                driver = replace(driver, split=split)
                return replace(driver, swing=split.there) if driver.crosses else driver
    return driver if judge.is_clear(driver.swing) else None


def _split(judge: _Judge, groups: Groups, value: str, rows: Mask) -> Split | None:
    sweep = judge.sweep
    if rows.all() or (sweep.stops.rows[rows] < 0).all():
        return None
    there = judge.swing(rows)
    elsewhere = judge.within(there, ~rows)
    changes = groups.averaged(sweep.predictions[there.end] - sweep.predictions[there.start])
    strongest = abs(there.change) > abs(elsewhere.change) and (there.one_way or sweep.stops.labels)
    if not (strongest and there.reach and changes.std() > DEPENDS * abs(changes.mean())):
        return None
    share, size = float(rows.mean()), float(np.abs(changes).mean())
    return Split(groups.name, value, there, elsewhere, share, size)


def _extremes(
    judge: _Judge, split: Split, groups: Groups, elsewhere: Mask
) -> tuple[tuple[str, Swing], ...]:
    """The lowest and the highest effect elsewhere, if some group's is clearly not their average."""
    members = {int(at): groups.codes == at for at in np.unique(groups.codes[elsewhere]) if at >= 0}
    swings = {at: judge.within(split.there, rows) for at, rows in members.items()}

    def stands_out(at: int, way: int) -> bool:
        gap = way * (swings[at].change - split.elsewhere.change)
        weights = members[at] / members[at].sum() - elsewhere / elsewhere.sum()
        large = gap > HARDLY * abs(split.there.change)
        return large and judge.is_clear(split.there, weights, len(members))

    order = sorted(swings, key=lambda at: swings[at].change)

    def furthest(inwards: list[int], way: int) -> int | None:
        """A small group speaks only with enough rows as far out as it is."""
        enough = np.cumsum([members[at].mean() for at in inwards]) >= TAIL / 2
        return next((at for at in compress(inwards, enough) if stands_out(at, way)), None)

    low, high = furthest(order, -1), furthest(order[::-1], 1)
    if low is None and high is None:
        return ()

    def extreme(at: int | None, other: int | None) -> tuple[str, Swing]:
        if at is None:
            return "", judge.within(split.there, elsewhere & (groups.codes != other))
        return groups.labels[at] if groups.labels else "", swings[at]

    return extreme(low, high), extreme(high, low)


def _swing(stops: Stops, heights: Array, is_clear: Callable[[Swing], bool]) -> Swing:
    """Between the stops that differ most, counting for less where few rows lie beyond either."""
    order = np.argsort(heights, kind="stable")
    shares = stops.shares[order]
    tails = np.minimum.outer(np.cumsum(shares), np.cumsum(shares[::-1])[::-1])
    reaches = np.minimum(tails / TAIL, 1) * np.outer(shares > 0, shares > 0)
    gains = (heights[order] - heights[order, None]) * reaches
    best = np.unravel_index(np.argmax(gains), gains.shape)
    lowest, highest = order[list(best)].tolist()
    swing = Swing(heights, lowest, highest, False, float(reaches[best]))
    if len(heights) == 2:
        return swing._replace(start=0, end=1, one_way=True)
    if stops.labels:
        return swing
    ends = [lowest, highest, *stops.middle]
    across = swing._replace(start=min(ends), end=max(ends), one_way=True)
    low, high = stops.middle
    first, last = np.flatnonzero(stops.shares)[[0, -1]].tolist()
    seen = heights[first : last + 1]
    trough, peak = first + int(seen.argmin()), first + int(seen.argmax())
    before, after = (first, last) if across.change > 0 else (last, first)
    # From a height that many rows reach, so that a fit's overshoot at a step is no turn.
    turns = [
        swing._replace(start=start, end=end)
        for at, start, end in ((trough, lowest, before), (peak, after, highest))
        if low < at < high and heights[end] - heights[start] > TURNS * swing.change
    ]
    if abs(across.change) >= ONE_WAY * swing.change and not any(map(is_clear, turns)):
        return across
    return swing._replace(
        start=trough if low < trough < high else lowest, end=peak if low < peak < high else highest
    )
