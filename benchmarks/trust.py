"""Whether ranges, warnings and fixes hold: on ../shared/data's tables, and in simulations."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import linreg
from benchmarks import simulations
from benchmarks.browser import ROOT
from benchmarks.timing import Result
from linreg.checks.findings import MAY_COST_ACCURACY
from linreg.solving.least_squares import critical_t

DATA = ROOT.parent / "shared" / "data"
SEEDS = 500
Simulation = Callable[[int], pd.DataFrame]

FAULTY: dict[str, tuple[Simulation, set[str]]] = {
    "Neighbours alike": (simulations.neighbours, {"neighbours", "wandering"}),
    "The same, dated": (partial(simulations.neighbours, dated=True), {"neighbours", "wandering"}),
    "Two random walks": (simulations.random_walks, {"wandering"}),
    "15 shops": (simulations.shops, {"groups"}),
    "Every row twice": (simulations.every_row_twice, {"repeats"}),
    "Wide at both ends": (simulations.wide_ends, {"spread"}),
}
VALID: dict[str, Simulation] = {
    "One strong input": simulations.strong_input,
    "Valid": simulations.valid,
    "Valid, sorted by target": simulations.sorted_by_target,
    "Valid, with a date and an ID": simulations.idle_columns,
}


def trust() -> Iterator[Result]:
    for name, (simulation, kinds) in FAULTY.items():
        found = simulate(simulation, kinds, SEEDS)
        ours = "{held:.1%} hold, {withheld:.1%} withheld; named {named:.1%}; curve {curve:.1%}"
        yield Result(f"{name}: the effect's range", ours.format(**found), target="88%; 90%")
    for name, simulation in VALID.items():
        ours = "{warned:.1%} warned; {classical:.1%} classical".format(
            **simulate(simulation, set(), SEEDS)
        )
        yield Result(f"{name}: false warnings", ours, target="under 3%")
    if not DATA.is_dir():
        yield Result("Real tables", "skipped: they are not in ../shared/data")
        return
    for name, (table, target) in judged_tables().items():
        covered, score, rows = coverage(table, target)
        ours = ", ".join(f"{100 * share:.0f}" for share in covered) + "%"
        goal = "91% to 99%; 1.03×" if rows >= 1000 else "1.03×"
        work = f"{name}: coverage by fifth, and interval score"
        yield Result(work, ours, "the classical range", f"{score:.2f}×", goal)
    files = [*sorted((DATA / "series").glob("*.csv")), *sorted((DATA / "tables").glob("*"))]
    tables = {**judged_tables(), **{f.name: (f, None) for f in files if f.suffix != ".json"}}
    paths = [misses_along_the_fixes(table, target) for table, target in tables.values()]
    steps = np.concatenate([np.diff(path) for path in paths])
    ours = f"{np.sum(steps > 0)} of {len(steps)} fixes raise it"
    yield Result(
        f"Held-out error as the fixes are followed, {len(paths)} tables", ours, target="none"
    )


def simulate(simulation: Simulation, kinds: set[str], seeds: int) -> dict[str, float]:
    outcomes = []
    for seed in range(seeds):
        table = simulation(seed)
        check = linreg.check(table, "y", [n for n in table if n not in ("y", "date", "shop_id")])
        low, high = check.terms.loc["x", ["lower", "upper"]]
        found = {finding.kind for finding in check.diagnoses}
        outcome = {
            "held": low <= table.attrs["effect"] <= high,
            "withheld": np.isnan(low),
            "named": bool(found & kinds),
            "curve": "curve" in found,
            "warned": bool(found),
            "classical": bool(check.errors and not check.errors.fault),
        }
        outcomes.append(outcome)
    return pd.DataFrame(outcomes).mean().to_dict()


def judged_tables() -> dict[str, tuple[Any, str | None]]:
    entries = json.loads((DATA / "models" / "index.json").read_text("utf-8"))
    return {
        file.split(".")[0]: (linreg.read_table(DATA / "models" / file), entry["target"])
        for file, entry in entries.items()
    }


def judged_folds(table: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """Fold k holds out every fifth row from k. A table of over 2,500 rows gives only fold 0."""
    folds = np.arange(len(table)) % 5
    for fold in range(5 if len(table) <= 2500 else 1):
        yield table[folds != fold], table[folds == fold]


def coverage(table: pd.DataFrame, target: str | None) -> tuple[list[float], float, int]:
    """By fifth of the predictions; the interval score over the classical range's; and the rows."""
    parts = []
    for seen, unseen in judged_folds(table):
        model = linreg.fit(seen, target)
        assert model.solution
        width = critical_t(model.solution.degrees_of_freedom, 0.95) * model.solution.residual_error
        scored = model.score(unseen).assign(y=unseen[target]).dropna()
        parts.append(scored.assign(margin=width * np.sqrt(1 + scored["leverage"])))
    rows = pd.concat(parts)
    y, middle = rows["y"], rows["prediction"]
    inside = y.between(rows["lower"], rows["upper"])
    fifths = inside.groupby(pd.qcut(middle.rank(method="first"), 5)).mean().tolist()
    textbook = _interval_score(y, middle - rows["margin"], middle + rows["margin"])
    return fifths, _interval_score(y, rows["lower"], rows["upper"]) / textbook, len(rows)


def misses_along_the_fixes(table: Any, target: str | None, most: int = 8) -> list[float]:
    """The held-out miss as the best fix for prediction is made, again and again."""
    check = linreg.check(table, target)
    misses = [check.held_out.miss]
    for _ in range(most):
        specs = [f.spec for f in check.findings if f.spec and f.kind not in MAY_COST_ACCURACY]
        if not specs:
            break
        check = linreg.check(table, **vars(specs[0]))
        misses.append(check.held_out.miss)
    return misses


def _interval_score(y: pd.Series, low: pd.Series, high: pd.Series) -> float:
    """The width, and 40 times the distance of a miss."""
    return float(np.mean(high - low + 40 * (y - y.clip(low, high)).abs()))
