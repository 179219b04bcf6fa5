"""The user's choices, matched to a table's columns and completed with defaults."""

from collections.abc import Iterable
from dataclasses import replace

from linreg.base import words
from linreg.base.errors import InputError
from linreg.reading import default_inputs, default_target, match_name
from linreg.reading.table import Source
from linreg.rows.selection import too_few_rows
from linreg.terms.searched import Searched, in_form
from linreg.terms.spec import Spec
from linreg.terms.variables import Variable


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
    notes, group = [], None if spec.group is None else find(spec.group)
    if group == target:
        raise InputError(f"“{target}” is the target, so it cannot group the rows as well.")
    weights = None if spec.weights is None else find(spec.weights)
    if weights == target:
        raise InputError(f"“{target}” is the target, so it cannot weight the rows as well.")
    if weights and (kind := source.columns[weights].kind) != "number":
        raise InputError(f"The weights must be numbers, but “{weights}” is a {kind} column.")
    check_criterion(spec)
    if spec.auto or spec.searched:
        spec = replace(spec, auto=True, fill_gaps=True)
    if spec.strength == 0:
        spec = replace(spec, penalty=None, strength=None)
        notes.append("A strength of 0 is no penalty, so this is least squares.")
    if spec.features is None:
        features, left_out = default_inputs(source, target, spec.fill_gaps)
        features = [name for name in features if name not in (group, weights)]
        left_out = {name: why for name, why in left_out.items() if name not in (group, weights)}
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
        group=group,
        weights=weights,
        features=tuple(features),
        degrees={find(name): degree for name, degree in spec.degrees.items()},
        log=tuple(dict.fromkeys(map(find, spec.log))),
        splines=tuple(dict.fromkeys(map(find, spec.splines))),
        calendar=tuple(dict.fromkeys(map(find, spec.calendar))),
        interactions=tuple((a, b) for a, b in pairs),
        baselines={find(name): str(level) for name, level in spec.baselines.items()},
        exclude=tuple(sorted({int(row) for row in spec.exclude})),
    )
    if spec.searched:
        resolved = _as_searched(source, resolved, spec.searched)
    _check_forms(source, resolved)
    return resolved, notes


def variables_of(source: Source, spec: Spec) -> list[Variable]:
    """The inputs and then the target of a resolved spec, before any look at the rows."""
    columns = [source.columns[str(name)] for name in (*(spec.features or ()), spec.target)]
    *inputs, target = (Variable(c.name, c.kind, c.style, c.name in spec.log) for c in columns)
    if spec.searched:
        target = in_form(target, spec.searched.form, spec.searched.correction)
    return [*inputs, replace(target, nonnegative=spec.nonnegative)]


def _as_searched(source: Source, spec: Spec, searched: Searched) -> Spec:
    """With what is left of the search's terms, which take the place of any others."""
    kinds = {name: column.kind for name, column in source.columns.items()}
    left = searched.within(str(spec.target), spec.features or (), kinds)
    if left is None:
        return spec.straight()
    return replace(spec.straight(), searched=left, penalty="ridge", strength=spec.strength or 1)


def check_criterion(spec: Spec) -> None:
    if (spec.auto or spec.searched) and (
        spec.weights or spec.loss == "huber" or not spec.intercept
    ):
        raise InputError(
            "The search needs an intercept, and cannot be combined with weights or the Huber loss."
        )
    if spec.strength is not None and not spec.penalty:
        raise InputError("A strength needs a penalty. Choose ridge, lasso or elastic.")
    if spec.loss == "huber" and (spec.penalty or spec.weights):
        other = "a penalty" if spec.penalty else "weights"
        raise InputError(f"The Huber loss cannot be combined with {other}. Use one or the other.")


def _check_forms(source: Source, spec: Spec) -> None:
    inputs = set(spec.features or ())
    forms: list[tuple[str, Iterable[str], set[str], set[str]]] = [
        ("a logarithm", spec.log, inputs | {str(spec.target)}, {"number"}),
        ("a degree", spec.degrees, inputs, {"number", "date"}),
        ("a spline", spec.splines, inputs, {"number", "date"}),
        ("calendar terms", spec.calendar, inputs, {"date"}),
        ("a baseline", spec.baselines, inputs, {"category"}),
    ]
    for what, names, allowed, kinds in forms:
        for name in names:
            if name not in allowed:
                raise InputError(f"“{name}” is given {what}, but is not an input.")
            if (kind := source.columns[name].kind) not in kinds:
                raise InputError(f"“{name}” is a {kind} column, so it cannot have {what}.")
    for name in set(spec.splines) & {*spec.log, *spec.degrees}:
        raise InputError(f"“{name}” has a spline, so it needs no degree or logarithm. Choose one.")
    for a, b in spec.interactions:
        if a == b:
            raise InputError(f"“{a}” cannot interact with itself. Give it degree 2 instead.")
