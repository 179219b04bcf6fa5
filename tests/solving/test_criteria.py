from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.linear_model import ElasticNet, Ridge

import linreg
from linreg.solving.penalised import penalised

SHARES = {"ridge": 0.0, "elastic": 0.5, "lasso": 1.0}


def table(rows=120, inputs=6, seed=0):
    """Alike inputs in very different units, of which three matter."""
    random = np.random.default_rng(seed)
    Z = random.normal(size=(rows, inputs)) + random.normal(size=(rows, 1))
    X = (Z + random.normal(size=inputs) * 3) * 10.0 ** random.integers(-2, 4, inputs)
    frame = pd.DataFrame(X).add_prefix("x")
    return frame.assign(y=4 + Z[:, :3] @ [2, -1, 0.5] + random.normal(size=rows))


def reference(X, y, penalty, strength, intercept=True, weights=None, spread=None):
    """scikit-learn's fit on standardised columns, in the columns' own units."""
    X, weights = np.asarray(X), np.ones(len(y)) if weights is None else weights / weights.mean()
    if spread is None:
        spread = np.sqrt(np.cov(X.T, aweights=weights, ddof=0).diagonal())
    peer = Ridge(strength * len(y), solver="svd")
    if penalty != "ridge":
        peer = ElasticNet(strength, l1_ratio=SHARES[penalty], tol=1e-13, max_iter=1_000_000)
    peer.set_params(fit_intercept=intercept).fit(X / spread, y, weights)
    slopes = peer.coef_ / spread
    return np.r_[peer.intercept_, slopes] if intercept else slopes


@pytest.mark.parametrize("penalty", SHARES)
@pytest.mark.parametrize(("rows", "inputs"), [(120, 6), (25, 60)])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("weighted", [False, True])
def test_penalties_equal_scikit_learn(penalty, rows, inputs, intercept, weighted):
    frame = table(rows, inputs)
    X, w = frame.drop(columns="y"), np.random.default_rng(1).uniform(1, 50, rows)
    options = {"penalty": penalty, "strength": 0.08, "intercept": intercept, "check": False}
    model = linreg.fit(
        frame.assign(w=w), "y", list(X), weights="w" if weighted else None, **options
    )
    expected = reference(X, frame["y"], penalty, 0.08, intercept, w if weighted else None)
    np.testing.assert_allclose(model.parameters, expected, rtol=1e-6)


@pytest.mark.parametrize("penalty", SHARES)
def test_the_penalty_is_on_the_terms_as_named(penalty):
    random = np.random.default_rng(2)
    x, on = random.uniform(1, 4, 60), random.integers(0, 2, 60)
    frame = pd.DataFrame({"x": x, "on": on, "y": np.sin(2 * x) + on + random.normal(0, 0.2, 60)})
    model = linreg.fit(frame, degrees={"x": 5, "on": 2}, penalty=penalty, strength=0.003)
    X = np.column_stack([*(x**k for k in range(1, 6)), on, on**2])
    expected = reference(X, frame["y"], penalty, 0.003)
    np.testing.assert_allclose(model.parameters[:6], expected[:6], rtol=1e-6)
    fitted = expected[0] + X @ expected[1:]
    np.testing.assert_allclose(model.predict(frame)["prediction"], fitted, atol=1e-6)


@pytest.mark.parametrize("rows", [80, 90_000])
def test_weights_equal_statsmodels(rows):
    frame, w = table(rows), np.random.default_rng(1).uniform(0.1, 90, rows)
    model = linreg.fit(frame.assign(w=w), "y", weights="w", check=False)
    peer = sm.WLS(frame["y"], sm.add_constant(frame.drop(columns="y")), w / w.mean()).fit()
    np.testing.assert_allclose(model.parameters, peer.params, rtol=1e-6)
    np.testing.assert_allclose(model.terms["std_error"], peer.bse, rtol=1e-6)
    assert model.r_squared == pytest.approx(peer.rsquared)
    expected = peer.get_prediction(peer.model.exog[:3], weights=1).conf_int(obs=True)
    np.testing.assert_allclose(model.predict(frame[:3])[["lower", "upper"]], expected, rtol=1e-6)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("rows", [25, 3000])
def test_huber_equals_statsmodels(rows, seed):
    frame = table(rows, 3, seed)
    frame.loc[: rows * seed // 50, "y"] += 10.0 ** (seed % 4 + 1)
    frame.loc[0, "x0"] *= 1 + 5 * (seed % 2)
    model = linreg.fit(frame, loss="huber", check=False)
    X = sm.add_constant(frame.drop(columns="y"))
    peer = sm.RLM(frame["y"], X).fit(conv="coefs", tol=1e-8, maxiter=300)
    np.testing.assert_allclose(model.parameters, peer.params, rtol=1e-4)


def test_each_term_may_have_a_strength_of_its_own():
    frame, strengths = table(30, 40), np.repeat([0, 0.01, 1, 100], 10)
    optimum = linreg.check(frame, penalty="ridge", strength=1).optimum
    criterion = replace(optimum.criterion, ridge=strengths)
    solution, w = penalised(optimum.standardised, optimum.problem.summary, criterion)
    X = frame.drop(columns="y")
    Z = ((X - X.mean()) / X.std(ddof=0)).to_numpy()
    smoother = np.linalg.solve(Z.T @ Z + 30 * np.diag(strengths), Z.T)
    np.testing.assert_allclose(w, smoother @ frame["y"], rtol=1e-6)
    assert solution.effective_parameters == pytest.approx(1 + np.trace(Z @ smoother))
