"""The search beside gradient boosting and the Explainable Boosting Machine, on public tables."""

import warnings
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor

import linreg
from benchmarks.timing import Result, duration, shape, table, timed, versus
from benchmarks.trust import DATA, judged_folds, judged_tables


def search() -> Iterator[Result]:
    frame = table(1_000_000, 20)
    frame["y"] += np.sin(2 * frame["x0"]) + frame["x1"] * frame["x2"] + (frame["x3"] > 1)
    seconds, _ = timed(partial(linreg.fit, frame, auto=True))
    yield Result(f"Search and fit, {shape(1_000_000, 20)}", duration(seconds), target="20 s")
    if not DATA.is_dir():
        yield Result("Real tables", "skipped: they are not in ../shared/data")
        return
    ratios, tables = [], judged_tables()
    for name, (frame, target) in tables.items():
        rows = pd.concat(_trial(*fold, str(target)) for fold in judged_folds(frame))
        misses = rows[["ours", "plain", "boosting"]].sub(rows["y"], axis=0).pow(2).mean() ** 0.5
        ratios.append(misses["ours"] / misses["boosting"])
        fifths = rows["inside"].groupby(pd.qcut(rows["ours"].rank(method="first"), 5)).mean()
        ours = (
            f"{duration(rows['seconds'].max())}; {misses['ours'] / misses['plain']:.2f} of the "
            f"plain fit's; claims {rows['claim'].pow(2).mean() ** 0.5 / misses['ours']:.2f}; "
            f"covers {fifths.min():.0%} to {fifths.max():.0%}"
        )
        yield Result(f"{name}: error", ours, "boosting", f"{ratios[-1]:.2f}", "1.15")
    yield Result("Median error", "", "boosting", f"{np.median(ratios):.3f}", "0.97")
    for name in ("auto", "credit"):
        yield _beside_the_readable_peer(name, *tables[name])


def _trial(seen: pd.DataFrame, unseen: pd.DataFrame, target: str) -> pd.DataFrame:
    seconds, model = timed(partial(linreg.fit, seen, target, auto=True))
    boosting = HistGradientBoostingRegressor(random_state=0)
    boosting.fit(seen.drop(columns=target), seen[target])
    with warnings.catch_warnings(action="ignore"):
        ours, plain = model.predict(unseen), linreg.fit(seen, target).predict(unseen)
    found = {
        "y": unseen[target],
        "ours": ours["prediction"],
        "plain": plain["prediction"].fillna(seen[target].mean()),
        "boosting": boosting.predict(unseen.drop(columns=target)),
        "inside": unseen[target].between(ours["lower"], ours["upper"]),
        "claim": linreg.check(seen, **vars(model.spec)).held_out.miss,
        "seconds": seconds,
    }
    return pd.DataFrame(found)


def _beside_the_readable_peer(name: str, frame: pd.DataFrame, target: str | None) -> Result:
    work = f"{name}: search and fit"
    if not find_spec("interpret"):
        return Result(work, 'skipped: `pip install ".[benchmark]"` for the peer')
    from interpret.glassbox import ExplainableBoostingRegressor

    seen, _ = next(judged_folds(frame))
    ours, _ = timed(partial(linreg.fit, seen, target, auto=True))
    peer = ExplainableBoostingRegressor(n_jobs=-1)
    theirs, _ = timed(partial(peer.fit, seen.drop(columns=target), seen[target]))
    return versus(work, ours, "Explainable Boosting Machine", theirs, "50×")
