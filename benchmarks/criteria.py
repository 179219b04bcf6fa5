"""Choosing a penalty's strength, and Huber's fit, through the public call beside scikit-learn."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import HuberRegressor, LassoCV, RidgeCV

import linreg
from benchmarks.timing import Result, race, shape, table

SHAPES = {(300_000, 40): "10×", (20_000, 300): "3×"}


def criteria() -> Iterator[Result]:
    for (rows, inputs), target in SHAPES.items():
        frame = table(rows, inputs)
        # With ten folds RidgeCV would make 1,000 fits. Its own leave-one-out is far quicker.
        ridge = RidgeCV(alphas=rows * np.geomspace(1e-8, 1e3, 100))
        for penalty, peer in {"lasso": LassoCV(alphas=100, cv=10), "ridge": ridge}.items():
            work = f"Choosing the {penalty} strength among 100, {shape(rows, inputs)}"
            yield _race(work, frame, peer, target, penalty=penalty)
    frame = table(300_000, 40)
    frame.loc[::20, "y"] += 30 * np.random.default_rng(1).standard_normal(15_000)
    work = f"Huber, with one row in 20 far off, {shape(300_000, 40)}"
    yield _race(work, frame, HuberRegressor(), "3×", loss="huber")


def _race(work: str, frame: pd.DataFrame, peer: Any, target: str, **options: Any) -> Result:
    X, y = frame.drop(columns="y").to_numpy(), frame["y"].to_numpy()
    return race(
        work,
        lambda: linreg.fit(frame, **options).coefficients.to_numpy(),
        {type(peer).__name__: lambda: peer.fit(X, y).coef_},
        target,
        # Folds, grids and Huber's scale differ a little between the two.
        partial(np.testing.assert_allclose, atol=0.01),
        turns=3,
    )
