"""The groups of terms that a search may choose from."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations, pairwise, product
from typing import Any, Literal

import numpy as np
from msgspec.structs import replace

from linreg.base.values import Array
from linreg.search.rows import Rows
from linreg.terms.pieces import (
    FEWEST_ROWS,
    Calendar,
    Gap,
    Label,
    Piece,
    Ramp,
    calendar_of,
    knots,
    position_in,
)
from linreg.terms.searched import MARGIN, Group
from linreg.terms.variables import Variable

FINE, BENDS, COARSE = 32, 6, 5
"""The most pieces in a fine curve, in a bend, and in a curve or one side of a pair."""
FEWEST_TIMES = 5
TURNS = 12
"""The most pieces in a date's trend."""
LEVELS, LEVELS_BY_LINE, LEVELS_BY_CURVE = 300, 24, 10
"""The most labels with a term of their own: alone, and in pairs."""
SINGLE_COLUMNS = 3_000
PAIR_INPUTS, PAIR_COLUMNS, PAIR_TERMS = 12, 1_600, 170
PRICE_LINE, PRICE_CURVE, PRICE_PAIR = 0.2, 0.5, 1.5
"""The log evidence that a group must bring, so that the simpler model wins a close call."""
PRICE_EXTREMES = 60.0
"""For trusting an input's extremes, since the next extreme may be a mistake."""
PRICE_STRANGERS = 6.0
"""For a pair with an input that has no effect alone. There are many, and few are real."""

Shape = Literal["line", "long", "levels", "gap", "bend", "coarse", "fine", "jumps"]
Shapes = dict[Shape, list[Piece]]
_SINGLES: dict[Shape, tuple[str, float]] = {
    "line": ("{}", PRICE_LINE),
    "long": ("{}, to its extremes", PRICE_EXTREMES),
    "levels": ("{}", PRICE_LINE),
    "gap": ("gaps in {}", PRICE_CURVE),
    "bend": ("a bend in {}", PRICE_CURVE),
    "coarse": ("a curve in {}", PRICE_CURVE),
    "fine": ("a fine curve in {}", PRICE_CURVE),
    "jumps": ("jumps in {}", math.inf),  # Only ever one at a time.
}


@dataclass(frozen=True)
class Candidate:
    group: Group
    price: float
    jumps: tuple[str, ...] = ()
    """If each term may also be taken alone, its name then."""
    jump_price: float = PRICE_PAIR


def shapes_of(rows: Rows) -> dict[str, Shapes]:
    """For each input, and each period of a date, by its name in a sentence."""
    found: dict[str, Shapes] = {}
    for name, variable in rows.design.inputs.items():
        x = rows.block.values[name]
        if variable.levels:
            labels = [Label(input=name, label=variable.levels[at]) for at in _common(x)]
            found[f"“{name}”"] = {"levels": [*labels]}
            continue
        known = x[x != variable.fill]
        found[f"“{name}”"] = _curves(variable, known) if len(known) > 1 else {}
        found[f"“{name}”"]["gap"] = [Gap(input=name)] if 0 < len(known) < len(x) else []
        for period in calendar_of(variable, known) if variable.kind == "date" else ():
            positions = _common(position_in(period, x))
            found[f"the {period} of “{name}”"] = {
                "levels": [Calendar(input=name, period=period, position=at) for at in positions]
            }
    return {name: _centred(rows, own) for name, own in found.items() if any(own.values())}


def _centred(rows: Rows, shapes: Shapes) -> Shapes:
    cases = rows.cases()
    return {
        shape: [replace(piece, centre=float(piece.column(cases).mean())) for piece in pieces]
        for shape, pieces in shapes.items()
        if pieces
    }


def _common(codes: Array) -> list[int]:
    """The levels that get a term, the commonest first. Of two, one is enough."""
    values, counts = np.unique(codes, return_counts=True)
    common = [
        int(values[at]) for at in np.argsort(-counts, kind="stable") if counts[at] >= FEWEST_ROWS
    ]
    return common[-1:] if len(values) == 2 else common[:LEVELS] * (len(values) > 1)


def is_time(variable: Variable, x: Array) -> bool:
    """A date, or a whole number that counts evenly through the rows, as a year or a week does."""
    steps = np.diff(x)
    steps = steps[steps != 0]
    if variable.kind == "date" or len(steps) < FEWEST_TIMES or (x % 1).any():
        return variable.kind == "date"
    one_way = (steps > 0).all() or (steps < 0).all()
    return bool(one_way and np.mean(steps == np.median(steps)) > 0.9)


def bulks_of(rows: Rows) -> dict[str, tuple[float, float, float]]:
    """See `Searched.bulks`."""
    found = {}
    for name, variable in rows.design.inputs.items():
        x = rows.block.values[name]
        if not variable.levels and len(known := x[x != variable.fill]) > 1:
            low, *_, high = knots(known, 1) * 2
            found[name] = low, high, float(known.clip(low, high).mean())
    return found


def _curves(variable: Variable, x: Array) -> Shapes:
    def ramps(ends: Iterable[tuple[float, float]], **how: Any) -> list[Piece]:
        return [
            Ramp(input=variable.name, low=float(low), high=float(high), **how) for low, high in ends
        ]

    pieces = int(np.clip(np.sqrt(len(x)), 4, FINE))
    if len(fine := knots(x, pieces)) < 2:
        return {}
    line = [(fine[0], fine[-1])]
    if is_time(variable, x):  # A trend may turn or jump, and then runs on.
        *turns, last = knots(x, min(pieces, TURNS))
        return {
            "line": ramps(line, held=False, from_low=False),
            "bend": ramps(((knot, last) for knot in turns[1:]), held=False),
            "jumps": ramps(pairwise(fine)) if len(fine) > 2 else [],
        }
    if len(fine) == 2:
        return {"line": ramps(line)}
    *bends, last = knots(x, BENDS)
    return {
        "line": ramps(line),
        "long": ramps([(x.min() - MARGIN * np.ptp(x), x.max() + MARGIN * np.ptp(x))]),
        "bend": ramps((knot, last) for knot in bends[1:]),
        "coarse": ramps(pairwise(knots(x, COARSE))),
        "fine": ramps(pairwise(fine)),
    }


def singles(shapes: Mapping[str, Shapes], inputs: Mapping[str, Variable]) -> list[Candidate]:
    """Each input alone. On a very wide table the finest shapes give way."""
    left, allowed = SINGLE_COLUMNS, []
    for shape in _SINGLES:
        left -= sum(len(own.get(shape, ())) for own in shapes.values())
        allowed += [shape] if left >= 0 or shape in ("line", "levels", "gap") else []
    found = []
    for (name, own), shape in product(shapes.items(), allowed):
        if shape in own and (shape != "fine" or own["fine"] != own["coarse"]):
            text, price = _SINGLES[shape]
            jumps = _jumps("", name, own[shape], inputs) if shape in ("fine", "jumps") else ()
            group = Group(text.format(name), tuple((piece,) for piece in own[shape]))
            found.append(Candidate(group, price, jumps))
    return found


def pairs(
    shapes: Mapping[str, Shapes], sizes: Mapping[str, float], inputs: Mapping[str, Variable]
) -> Iterator[Candidate]:
    """Those of the inputs with the largest effects first, until there are enough columns."""
    ranked = sorted(shapes, key=lambda name: -sizes.get(name, -1))

    def side(name: str, shape: Shape) -> list[Piece]:
        own, most = shapes[name], LEVELS_BY_LINE if shape == "line" else LEVELS_BY_CURVE
        curve = [*(own.get(shape) or own.get("line", [])), *own.get("gap", [])]
        return own.get("levels", [])[:most] or curve

    columns, seen = 0, set()
    for i, j in sorted(combinations(range(len(ranked[:PAIR_INPUTS])), 2), key=sum):
        a, b = ranked[i], ranked[j]
        price = PRICE_PAIR if a in sizes and b in sizes else PRICE_STRANGERS
        ways = [
            (f"{a} × {b}", side(a, "line"), side(b, "line"), ()),
            (f"{a} × {b}, curved", side(a, "coarse"), side(b, "coarse"), ()),
            *(
                (
                    f"{switch} × {other}, in detail",
                    on,
                    fine,
                    _jumps(f"{switch} × ", other, fine, inputs),
                )
                for switch, other in ((a, b), (b, a))
                if len(on := side(switch, "fine")) == 1 and (fine := shapes[other].get("fine"))
            ),
        ]
        for name, left, right, jumps in ways:
            terms = tuple(product(left, right))
            if terms not in seen and len(terms) <= min(PAIR_TERMS, PAIR_COLUMNS - columns):
                seen.add(terms)
                columns += len(terms)
                yield Candidate(Group(name, terms), price, jumps, price)


def _jumps(
    before: str, name: str, ramps: Iterable[Piece], inputs: Mapping[str, Variable]
) -> tuple[str, ...]:
    return tuple(
        f"{before}a jump in {name} at about {inputs[r.input].show((r.low + r.high) / 2, 3)}"
        for r in ramps
        if isinstance(r, Ramp)
    )
