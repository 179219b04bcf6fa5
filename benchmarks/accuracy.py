"""Correct digits in the worst coefficient of each of NIST's problems, from ../shared/data/nist."""

import json
import warnings
from collections.abc import Iterable, Iterator
from decimal import Decimal

import numpy as np
import pandas as pd
import statsmodels.api as sm
from sklearn.linear_model import LinearRegression

import linreg
from benchmarks.browser import ROOT
from benchmarks.timing import Result

NIST = ROOT.parent / "shared" / "data" / "nist"


def accuracy() -> Iterator[Result]:
    if not NIST.is_dir():
        yield Result("NIST's problems", "skipped: they are not in ../shared/data/nist")
        return
    for name, certified in json.loads((NIST / "certified.json").read_text()).items():
        degree, intercept = certified.get("degree") or 1, certified["intercept"]
        model = linreg.fit(NIST / f"{name}.csv", "y", degree=degree, intercept=intercept)
        frame = pd.read_csv(NIST / f"{name}.csv", dtype=float, float_precision="round_trip")
        y = frame.pop("y").to_numpy()
        powers = np.column_stack([frame[x] ** k for x in frame for k in range(1, degree + 1)])
        X = sm.add_constant(powers) if intercept else powers
        with warnings.catch_warnings(action="ignore"):
            learnt = LinearRegression(fit_intercept=intercept).fit(powers, y)
            peers = {
                "NumPy": np.linalg.lstsq(X, y)[0],
                "scikit-learn": [*[learnt.intercept_] * intercept, *learnt.coef_],
                "statsmodels": sm.OLS(y, X).fit().params,
                "statsmodels QR": sm.OLS(y, X).fit(method="qr").params,
            }
        truth = certified["coefficients"]
        errors = _digits(model.terms["std_error"], certified["std_errors"])
        yield Result(
            f"{name}: correct digits",
            f"{_digits(model.parameters, truth)} (standard errors {errors})",
            ", ".join(f"{peer} {_digits(found, truth)}" for peer, found in peers.items()),
            target="13 (12)",
        )


def _digits(found: Iterable[float], certified: list[str]) -> str:
    pairs = zip(map(Decimal, found), map(Decimal, certified), strict=True)
    worst = max(abs(value - truth) / abs(truth or Decimal(1)) for value, truth in pairs)
    return f"{max(0, -np.log10(max(float(worst), 1e-15))):.1f}"
