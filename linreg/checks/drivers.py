"""What drives the target: how far the average prediction moves from an input's low to its high."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from linreg.base.values import Array
from linreg.checks.sweeps import TAIL, Mask, Stops, Sweep, Sweeper
from linreg.solving.optimum import Optimum

ONE_WAY = 0.7
"""An effect has a direction if its two ends are this share of its whole swing apart."""
DEPENDS = 0.3
"""An effect depends on a partner if its spread over the rows is this share of its average."""
HARDLY = 0.15
SPEAKS_FOR_ALL = 0.9
"""One of several inputs that are tied together does, if it explains this share of their effect."""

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

    @property
    def spread(self) -> float:
        """The standard deviation of the effect over all rows."""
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
    def crosses(self) -> bool:
        """Whether it goes one way in some rows, and the other way in the rest."""
        split = self.split
        return bool(split and split.elsewhere.change / split.there.change < -HARDLY)

    @property
    def size(self) -> float:
        """In the target's units."""
        if self.split and self.crosses:
            _, _, there, elsewhere, share = self.split
            return share * abs(there.change) + (1 - share) * abs(elsewhere.change)
        return abs(self.swing.change)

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


def find_drivers(optimum: Optimum, margin: Margin) -> list[Driver]:
    """Those with a clear effect, the strongest first."""
    if not optimum.exact.degrees_of_freedom:
        return []
    sweeper = Sweeper(optimum)
    found = [
        replace(driver, tied=tied)
        for sweep, tied in _sweeps(sweeper)
        if (driver := _driver(sweeper, sweep, margin))
    ]
    return sorted(found, key=lambda d: -d.size * (d.swing.reach if d.rare else 1))


def _sweeps(sweeper: Sweeper) -> Iterator[tuple[Sweep, tuple[str, ...]]]:
    """Numbers that follow from each other move as one, if one of them can speak for the rest."""
    design, stops = sweeper.design, dict(sweeper.stops)
    carried: dict[str, dict[str, None]] = {}
    for aside, *carriers in sweeper.optimum.problem.redundancies:
        names = [*carriers, aside]
        if not carriers or (design.inputs[aside].levels and aside in design.factors_of):
            continue
        free = all((name, "") in stops for name in carriers)
        if free and (sweep := _as_one(sweeper, names)):
            yield sweep, tuple(name for name in names if name != sweep.stops.name)
            stops = {key: each for key, each in stops.items() if key[1] or key[0] not in names}
        else:
            for name in carriers:
                carried.setdefault(name, {})[aside] = None
    for (name, _), each in stops.items():
        yield sweeper.sweep(each, {}), tuple(carried.get(name, ()))


def _as_one(sweeper: Sweeper, names: list[str]) -> Sweep | None:
    """Along the input that is closest to their joint effect. The rest follow it as in the data."""
    design, theta = sweeper.design, sweeper.optimum.exact.theta
    variables = [design.inputs[name] for name in names]
    if any(variable.levels for variable in variables):
        return None
    terms = enumerate(design.kept, start=design.intercept)
    own = [at for at, term in terms if term.inputs <= {*names}]
    x = np.array([v.transform(sweeper.values[v.name]) for v in variables])
    covariance = np.cov(x, sweeper.matrix[:, own] @ theta[own])
    if not (variances := covariance.diagonal()).all():
        return None
    explained = covariance[-1, :-1] ** 2 / variances[:-1] / variances[-1]
    lead = int(np.argmax(explained.round(6)))
    stops = sweeper.stops_of(names[lead])
    if explained[lead] < SPEAKS_FOR_ALL or len(stops.values) < 2:
        return None
    steps = (variables[lead].transform(stops.values) - x[lead].mean()) / variances[lead]
    lines = x.mean(axis=1)[:, None] + np.outer(covariance[lead, :-1], steps)
    along = {
        variable.name: np.exp(line) if variable.log else line
        for variable, line in zip(variables, lines, strict=True)
        if variable.name != names[lead]
    }
    return sweeper.sweep(stops, along)


def _driver(sweeper: Sweeper, sweep: Sweep, margin: Margin) -> Driver | None:
    theta, stops = sweeper.optimum.exact.theta, sweep.stops
    rounding = 1e-9 * np.ptp(sweeper.design.target.restore(sweeper.fitted))
    pairs_of_levels = max(len(stops.labels) * (len(stops.labels) - 1) // 2, 1)

    def is_clear(swing: Swing, weights: Array) -> bool:
        contrast = np.zeros(len(theta))
        moved = sweep.moving[swing.end] - sweep.moving[swing.start]
        contrast[sweep.positions] = moved * (sweep.still @ weights)
        beyond_chance = abs(contrast @ theta) > margin(contrast, pairs_of_levels)
        return bool(beyond_chance and abs(swing.change) > rounding)

    splits = [
        (split, rows)
        for partner, value, rows in sweeper.splits(sweep)
        if (split := _split(sweep, partner, value, rows))
    ]
    swing = _swing(stops, sweep.predictions.mean(axis=1))
    if splits:
        split, rows = max(splits, key=lambda pair: pair[0].spread)
        there, elsewhere = rows / rows.sum(), ~rows / (~rows).sum()
        if is_clear(split.there, there) and is_clear(split.there, there - elsewhere):
            driver = Driver(stops, swing, split)
            return replace(driver, swing=split.there) if driver.crosses else driver
    everywhere = np.full(len(sweeper.fitted), 1 / len(sweeper.fitted))
    return Driver(stops, swing) if is_clear(swing, everywhere) else None


def _split(sweep: Sweep, partner: str, value: str, rows: Mask) -> Split | None:
    """Between values that the input takes in these rows, which may be fewer than it has in all."""
    stops = replace(sweep.stops, rows=np.where(rows, sweep.stops.rows, -1))
    if rows.all() or (stops.rows < 0).all():
        return None
    there = _swing(stops, sweep.predictions @ rows / rows.sum())
    elsewhere = there._replace(heights=sweep.predictions @ ~rows / (~rows).sum())
    split = Split(partner, value, there, elsewhere, float(rows.mean()))
    average = split.share * there.change + (1 - split.share) * elsewhere.change
    strongest = abs(there.change) > abs(elsewhere.change) and (there.one_way or stops.labels)
    return split if strongest and there.reach and split.spread > DEPENDS * abs(average) else None


def _swing(stops: Stops, heights: Array) -> Swing:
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
    if abs(across.change) >= ONE_WAY * swing.change:
        return across
    low, high = stops.middle
    trough, peak = int(heights.argmin()), int(heights.argmax())
    return swing._replace(
        start=trough if low < trough < high else lowest, end=peak if low < peak < high else highest
    )
