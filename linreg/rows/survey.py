"""A first look at the rows used, for each variable's range and levels."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from linreg.base import words
from linreg.base.errors import InputError
from linreg.base.values import Array
from linreg.reading import match_name
from linreg.reading.table import Part
from linreg.rows.blocks import Block
from linreg.rows.selection import Selection
from linreg.terms.spec import Spec
from linreg.terms.variables import BLANK, Variable, encode

MAX_LEVELS = 2_500
"""The rows cost the same at any number, but R and a saved model grow with its square."""


def is_plain(variables: Sequence[Variable], spec: Spec) -> bool:
    """Whether every input is one term as it stands, so that the terms need no `survey`."""
    curved = max([spec.degree, *spec.degrees.values()]) > 1
    curved = curved or bool(spec.log or spec.splines or spec.calendar)
    return not (
        curved or spec.fill_gaps or spec.weights or any(v.kind == "category" for v in variables)
    )


def with_ranges(
    variables: Sequence[Variable], low: Array, high: Array, mean: Array
) -> list[Variable]:
    ranges = zip(variables, low.tolist(), high.tolist(), mean.tolist(), strict=True)
    return [
        Variable(
            v.name,
            v.kind,
            v.style,
            v.log,
            v.levels,
            a,
            b,
            c,
            v.nonnegative,
            root=v.root,
            correction=v.correction,
        )
        for v, a, b, c in ranges
    ]


def survey(
    selection: Selection, variables: Sequence[Variable]
) -> tuple[list[Variable], Variable | None, int]:
    """The variables and any weights, with their ranges and levels; and how many rows are used."""
    spec = selection.spec
    weights = Variable(spec.weights) if spec.weights else None
    variables = [*variables, weights] if weights else variables
    filled = (spec.features or ()) if spec.fill_gaps else ()
    look = partial(_survey_part, variables, weights, spec.exclude, set(filled))
    found = list(filter(None, selection.map(look)))
    selection.check_rows(sum(extent.rows for extent in found))
    seen = reduce(_Extent.merge, found)
    known = seen.rows - seen.gaps
    ranges = (
        np.where(known, each, 0) for each in (seen.low, seen.high, seen.total / known.clip(1))
    )
    surveyed = [
        _with_levels(v, seen.counts[v.name], spec.baselines.get(v.name))
        if v.kind == "category"
        else v
        for v in with_ranges(variables, *ranges)
    ]
    surveyed[: len(filled)] = map(
        _with_fill, surveyed[: len(filled)], seen.gaps.tolist(), strict=False
    )
    weights = surveyed.pop() if weights else None
    return surveyed, weights, seen.rows


@dataclass(frozen=True)
class _Extent:
    rows: int
    low: Array
    high: Array
    total: Array
    gaps: Array
    counts: Mapping[str, Counter[str]]

    def merge(self, other: _Extent) -> _Extent:
        return _Extent(
            self.rows + other.rows,
            np.minimum(self.low, other.low),
            np.maximum(self.high, other.high),
            self.total + other.total,
            self.gaps + other.gaps,
            {name: counts + other.counts[name] for name, counts in self.counts.items()},
        )


def _survey_part(
    variables: Sequence[Variable],
    weights: Variable | None,
    exclude: Sequence[int],
    filled: Collection[str],
    part: Part,
) -> _Extent | None:
    frame = part()
    values = encode([v for v in variables if v.kind != "category"], frame)
    categories = {v.name: frame[v.name].array for v in variables if v.kind == "category"}
    for name, column in categories.items():
        values[name] = np.append(np.arange(len(column.categories)), np.nan).take(column.codes)
    block = Block(frame.index, values)
    if exclude:
        block = block.take(~frame.index.isin(exclude))
    block = block.complete(variables[:-1] if weights else variables, weights, filled)
    if not len(block):
        return None
    counts = {}
    for name, column in categories.items():
        codes = block.values[name]
        tally = np.bincount((codes[codes >= 0] if filled else codes).astype(np.intp))
        _check_levels(name, len(seen := np.flatnonzero(tally)))
        labels = column.categories[seen].tolist()
        counts[name] = Counter(dict(zip(labels, tally[seen].tolist(), strict=True)))
    columns = [block.values[v.name] for v in variables]
    known = [x[~np.isnan(x)] for x in columns] if filled else columns
    measures = [(x.min(initial=np.inf), x.max(initial=-np.inf), x.sum()) for x in known]
    low, high, total = np.array(measures).T
    gaps = len(block) - np.array([len(x) for x in known])
    return _Extent(len(block), low, high, total, gaps, counts)


def _with_fill(variable: Variable, gaps: int) -> Variable:
    """A number's gap is read as a shade above its mean, and a category's as a level of its own."""
    if variable.kind == "category":
        last = float(len(variable.levels))
        levels = (*variable.levels, words.unused(BLANK, variable.levels))
        return replace(variable, levels=levels, high=last, fill=last, gaps=gaps)
    return replace(variable.filled_near(variable.typical), gaps=gaps)


def _check_levels(name: str, levels: int) -> None:
    if levels > MAX_LEVELS:
        raise InputError(
            f"“{name}” has {levels:,} different labels or more, and a category may have "
            f"{MAX_LEVELS:,}. Leave it out, or group its labels."
        )


def _with_levels(variable: Variable, counts: Counter[str], baseline: str | None) -> Variable:
    _check_levels(variable.name, len(counts))
    codes = all(level.isdecimal() for level in counts)
    levels = sorted(counts, key=lambda level: (len(level) if codes else 0, level))
    if baseline is not None:
        try:
            levels.insert(0, levels.pop(levels.index(match_name(baseline, levels))))
        except InputError:
            raise InputError(
                f"The baseline “{baseline}” is not a level of “{variable.name}” in the rows used. "
                f"Its levels are {words.quoted(levels, 10)}."
            ) from None
    commonest = max(range(len(levels)), key=lambda at: counts[levels[at]], default=0)
    return replace(
        variable, levels=tuple(levels), low=0.0, high=len(levels) - 1.0, typical=float(commonest)
    )
