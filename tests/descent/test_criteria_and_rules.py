"""Every update rule under every criterion: its steps, and where it ends."""

import numpy as np
import pandas as pd
import pytest

import linreg
from linreg.descent import shuffling
from linreg.descent.arithmetic import step_from
from linreg.descent.outcome import outcome
from linreg.descent.settings import Settings
from linreg.descent.setup import stable_rate
from linreg.fitting import train

DESCENTS = ["batch", "sgd", "minibatch"]
RULES = ["plain", "momentum", "adam"]
CRITERIA = {
    "squared": {},
    "weights": {"weights": "age"},
    "huber": {"loss": "huber"},
    "ridge": {"penalty": "ridge", "strength": 0.1},
    "weighted ridge": {"penalty": "ridge", "strength": 0.1, "weights": "age", "intercept": False},
    "lasso": {"penalty": "lasso", "strength": 8.0},
    "elastic": {"penalty": "elastic", "strength": 8.0},
}
ALLOWED = [
    (criterion, rule)
    for criterion in CRITERIA
    for rule in (["plain"] if criterion in ("lasso", "elastic") else RULES)
]


def coefficients(run):
    return run.coordinates.to_user(run.points[-1])


def assert_is_the_optimum(run):
    assert run.status == "converged"
    np.testing.assert_allclose(coefficients(run), run.optimum.coefficients, rtol=1e-6)


@pytest.mark.parametrize("method", DESCENTS)
@pytest.mark.parametrize(("criterion", "rule"), ALLOWED)
def test_automatic_runs_end_at_the_optimum(shops, optimum_of, method, criterion, rule):
    optimum = optimum_of(shops, target="sales", degree=2, **CRITERIA[criterion])
    run = train(optimum, Settings(method, optimizer=rule))
    assert_is_the_optimum(run)
    assert run.costs[-1] == pytest.approx(optimum.cost, rel=1e-9)
    assert (run.variance_reduced_from is None) == (method == "batch")
    assert (coefficients(run) == 0).any() == (optimum.coefficients == 0).any()


@pytest.mark.parametrize("method", DESCENTS)
@pytest.mark.parametrize(("criterion", "rule"), ALLOWED)
def test_a_given_rate_is_a_plain_loop_step_for_step(shops, optimum_of, method, criterion, rule):
    table, spec = (
        shops[["size", "age", "sales"]].head(40),
        CRITERIA[criterion] | {"intercept": True},
    )
    table = table.assign(sales=table["sales"] - 1000)  # So that Huber caps only some errors.
    optimum = optimum_of(table, target="sales", features=["size", "age"], **spec)
    rate = 5.0 if rule == "adam" else 0.01
    run = train(optimum, Settings(method, rate, epochs=4, batch_size=16, optimizer=rule))

    weights = table["age"].to_numpy() if "weights" in spec else np.ones(40)
    weights, inputs = weights / weights.mean(), table[["size", "age"]].to_numpy()
    centred = inputs - weights @ inputs / 40
    X = np.column_stack([np.ones(40), centred / np.sqrt(weights @ centred**2 / 40)])
    share = {"lasso": 1, "elastic": 0.5}.get(criterion, 0)
    ridge, lasso = np.outer([1 - share, share], [0, 1, 1]) * spec.get("strength", 0)
    cap = optimum.criterion.threshold or np.inf
    theta, m, v = np.zeros((3, 3))
    for t, point in enumerate(run.points[1:], start=1):
        rows = step_from(run, t - 1).rows
        i = np.arange(40) if rows is None else np.asarray(rows.index)
        errors = np.clip(X[i] @ theta - table["sales"].to_numpy()[i], -cap, cap)
        gradient = (weights[i] * errors) @ X[i] / len(i) + ridge * theta
        if rule == "adam":
            m, v = 0.9 * m + 0.1 * gradient, 0.999 * v + 0.001 * gradient**2
            theta = theta - rate * m / (1 - 0.9**t) / (np.sqrt(v / (1 - 0.999**t)) + 1e-8)
        else:
            v = gradient + (0.9 * v if rule == "momentum" else 0)
            theta = theta - rate * v
        theta = np.sign(theta) * np.maximum(np.abs(theta) - rate * lasso, 0)
        np.testing.assert_allclose(point, theta, rtol=1e-8, atol=1e-10)
    assert t == 4 * run.steps_per_epoch


@pytest.mark.parametrize("method", DESCENTS)
@pytest.mark.parametrize(("criterion", "rule"), ALLOWED)
def test_the_arithmetic_of_an_automatic_run_leads_to_each_next_point(
    shops, optimum_of, method, criterion, rule
):
    optimum = optimum_of(shops.head(50), target="sales", **CRITERIA[criterion])
    run = train(optimum, Settings(method, batch_size=16, optimizer=rule))
    turn = run.variance_reduced_from or 60
    restarts = run.steps[:-1][np.diff(run.ages) < 0][:2]
    for done in (0, 3, turn - 1, turn, turn + 1, turn + 3, *restarts):
        if done + 1 < len(run.steps) and run.steps[done + 1] == done + 1:
            step = step_from(run, done)
            # Adam divides the rounding of a zero gradient by ε.
            rounding = 1e-8 + (1e-4 * step.rate if rule == "adam" else 0)
            np.testing.assert_allclose(step.after, run.points[done + 1], rtol=1e-9, atol=rounding)


@pytest.mark.parametrize("method", DESCENTS)
@pytest.mark.parametrize("penalty", ["ridge", "lasso", "elastic"])
def test_more_terms_than_rows(optimum_of, method, penalty):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(40, 90))).rename(columns=str)
    table["y"] = 3 * table["0"] + table["1"] + random.normal(size=40)
    assert_is_the_optimum(train(optimum_of(table, penalty=penalty, strength=0.2), Settings(method)))


@pytest.mark.parametrize("method", DESCENTS)
@pytest.mark.parametrize("rule", RULES)
def test_ridge_on_hundreds_of_spline_terms(optimum_of, method, rule):
    random = np.random.default_rng(0)
    X = random.uniform(size=(600, 8))
    terms = np.maximum(X[:, :, None] - np.arange(25) / 27, 0).reshape(600, -1) ** 3
    table = pd.DataFrame(terms).assign(y=np.sin(6 * X).sum(axis=1) + random.normal(size=600))
    optimum = optimum_of(table, penalty="ridge", strength=1e-3)
    assert_is_the_optimum(train(optimum, Settings(method, optimizer=rule)))


@pytest.mark.parametrize("method", ["sgd", "minibatch"])
def test_rows_shuffled_on_disk_end_at_the_optimum(shops, optimum_of, monkeypatch, method):
    optimum = optimum_of(shops, target="sales", weights="age")
    monkeypatch.setattr(shuffling, "SHARD_BYTES", 4_000)
    monkeypatch.setattr(shuffling, "Table", int)
    run = train(optimum, Settings(method))
    assert run.on_disk
    assert_is_the_optimum(run)


@pytest.mark.parametrize("method", DESCENTS)
@pytest.mark.parametrize("rule", RULES)
def test_huber_crosses_a_distance_of_many_thresholds(optimum_of, method, rule):
    x = np.linspace(0, 10, 60)
    y = 1e4 + 2 * x + np.random.default_rng(0).normal(0, 0.01, 60) + 5000 * (x == 0)
    optimum = optimum_of(pd.DataFrame({"x": x, "y": y}), loss="huber")
    run = train(optimum, Settings(method, optimizer=rule))
    assert_is_the_optimum(run)
    assert run.epochs[-1] < 1000


@pytest.mark.parametrize("rule", RULES)
def test_any_point_on_hubers_flat_floor_is_an_answer_and_is_not_called_the_same(
    shops, optimum_of, rule
):
    table = shops[["size", "age", "sales"]].assign(pair=0.0)
    table.loc[[0, 1], ["pair", "sales"]] = [[1, 3000], [1, 9000]]
    run = train(optimum_of(table, target="sales", loss="huber"), Settings("batch", optimizer=rule))
    assert run.status == "converged"
    assert run.costs[-1] == pytest.approx(run.optimum.cost, rel=1e-12)
    assert "equally good" in outcome(run)[1]


@pytest.mark.parametrize("criterion", CRITERIA)
def test_a_slice_is_the_cost_on_its_plane(shops, optimum_of, criterion):
    run = train(optimum_of(shops, target="sales", **CRITERIA[criterion]), Settings("normal"))
    moves = np.random.default_rng(0).normal(0, 200, (5, 2))
    points = np.tile(run.best_point, (5, 1))
    points[:, [0, 2]] += moves
    found = run.objective.slice(run.best_point, (0, 2)).cost(moves)
    np.testing.assert_allclose(found, run.objective.cost(points), rtol=1e-10)


def test_a_huber_slice_of_many_rows_keeps_its_lowest_point(optimum_of):
    table = pd.DataFrame(np.random.default_rng(0).standard_t(3, (9000, 2)), columns=["x", "y"])
    run = train(optimum_of(table, loss="huber"), Settings("normal"))
    plane = run.objective.slice(run.best_point, (0, 1))
    moves = np.vstack([np.eye(2), -np.eye(2)])
    assert plane.cost(np.zeros(2)) == pytest.approx(run.optimum.cost)
    assert (plane.cost(1e-4 * moves) > plane.cost(np.zeros(2))).all()
    assert plane.cost(moves) == pytest.approx(run.objective.cost(run.best_point + moves), rel=0.05)


@pytest.mark.parametrize(("share", "status"), [(0.99, "converged"), (1.01, "diverged")])
def test_momentums_stable_limit_is_exact(shops, optimum_of, share, status):
    optimum = optimum_of(shops[["size", "sales"]])
    limit = stable_rate(optimum, Settings("batch", optimizer="momentum", momentum=0.5))
    assert limit == pytest.approx(3)
    run = train(optimum, Settings("batch", share * limit, optimizer="momentum", momentum=0.5))
    assert (run.status, run.stable_rate) == (status, limit)


def test_rules_without_a_stable_limit_claim_none(shops, optimum_of):
    optimum = optimum_of(shops)
    assert stable_rate(optimum, Settings("batch", optimizer="adam")) is None
    run = train(optimum, Settings("sgd", 0.5, optimizer="momentum"))
    assert (run.status, run.stable_rate) == ("diverged", None)
    assert "0.5 is too high" in outcome(run)[1]


@pytest.mark.parametrize("rule", ["momentum", "adam"])
@pytest.mark.parametrize("beta", [0, 0.5, 0.99])
@pytest.mark.parametrize("method", DESCENTS)
def test_the_automatic_rate_suits_a_given_beta(shops, optimum_of, method, rule, beta):
    run = train(optimum_of(shops), Settings(method, optimizer=rule, momentum=beta))
    assert run.beta == beta
    assert_is_the_optimum(run)


def test_the_lasso_refuses_momentum(shops):
    with pytest.raises(linreg.InputError, match="plain update rule"):
        linreg.fit(shops, method="batch", penalty="lasso", optimizer="momentum")
