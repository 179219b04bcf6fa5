"""Whether the rows are independent, and if not, the one cause that explains it best."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from linreg.base import words
from linreg.checks.findings import Finding, Fix
from linreg.checks.groups import (
    Columns,
    codes_of,
    find_absorbing,
    find_groups,
    find_repeats,
    named_groups,
)
from linreg.checks.sample import SampleFit
from linreg.checks.series import find_series, likeness, order_by
from linreg.checks.units import Dependence
from linreg.reading.defaults import is_named_like_an_id
from linreg.solving.optimum import Optimum

MOST_UNUSED_COLUMNS = 50


def columns_to_carry(optimum: Optimum) -> list[str]:
    """The unused columns that might order or group the rows, the likeliest first."""
    design, columns = optimum.design, optimum.problem.source.columns
    unused = [name for name in columns if name not in design.inputs and name != design.target.name]
    unused.sort(
        key=lambda n: (
            n != optimum.spec.group,
            columns[n].kind != "date",
            not is_named_like_an_id(n),
        )
    )
    return unused[:MOST_UNUSED_COLUMNS]


def find_dependence(optimum: Optimum, fit: SampleFit) -> Dependence | None:
    """`fit` carries those columns."""
    design = optimum.design
    if group := optimum.spec.group:
        return named_groups(fit, group, group in design.inputs).dealt(fit)
    if fit.degrees_of_freedom < 10:
        return None
    columns, values = _sorted_out(optimum, fit), fit.block.values
    absorbing = find_absorbing(columns)
    if not fit.residuals.std() > 1e-9 * fit.fitted.std():
        return absorbing and absorbing.dealt(fit)
    if repeats := find_repeats(fit, design.target, columns):
        return repeats.dealt(fit)
    kinds = optimum.problem.source.columns
    dates = {name: x for name, x in values.items() if kinds[name].kind == "date"}
    numeric = {name: x for name, x in columns.inputs.items() if name not in columns.categories}
    groups = absorbing or find_groups(fit, columns)
    series = find_series(fit, values[design.target.name], numeric, dates)
    found = groups if groups and not (series and _runs_across(fit, series, groups)) else series
    return found.dealt(fit) if found else None


def _sorted_out(optimum: Optimum, fit: SampleFit) -> Columns:
    design, kinds = optimum.design, optimum.problem.source.columns
    labels, others = {}, {}
    for name, x in fit.block.values.items():
        kind, unused = kinds[name].kind, name not in design.inputs
        if name == design.target.name:
            continue
        many_levels = unused and kind == "category" and len(pd.unique(x)) >= 10
        if kind == "date" or many_levels or is_named_like_an_id(name):
            labels[name] = x
        elif unused and kind == "number" and (x == np.round(x)).all():
            others[name] = x
    inputs = {name: fit.block.values[name] for name in design.inputs}
    return Columns(inputs, [v.name for v in design.inputs.values() if v.levels], labels, others)


def _runs_across(fit: SampleFit, series: Dependence, groups: Dependence) -> bool:
    """Whether neighbours are alike even where the group changes, as across a series' months."""
    order = order_by(fit, series.key)
    units, errors = codes_of(groups.keys(fit.block, fit.positions))[order], fit.residuals[order]
    within = errors - (np.bincount(units, errors) / np.bincount(units))[units]
    if not likeness(within):
        return False
    edge, steps = np.diff(units) != 0, np.diff(errors) ** 2 / 2
    if edge.mean() > 0.6:  # The groups take turns, so whichever explains more wins.
        return bool(steps.mean() < within @ within / (len(units) - units.max() - 1))
    return bool(steps[edge].mean() < (1 + 4 / np.sqrt(edge.sum())) * steps[~edge].mean())


def dependence_findings(optimum: Optimum, found: Dependence) -> Iterator[Finding]:
    spec, inputs = optimum.spec, optimum.design.inputs
    name = found.key[0] if len(found.key) == 1 else None
    order = f"by “{name}”" if name else "in the file's order"
    units = max(round(optimum.problem.rows / found.rows_per_unit), 1)
    worth = words.count(units, "independent row")
    match found.cause:
        case "wandering":
            yield Finding(
                "wandering",
                f"Over time ({order}), “{spec.target}” and its inputs all drift up or down. "
                "Unrelated things that drift often seem linked, so the effects may be a "
                "coincidence, and have no range. The model is tested on later rows.",
            )
        case "neighbours":
            yield Finding(
                "neighbours",
                f"Neighbouring rows ({order}) are alike, so the table is worth about {worth}. "
                "The model is tested on later rows, and the ranges allow for it.",
                (Fix(f"Add “{name}” as an input", spec.with_features([*inputs, name])),)
                if name and name not in inputs
                else (),
            )
        case "repeats":
            yield Finding(
                "repeats",
                f"Rows repeat, so the table is worth about {worth}. The model is never tested on a "
                "copy of a row it has seen, and the ranges allow for the copies.",
            )
        case "groups":
            yield from _group_findings(optimum, name)


def _group_findings(optimum: Optimum, name: str | None) -> Iterator[Finding]:
    inputs, same = optimum.design.inputs, f"the same “{name}”" if name else "the same inputs"
    text = f"Rows with {same} are alike, so the model is tested on groups it has not seen"
    allowed_for = f"{text}, and the ranges allow for the groups."
    if name is None or name not in inputs or len(inputs) == 1:
        yield Finding("groups", allowed_for)
        return
    fix = Fix(f"Group by “{name}” instead", replace(optimum.spec.without(name), group=name))
    if not inputs[name].levels:
        yield Finding("groups", allowed_for, (fix,))
        return
    yield Finding("groups", f"{text}.")
    yield Finding(
        "collinear",
        f"An input that is the same in all rows of one “{name}” cannot be told apart from “{name}” "
        "itself, so its effect has no range.",
        (fix,),
    )
