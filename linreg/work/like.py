"""Fitting a new table as a saved model was fitted, and saying what changed."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from linreg.base import words
from linreg.model.fitted import FittedModel
from linreg.terms.spec import Spec


def keywords_like(model: FittedModel, given: Mapping[str, Any]) -> dict[str, Any]:
    """The model's choices as keywords, under those `given`. Rows' numbers never carry over."""
    given = {name: value for name, value in given.items() if value is not None}
    chosen, spec, variables = Spec.picked(given), model.spec, model.design.variables
    if spec.auto:  # New rows get a search of their own.
        spec = spec.straight()
    if "target" in given or "features" in given:
        target = chosen.target or spec.target
        features = chosen.features or [name for name in model.features if name != target]
        spec = replace(spec, target=target).with_features(features)
    spec = replace(spec, exclude=(), degrees={} if "degree" in given else spec.degrees)
    if "penalty" in given and chosen.penalty != spec.penalty:  # A strength belongs to its penalty.
        spec = replace(spec, strength=None)
    kinds = {v.name: v.kind for v in variables if v.name in (spec.target, *(spec.features or ()))}
    codes = tuple(dict.fromkeys(code for v in variables for code in v.style.gap_codes))
    reading = replace(model.reading, keep_rows=(), kinds=kinds, gap_codes=codes)
    settings = model.settings
    if isinstance(settings.start, tuple):  # A point belongs to the terms it was chosen for.
        settings = replace(settings, start="zeros")
    inherited = reading.changes() | spec.changes() | settings.changes()
    if given.get("only") == {}:  # Every row, in so many words.
        inherited.pop("only", None)
    merged = {
        name: {**inherited.get(name, {}), **value} if isinstance(value, Mapping) else value
        for name, value in given.items()
    }
    return inherited | merged


def changes(before: FittedModel, after: FittedModel) -> pd.DataFrame:
    """Each term's coefficient then and now. Those that moved by most standard errors come first."""
    table = pd.DataFrame({"before": before.terms["coefficient"], "now": after.terms["coefficient"]})
    moved = (table["now"] - table["before"]).abs() / before.terms["std_error"]
    return table.assign(moved=moved).sort_values("moved", ascending=False, na_position="first")


def what_changed(before: FittedModel, after: FittedModel) -> list[str]:
    table = changes(before, after).dropna(subset=["before", "now"], how="all")
    rows, shares = (
        (f"{m.rows_used:,}" for m in (before, after)),
        (before.r_squared, after.r_squared),
    )
    found = [
        "Fitted like the earlier model: the rows went from {} to {}, and R² from {} to {}.".format(
            *rows, *(words.number(share, 3) for share in shares)
        )
    ]
    if (was := before.design.filter) and was.only == after.design.filter.only:
        found.append(f"Its filter is carried over: {was}.")
    elif was:
        found.append(f"It used only rows where {was}.")
    for what, column in (("New", "before"), ("Gone", "now")):
        if names := table.index[table[column].isna()].tolist():
            found.append(f"{what}: {words.quoted(names)}.")
    moves = [
        f"“{name}” from {words.number(old)} to {words.number(new)}"
        for name, old, new, moved in table.itertuples()
        if moved > 2
    ]
    if moves:
        found.append(
            f"Coefficients that moved by over two standard errors: {words.listing(moves)}."
        )
    elif table["moved"].notna().any():
        found.append("No coefficient moved by over two standard errors.")
    if before.strength and after.strength and before.strength != after.strength:
        strengths = (words.number(model.strength or 0) for model in (before, after))
        found.append("The strength went from {} to {}.".format(*strengths))
    if numbered := (*before.spec.exclude, *before.reading.keep_rows):
        found.append(f"The choice of {words.rows(sorted(numbered))} is not carried over.")
    return found
