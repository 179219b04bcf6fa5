"""Inputs that move together in the data, and sweeps in which they do."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from linreg.base.values import Array
from linreg.checks.sums import find_sums, followers
from linreg.checks.sweeps import Stops, Sweep, Sweeper

SPEAKS_FOR_ALL = 0.9
"""One of several inputs that are tied together does, if it explains this share of their effect."""
ALIKE, NEAR_COPY = 0.5, 0.95
"""Squared correlations."""

Tied = tuple[Sweep, tuple[str, ...]]
"""A sweep, and the other inputs whose effect it holds."""


def sweeps(sweeper: Sweeper) -> Iterator[Tied]:
    """One for each input. Numbers that follow from each other move as one, if one of them can
    speak for the rest. Otherwise a sum follows each of its parts."""
    design, stops = sweeper.design, dict(sweeper.stops)
    sums = {each.aside: each for each in find_sums(sweeper.optimum.problem)}
    carried: dict[str, dict[str, None]] = {}
    apart, joined = [], set[str]()
    for aside, *carriers in sweeper.optimum.problem.redundancies:
        names = [*carriers, aside]
        if not carriers or (design.inputs[aside].levels and aside in design.factors_of):
            continue
        free = all((name, "") in stops for name in carriers) and joined.isdisjoint(names)
        numbers = not any(design.inputs[name].levels for name in names)
        leads = [sums[aside].total] if aside in sums else names
        if free and numbers and (tied := as_one(sweeper, names, leads, SPEAKS_FOR_ALL)):
            yield tied
            joined.update(names)
        elif aside in sums and joined.isdisjoint(names):
            apart.append(sums[aside])
            stops[aside, ""] = sweeper.stops_of(aside)
        else:
            for name in carriers:
                carried.setdefault(name, {})[aside] = None
    without_bar = joined | {each.total for each in apart}
    for (name, aspect), each in stops.items():
        if aspect or name not in without_bar:
            moves = {} if aspect else followers(apart, name)
            steps = each.values - sweeper.values[name].mean()
            along = {total: sweeper.values[total].mean() + moves[total] * steps for total in moves}
            yield sweeper.sweep(each, along), (*along, *carried.get(name, ()))


def as_one(
    sweeper: Sweeper, names: Sequence[str], leads: Sequence[str], least: float = 0
) -> Tied | None:
    """Along the lead that explains most of their joint effect, and at least this share of it."""
    design, theta = sweeper.design, sweeper.optimum.exact.theta
    terms = enumerate(design.kept, start=design.intercept)
    own = [at for at, term in terms if term.inputs <= {*names}]
    effect = sweeper.matrix[:, own] @ theta[own]
    options = [stops for stops in map(sweeper.stops_of, leads) if len(stops.values) > 1]
    if not options or not effect.std():
        return None
    effect = (effect - effect.mean()) / effect.std() / len(effect)
    explained = np.array([np.sum((effect @ _standard(sweeper, stops)) ** 2) for stops in options])
    if explained.max() < least:
        return None
    lead = options[np.argmax(explained.round(6))]
    along = {name: _following(sweeper, lead, name) for name in names if name != lead.name}
    return sweeper.sweep(lead, along), tuple(along)


def alike(sweeper: Sweeper, names: Sequence[str], unclear: Collection[str]) -> list[list[str]]:
    """Groups in which every two are near copies, or else are alike and both unclear."""
    found = [stops for stops in map(sweeper.stops_of, names) if len(stops.values) > 1]
    if len(found) < 2:
        return []
    columns = [_standard(sweeper, stops) for stops in found]
    widths, z = np.array([each.shape[1] for each in columns]), np.hstack(columns)
    starts, freedom = np.cumsum(widths) - widths, np.maximum(widths - 1, 1)
    # r² for two numbers, Cramér's V² for two categories, and η² for one of each.
    squares = np.add.reduceat(np.add.reduceat((z.T @ z / len(z)) ** 2, starts), starts, axis=1)
    likeness = squares / np.minimum.outer(freedom, freedom)
    doubted = np.array([stops.name in unclear for stops in found])
    likeness *= np.outer(doubted, doubted) | (likeness >= NEAR_COPY)
    tree = linkage(squareform((1 - likeness).clip(0), checks=False), "complete")
    groups: dict[int, list[str]] = {}
    for stops, group in zip(found, fcluster(tree, 1 - ALIKE, "distance"), strict=True):
        groups.setdefault(group, []).append(stops.name)
    return [group for group in groups.values() if len(group) > 1]


def _standard(sweeper: Sweeper, stops: Stops) -> Array:
    """Centred columns whose products with a standardised column give the share explained."""
    if stops.variable.levels:
        marks = stops.rows[:, None] == np.arange(len(stops.values))
        return (marks - marks.mean(axis=0)) / np.sqrt(marks.mean(axis=0))
    x = stops.variable.transform(sweeper.values[stops.name])
    return ((x - x.mean()) / x.std())[:, None]


def _following(sweeper: Sweeper, lead: Stops, name: str) -> Array:
    """The usual value of another input at each of the lead's stops."""
    variable, x = sweeper.design.inputs[name], sweeper.values[name]
    at_stops = [lead.rows == at for at in range(len(lead.values))]
    if variable.levels:
        return np.array([np.bincount(x[rows].astype(int)).argmax() for rows in at_stops], float)
    x = variable.transform(x)
    if lead.variable.levels:
        usual = np.array([x[rows].mean() for rows in at_stops])
    else:
        own = lead.variable.transform(sweeper.values[lead.name])
        slope = np.cov(own, x)[0, 1] / own.var(ddof=1)
        usual = x.mean() + slope * (lead.variable.transform(lead.values) - own.mean())
    return np.exp(usual) if variable.log else usual
