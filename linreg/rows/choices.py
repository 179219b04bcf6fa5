"""The user's choices, matched to a table's columns and completed with defaults."""

from collections.abc import Iterable
from dataclasses import replace

from linreg.base import words
from linreg.base.errors import InputError
from linreg.reading import default_inputs, default_target, match_name
from linreg.reading.table import Source
from linreg.rows.selection import too_few_rows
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
    if spec.features is None:
        features, left_out = default_inputs(source, target)
        features = [name for name in features if name != group]
        left_out.pop(group or "", None)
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
    *inputs, target = (Variable(c.name, c.kind, c.style, c.name in spec.log) for c in columns)
    return [*inputs, replace(target, nonnegative=spec.nonnegative)]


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
