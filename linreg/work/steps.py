"""The name of a change to a project, for Undo and Redo."""

from collections.abc import Collection, Mapping
from typing import Any

from linreg.base import words
from linreg.base.declared import Declared
from linreg.terms.spec import Spec
from linreg.work.project import Project


def step_name(before: Project, after: Project) -> str:
    """Such as 'add smoker × bmi'. Where several things changed, the one that caused the rest."""
    if before.origin.key != after.origin.key:
        return f"open {after.origin.name}"
    for old, new in (
        (before.origin.options, after.origin.options),
        (before.spec, after.spec),
        (before.settings, after.settings),
    ):
        if old != new:
            return _of_setting(old, new)
    if before.scenarios != after.scenarios:
        return _of_items("scenario {}", before.scenarios, after.scenarios) or "edit the scenarios"
    return "change the line-up" if before.race != after.race else "switch robust errors"


_CAUSES = {"target", "features", "only"}
"""A change to one of these may end a searched model."""
_ITEMS = {
    "features": "{}",
    "interactions": "{}",
    "log": "the logarithm of {}",
    "gap_codes": "gap code {}",
}


def _of_setting(old: Declared, new: Declared) -> str:
    changed = [name for name in old.declared() if getattr(old, name) != getattr(new, name)]
    if "searched" in changed and isinstance(new, Spec) and not _CAUSES & {*changed}:
        return "improve the model" if new.searched else "go back to a straight line"
    # A column that becomes the weights stops being an input.
    name = "weights" if changed[:2] == ["features", "weights"] else changed[0]
    name = "only" if "only" in changed else name
    was, now, label = getattr(old, name), getattr(new, name), old.declared()[name].label.lower()
    if name in ("exclude", "keep_rows"):
        more, rows = len(now) > len(was), sorted(set(was) ^ set(now))
        return f"{'leave out' if more == (name == 'exclude') else 'use'} {words.rows(rows, 2)}"
    if name == "target":
        return f"predict {now}"
    if name == "only":
        columns = [key for key in now if was.get(key) != now[key]]
        return f"filter by {words.listing(columns, 2)}" if columns else "remove a filter"
    if isinstance(now, Mapping):
        column = next(key for key in (*now, *was) if was.get(key) != now.get(key))
        return f"set the {label.removesuffix('s')} of {column}"
    named = _of_items(_ITEMS[name], was or (), now or ()) if name in _ITEMS else None
    return named or f"change {label if label.startswith('the') else f'“{label}”'}"


def _of_items(form: str, was: Collection[Any], now: Collection[Any]) -> str | None:
    for verb, items in (
        ("add", [i for i in now if i not in was]),
        ("remove", [i for i in was if i not in now]),
    ):
        if items:
            names = [" × ".join(i) if isinstance(i, tuple) else str(i) for i in items]
            return f"{verb} {form.format(words.listing(names, 2))}"
    return None
