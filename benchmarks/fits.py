"""The public calls, from a pandas DataFrame with their default checks on, beside the peers."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import polars_ds
import statsmodels.api as sm
from sklearn.linear_model import LinearRegression, Ridge, SGDRegressor

import linreg
from benchmarks import reading
from benchmarks.timing import Result, duration, race, shape, table, timed, versus

SHAPES = [(10_000_000, 1), (1_000_000, 20), (200_000, 200)]
OTHER_SHAPES = [(3_000_000, 5), (400_000, 60), (50_000, 500), (20_000, 8)]

SCRIPT = """import sys, pandas, statsmodels.api as sm
table = pandas.read_csv(sys.argv[1])
print(sm.OLS(table.pop("y"), sm.add_constant(table)).fit().params.tolist()[1:])"""


def exact() -> Iterator[Result]:
    for rows, inputs in SHAPES + OTHER_SHAPES:
        frame = table(rows, inputs)
        X, y = frame.drop(columns="y"), frame["y"]
        peers = {
            "polars-ds": partial(_polars_ds, pl.from_pandas(frame)),
            "Cholesky ridge": partial(_slopes, Ridge(alpha=0, solver="cholesky"), X, y),
            "LinearRegression": partial(_slopes, LinearRegression(), X, y),
        }
        yield race(
            f"Exact fit with standard errors, {shape(rows, inputs)}",
            partial(_fit, frame),
            peers,
            "2×",
        )


def descents() -> Iterator[Result]:
    frame = table(1_000_000, 20)
    options: dict[str, Any] = {
        "method": "batch",
        "learning_rate": 0.01,
        "epochs": 1500,
        "scale": False,
    }
    yield race(
        "1,500 batch iterations with their costs, 1M × 20",
        lambda: linreg.fit(frame, **options).parameters,
        {"NumPy loop": partial(_textbook_batch, *_arrays(frame))},
        "500×",
        turns=2,
    )
    for rows, inputs in SHAPES + OTHER_SHAPES[1:2]:
        frame = table(rows, inputs)
        X, y = _arrays(frame)
        no_worse = partial(_no_worse, X, y)
        yield race(
            f"Five epochs of SGD, {shape(rows, inputs)}",
            partial(_five_epochs, frame, "sgd"),
            {"SGDRegressor": partial(_sgd_regressor, np.ascontiguousarray(X[:, 1:]), y)},
            "3×" if inputs == 200 else "4×",
            no_worse,
            turns=3,
        )
        yield race(
            f"Five epochs of mini-batches of 32, {shape(rows, inputs)}",
            partial(_five_epochs, frame, "minibatch"),
            {"NumPy loop": partial(_textbook_minibatch, X, y)},
            "2×" if inputs == 200 else "4×",
            no_worse,
            turns=3,
        )


def files() -> Iterator[Result]:
    for found, most in zip(reading.measure(), (1.3, 2.5), strict=True):
        yield versus(*found, f"{1 / most:.2f}×")
    with tempfile.TemporaryDirectory() as folder:
        big, small = Path(folder, "big.csv"), Path(folder, "small.csv")
        pl.from_pandas(table(1_000_000, 20)).write_csv(big, float_precision=6)
        table(100, 2).to_csv(small, index=False)

        def with_pandas() -> Any:
            frame = pd.read_csv(big)
            return _slopes(LinearRegression(), frame.drop(columns="y"), frame["y"])

        work, ours = "200 MB CSV to fitted model", partial(_fit, big)
        yield race(work, ours, {"pandas and scikit-learn": with_pandas}, "")
        yield race(work, ours, {"Polars and polars-ds": lambda: _polars_ds(pl.read_csv(big))}, "1×")
        yield race(
            "`linreg fit` on 100 rows, whole process",
            lambda: list(_output("-m", "linreg", "fit", small, "--json")["coefficients"].values()),
            {"pandas and statsmodels": partial(_output, "-c", SCRIPT, small)},
            "1×",
        )


def _highlights(frame: pd.DataFrame) -> list[str]:
    return linreg.check(frame).highlights


def checks() -> Iterator[Result]:
    frame = table(1_000_000, 20)
    inputs = list(frame.columns[:-1])
    for work, features in [("Drop an input", inputs[1:]), ("Add it back", inputs)]:
        seconds = min(timed(partial(_held_out, frame, features))[0] for _ in range(5))
        yield Result(f"{work}: fit and held-out error, 1M × 20", duration(seconds), target="300 ms")
    seconds = min(timed(lambda: linreg.check(frame).rows)[0] for _ in range(3))
    yield Result("Per-row diagnostics, 1M × 20", duration(seconds), target="2 s")
    for wide in (frame, table(5_000, 300)):
        seconds = min(timed(partial(_highlights, wide))[0] for _ in range(3))
        size = shape(len(wide), wide.shape[1] - 1)
        yield Result(f"Fit, drivers and findings, {size}", duration(seconds))
    model, X = linreg.fit(frame), sm.add_constant(frame[inputs])
    peer = sm.OLS(frame["y"], X).fit()
    yield race(
        "Score 1M × 20 with ranges",
        lambda: model.predict(frame)[["lower", "upper"]],
        {"get_prediction": lambda: peer.get_prediction(X).conf_int(obs=True)},
        "2×",
    )


def _fit(source: Any) -> Any:
    model = linreg.fit(source)
    assert np.isfinite(model.std_errors).all()
    return model.coefficients


def _held_out(frame: pd.DataFrame, features: list[str]) -> float:
    return linreg.check(frame, "y", features).held_out.error


def _five_epochs(frame: pd.DataFrame, method: Any) -> Any:
    return linreg.fit(frame, method=method, epochs=5).parameters


def _slopes(estimator: Any, X: Any, y: Any) -> Any:
    return estimator.fit(X, y).coef_


def _polars_ds(frame: pl.DataFrame) -> Any:
    return frame.select(polars_ds.lin_reg(*frame.columns[:-1], target="y", add_bias=True)).item()[
        :-1
    ]


def _sgd_regressor(X: Any, y: Any) -> Any:
    fitted = SGDRegressor(penalty=None, max_iter=5, tol=None, random_state=0).fit(X, y)
    return np.concatenate([fitted.intercept_, fitted.coef_])


def _arrays(frame: pd.DataFrame) -> tuple[Any, Any]:
    X = np.column_stack([np.ones(len(frame)), frame.iloc[:, :-1]])
    return np.ascontiguousarray(X), frame["y"].to_numpy()


def _textbook_batch(X: Any, y: Any) -> Any:
    theta, costs = np.zeros(X.shape[1]), []
    for _ in range(1500):
        errors = X @ theta - y
        costs.append(errors @ errors / (2 * len(y)))
        theta -= 0.01 * (errors @ X) / len(y)
    return theta


def _textbook_minibatch(X: Any, y: Any) -> Any:
    theta, random = np.zeros(X.shape[1]), np.random.default_rng(0)
    for _ in range(5):
        order = random.permutation(len(y))
        for start in range(0, len(y), 32):
            rows = order[start : start + 32]
            batch = X[rows]
            theta -= 0.01 * ((batch @ theta - y[rows]) @ batch) / len(rows)
    return theta


def _no_worse(X: Any, y: Any, ours: Any, theirs: Any) -> None:
    our_cost, their_cost = (np.mean((X @ theta - y) ** 2) for theta in (ours, theirs))
    assert our_cost <= their_cost < 1.1 * our_cost, (our_cost, their_cost)


def _output(*arguments: Any) -> Any:
    return json.loads(
        subprocess.run([sys.executable, *arguments], capture_output=True, check=True).stdout
    )
