"""From the user's choices and a look at the rows to a `Design`."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import product

import numpy as np

from linreg import words
from linreg.blocks import Block
from linreg.design import Array, Design, Factor, Term, Variable, encode
from linreg.errors import InputError
from linreg.reading import default_inputs, default_target, match_name
from linreg.reading.table import Part, Source
from linreg.selection import Selection, too_few_rows
from linreg.settings import Spec

MAX_LEVELS = 1_000
MAX_TERMS = 20_000
INTERCEPT = "(intercept)"
"""Its row in the tables of terms."""


def resolve(source: Source, spec: Spec) -> tuple[Spec, list[str]]:
    """The spec with defaults filled in and names spelled as in the table, and notes on that."""

    def find(name: object) -> str:
        return str(name) if name in source.columns else match_name(str(name), source.columns)

    if source.row_count < 2:
        raise too_few_rows(source.row_count)
    target = default_target(source) if spec.target is None else find(spec.target)
    if source.columns[target].kind != "number":
        holds = "dates" if source.columns[target].kind == "date" else "text"
        raise InputError(f"The target must be numeric, but “{target}” holds {holds}.")
    notes = []
    if spec.features is None:
        features, left_out = default_inputs(source, target)
        if left_out:
            reasons = [f"“{name}” ({reason})" for name, reason in left_out.items()]
            notes.append(f"Not used as inputs unless you name them: {words.listing(reasons, 25)}.")
        if not features:
            raise InputError(" ".join([f"No column is left to predict “{target}” from.", *notes]))
    else:
        features = [find(name) for name in spec.features]
    pairs = dict.fromkeys(tuple(map(find, pair)) for pair in spec.interactions)
    features = list(dict.fromkeys([*features, *(name for pair in pairs for name in pair)]))
    if not features:
        raise InputError(f"Choose at least one input to predict “{target}” from.")
    if target in features:
        raise InputError(f"“{target}” is the target, so it cannot be an input as well.")
    resolved = replace(
        spec,
        target=target,
        features=tuple(features),
        degrees={find(name): degree for name, degree in spec.degrees.items()},
        log=tuple(dict.fromkeys(map(find, spec.log))),
        interactions=tuple((a, b) for a, b in pairs),
        baselines={find(name): str(level) for name, level in spec.baselines.items()},
        exclude=tuple(sorted({int(row) for row in spec.exclude})),
    )
    _check_forms(source, resolved)
    return resolved, notes


def variables_of(source: Source, spec: Spec) -> list[Variable]:
    """The inputs and then the target of a resolved spec, before any look at the rows."""
    columns = [source.columns[str(name)] for name in (*(spec.features or ()), spec.target)]
    return [Variable(c.name, c.kind, c.style, c.name in spec.log) for c in columns]


def is_plain(variables: Sequence[Variable], spec: Spec) -> bool:
    """Whether every input is one term as it stands, so that the terms need no `survey`."""
    curved = max([spec.degree, *spec.degrees.values()]) > 1
    return not (curved or spec.log or any(v.kind == "category" for v in variables))


def with_ranges(
    variables: Sequence[Variable], low: Array, high: Array, mean: Array
) -> list[Variable]:
    ranges = zip(variables, low.tolist(), high.tolist(), mean.tolist(), strict=True)
    return [Variable(v.name, v.kind, v.style, v.log, v.levels, *numbers) for v, *numbers in ranges]


def survey(selection: Selection, variables: Sequence[Variable]) -> tuple[list[Variable], int]:
    """The variables with their ranges and levels on the rows used, and how many rows those are."""
    spec = selection.spec
    found = list(filter(None, selection.map(partial(_survey_part, variables, spec.exclude))))
    selection.check_rows(sum(extent.rows for extent in found))
    seen = reduce(_Extent.merge, found)
    surveyed = [
        _with_levels(v, seen.counts[v.name], spec.baselines.get(v.name))
        if v.kind == "category"
        else v
        for v in with_ranges(variables, seen.low, seen.high, seen.total / seen.rows)
    ]
    return surveyed, seen.rows


def build_design(variables: Sequence[Variable], spec: Spec) -> Design:
    """Terms in the order of the inputs, powers rising, and then the interactions."""
    inputs = {variable.name: variable for variable in variables[:-1]}

    def factors(name: str, degree: int = 1) -> list[Factor]:
        if inputs[name].kind == "category":
            return [Factor(name, level=i) for i in range(1, len(inputs[name].levels))]
        return [Factor(name, power) for power in range(1, degree + 1)]

    groups: list[tuple[tuple[str, ...], list[list[Factor]]]] = [
        *(((name,), [factors(name, spec.degrees.get(name, spec.degree))]) for name in inputs),
        *((pair, [factors(name) for name in pair]) for pair in spec.interactions),
    ]
    sizes = [math.prod(map(len, sets)) for _, sets in groups]
    if sum(sizes) > MAX_TERMS:
        raise InputError(
            f"The model would have {sum(sizes):,} terms, and the limit is {MAX_TERMS:,}. "
            f"The most, {max(sizes):,}, come from {words.quoted(groups[np.argmax(sizes)][0])}."
        )
    taken = {*inputs, INTERCEPT}
    terms = []
    for combination in (each for _, sets in groups for each in product(*sets)):
        name = ":".join(_factor_name(inputs[f.input], f) for f in combination)
        # A made-up name gives way to a column's own, and that only to the intercept's.
        if name != combination[0].input or name == INTERCEPT:
            name = words.unused(name, taken)
        taken.add(name)
        terms.append(Term(name, combination))
    return Design(variables[-1], inputs, tuple(terms), spec.intercept)


def _factor_name(variable: Variable, factor: Factor) -> str:
    if factor.level is not None:
        return f"{variable.name}[{variable.levels[factor.level]}]"
    return variable.label if factor.power == 1 else f"{variable.label}^{factor.power}"


def _check_forms(source: Source, spec: Spec) -> None:
    inputs = set(spec.features or ())
    forms: list[tuple[str, Iterable[str], set[str], set[str]]] = [
        ("a logarithm", spec.log, inputs | {str(spec.target)}, {"number"}),
        ("a degree", spec.degrees, inputs, {"number", "date"}),
        ("a baseline", spec.baselines, inputs, {"category"}),
    ]
    for what, names, allowed, kinds in forms:
        for name in names:
            if name not in allowed:
                raise InputError(f"“{name}” is given {what}, but is not an input.")
            if (kind := source.columns[name].kind) not in kinds:
                raise InputError(f"“{name}” is a {kind} column, so it cannot have {what}.")
    for a, b in spec.interactions:
        if a == b:
            raise InputError(f"“{a}” cannot interact with itself. Give it degree 2 instead.")


@dataclass(frozen=True)
class _Extent:
    rows: int
    low: Array
    high: Array
    total: Array
    counts: Mapping[str, Counter[str]]

    def merge(self, other: "_Extent") -> "_Extent":
        return _Extent(
            self.rows + other.rows,
            np.minimum(self.low, other.low),
            np.maximum(self.high, other.high),
            self.total + other.total,
            {name: counts + other.counts[name] for name, counts in self.counts.items()},
        )


def _survey_part(
    variables: Sequence[Variable], exclude: Sequence[int], part: Part
) -> _Extent | None:
    frame = part()
    values = encode([v for v in variables if v.kind != "category"], frame)
    categories = {v.name: frame[v.name].cat for v in variables if v.kind == "category"}
    for name, column in categories.items():
        values[name] = np.where(column.codes < 0, np.nan, column.codes)
    block = Block(frame.index, values)
    if exclude:
        block = block.take(~frame.index.isin(exclude))
    block = block.complete(variables)
    if not len(block):
        return None
    counts = {}
    for name, column in categories.items():
        tally = np.bincount(block.values[name].astype(np.intp))
        _check_levels(name, int(np.count_nonzero(tally)))
        counts[name] = Counter({column.categories[i]: int(tally[i]) for i in np.flatnonzero(tally)})
    low, high, total = (
        np.array([measure(block.values[v.name]) for v in variables])
        for measure in (np.min, np.max, np.sum)
    )
    return _Extent(len(block), low, high, total, counts)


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
    commonest = levels.index(max(levels, key=counts.__getitem__))
    return replace(
        variable, levels=tuple(levels), low=0.0, high=len(levels) - 1.0, typical=float(commonest)
    )
