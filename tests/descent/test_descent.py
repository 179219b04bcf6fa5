from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import linreg
from linreg.descent import loop
from linreg.descent.arithmetic import step_from
from linreg.descent.jobs import Job
from linreg.descent.outcome import outcome
from linreg.descent.settings import Settings
from linreg.fitting import train
from parts.catalogue import CLASSIC, DATA

DESCENTS = ["batch", "sgd", "minibatch"]
LINE = pd.DataFrame({"x": [100, 200, 300, 400], "y": [25, 45, 65, 85]})


def textbook(X, y, theta, rate):
    return theta - rate * X.T @ (X @ theta - y) / len(y)


def matrix(table, names):
    return np.column_stack([np.ones(len(table)), table[names]])


def best_cost(table, names, target):
    X, y = matrix(table, names), table[target].to_numpy()
    X = X / np.linalg.norm(X, axis=0)
    return np.mean((X @ np.linalg.lstsq(X, y)[0] - y) ** 2) / 2


@pytest.mark.parametrize("table", ["course", "stand-in"])
def test_the_classic_run(table, request, optimum_of):
    course = table == "course" and request.getfixturevalue("shared") / "course" / "ex1data1.txt"
    path = course or DATA / "cities.csv"
    run = train(optimum_of(path), CLASSIC)
    assert run.costs[0] == pytest.approx(32.0727, abs=5e-5)
    assert run.stable_rate == pytest.approx(0.0243, abs=5e-5)
    assert outcome(run)[0] == "Stopped short of the exact answer after 1,500 steps."
    model = linreg.fit(path, method="batch", learning_rate=0.01, epochs=1500, scale=False)
    assert [model.intercept, *model.coefficients] == pytest.approx([-3.630291, 1.166362], abs=5e-7)
    predicted = model.predict({model.features[0]: [5, 9]})
    assert list(predicted["prediction"]) == pytest.approx([2.201520, 6.866970], abs=5e-7)
    assert list(predicted.iloc[0, 1:]) == pytest.approx([-3.9849, 8.1237], abs=5e-5)
    assert "−3.896 + 1.193" in model.notes[0]


@pytest.mark.parametrize("method", ["normal", *DESCENTS])
def test_the_courses_houses_need_no_settings(shared, method):
    model = linreg.fit(shared / "course" / "ex1data2.txt", method=method)
    assert model.status == ("exact" if method == "normal" else "converged")
    expected = [89597.91, 139.2107, -8738.02]
    assert [model.intercept, *model.coefficients] == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("method", DESCENTS)
@pytest.mark.parametrize("seed", range(8))
def test_awkward_raw_tables_converge_with_no_settings(method, seed):
    random = np.random.default_rng(seed)
    rows, inputs = random.integers(12, 3000), random.integers(1, 7)
    X = random.standard_t(2, (rows, 1)) + random.normal(size=(rows, inputs)) * 10 ** random.uniform(
        -3, 0
    )
    y = X @ random.normal(size=inputs) + random.normal(size=rows) * 10 ** random.uniform(-2, 1)
    table = pd.DataFrame((X + random.uniform(0, 50, inputs)) * 10 ** random.uniform(-4, 6, inputs))
    table = table.rename(columns=str).assign(y=y + 1000).sort_values("y")
    model, names = linreg.fit(table, "y", method=method), list(table.columns[:-1])
    cost = (
        np.mean((matrix(table, names) @ [model.intercept, *model.coefficients] - table["y"]) ** 2)
        / 2
    )
    assert model.status == "converged"
    assert cost <= best_cost(table, names, "y") * (1 + 2e-9)


@pytest.mark.parametrize("method", DESCENTS)
def test_degree_ten_converges_on_an_orthogonal_basis(shared, method):
    model = linreg.fit(shared / "nist" / "Filip.csv", "y", degree=10, method=method)
    assert model.status == "converged"
    assert model.r_squared == pytest.approx(0.996727416185620, abs=1e-6)


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("decay", [0, 0.5])
def test_batch_is_the_textbook_step_for_step(shops, optimum_of, scale, decay):
    table, rate = shops[["size", "age", "sales"]], 0.3 if scale else 1e-5
    run = train(optimum_of(table), Settings("batch", rate, decay, 60, scale=scale))
    inputs = (table - table.mean()) / table.std(ddof=0) if scale else table
    theta = np.zeros(3)
    for epoch, point in enumerate(run.points[1:]):
        theta = textbook(
            matrix(inputs, ["size", "age"]), table["sales"], theta, rate / (1 + decay * epoch)
        )
        np.testing.assert_allclose(point, theta, rtol=1e-9)
    assert list(run.steps) == list(range(61))


def test_unscaled_powers_are_the_raw_powers():
    x = np.linspace(0, 2, 9)
    model = linreg.fit(
        pd.DataFrame({"x": x, "y": np.sin(x)}),
        degree=3,
        method="batch",
        learning_rate=0.01,
        epochs=20,
        scale=False,
    )
    theta = np.zeros(4)
    for _ in range(20):
        theta = textbook(np.vander(x, 4, increasing=True), np.sin(x), theta, 0.01)
    np.testing.assert_allclose([model.intercept, *model.coefficients], theta, rtol=1e-10)


@pytest.mark.parametrize(("method", "sizes"), [("sgd", [1] * 50), ("minibatch", [16, 16, 16, 2])])
def test_stochastic_steps_are_the_textbooks_and_an_epoch_visits_each_row_once(
    shops, optimum_of, method, sizes
):
    table = shops[["age", "sales"]].head(50)
    run = train(optimum_of(table), Settings(method, 1e-4, epochs=2, batch_size=16, scale=False))
    theta, batches = np.zeros(2), []
    for done, point in enumerate(run.points[1:]):
        rows = table.loc[step_from(run, done).rows.index]
        theta = textbook(matrix(rows, ["age"]), rows["sales"].to_numpy(), theta, 1e-4)
        np.testing.assert_allclose(point, theta, rtol=1e-10)
        batches.append(list(rows.index))
    assert list(map(len, batches)) == sizes * 2
    first, second = (
        np.concatenate(half).tolist() for half in (batches[: len(sizes)], batches[len(sizes) :])
    )
    assert sorted(first) == sorted(second) == list(range(50))
    assert first != second


@pytest.mark.parametrize("method", DESCENTS)
@pytest.mark.parametrize("more", [{}, {"learning_rate": 0.02, "decay": 0.3}])
def test_the_shown_arithmetic_leads_to_the_next_point(shops, optimum_of, method, more):
    run = train(optimum_of(shops, degree=2), Settings(method, epochs=8, batch_size=100, **more))
    for done in {0, 1, 2, 5, len(run.steps) - 2}:
        np.testing.assert_allclose(
            step_from(run, done).after, run.points[done + 1], rtol=1e-9, atol=1e-9
        )


def test_the_shown_arithmetic_follows_the_order_of_a_long_table(optimum_of):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(90_000, 2)), columns=["x", "y"])
    run = train(optimum_of(table), Settings("minibatch", epochs=1))
    np.testing.assert_allclose(step_from(run, 700).after, run.points[701], rtol=1e-9)


def test_divergence_stops_early_keeps_its_path_and_explains(optimum_of):
    run = train(optimum_of(LINE), Settings("batch", 0.01, epochs=1500, scale=False))
    assert run.status == "diverged"
    assert 1 < len(run.steps) < 10
    assert np.isfinite(run.points).all()
    assert "stable limit of 2.67e-5" in outcome(run)[1]


@pytest.mark.parametrize("method", DESCENTS)
@pytest.mark.parametrize("rate", [1, 1e300])
def test_a_diverged_model_has_no_nan_and_predicts_nothing(method, rate):
    model = linreg.fit(LINE, method=method, learning_rate=rate, scale=False, batch_size=2)
    assert model.status == "diverged"
    assert np.isfinite([model.intercept, *model.coefficients, model.cost, model.r_squared]).all()
    with pytest.raises(linreg.InputError, match="diverged"):
        model.predict({"x": 1})


@pytest.mark.parametrize(("rate", "status"), [(0.0243, "stopped"), (0.0244, "diverged")])
def test_the_stable_limit_is_exact_even_in_a_short_run(rate, status):
    model = linreg.fit(
        DATA / "cities.csv", method="batch", learning_rate=rate, epochs=30, scale=False
    )
    assert model.status == status


@pytest.mark.parametrize("method", ["sgd", "minibatch"])
def test_jitter_at_the_safe_bound_is_not_divergence(shared, optimum_of, method):
    optimum = optimum_of(shared / "course" / "ex1data1.txt")
    settings = Settings(method, 0.02, epochs=200, scale=False)
    bound = train(optimum, settings).stable_rate
    run = train(optimum, replace(settings, learning_rate=bound))
    assert bound == pytest.approx(2 / (1 + 22.203**2))
    assert run.status != "diverged"
    assert (np.diff(run.costs) > 0).any()
    assert run.costs.max() < 10 * run.costs[0]


def test_sgd_blows_up_on_the_course_table_below_the_batch_limit(shared):
    path = shared / "course" / "ex1data1.txt"
    assert linreg.fit(path, method="sgd", learning_rate=0.02, scale=False).status == "diverged"


def test_stopped_short():
    model = linreg.fit(LINE, method="batch", learning_rate=1e-5, epochs=1500, scale=False)
    assert model.status == "stopped"
    assert [model.intercept, *model.coefficients] == pytest.approx([0.013, 0.217], abs=5e-4)
    assert "y = 5 + 0.2 × x" in model.notes[0]


@pytest.mark.parametrize("method", ["normal", *DESCENTS])
def test_scaled_units_do_not_leak_out(method):
    model = linreg.fit(LINE, method=method)
    assert model.status in ("exact", "converged")
    assert [model.intercept, *model.coefficients] == pytest.approx([5, 0.2], rel=1e-4)
    assert model.predict({"x": 250})["prediction"].item() == pytest.approx(55)


def test_the_cap_on_work_ends_a_hopeless_run(monkeypatch):
    monkeypatch.setattr(loop, "MAX_WORK", 1e5)
    model = linreg.fit(LINE, method="batch", scale=False)
    assert model.status == "stopped"
    assert "limit on automatic steps" in model.notes[0]


@pytest.mark.parametrize("start", ["random", (7.0, -2.0, 0.5)])
def test_a_start_is_the_same_line_scaled_or_not(shops, optimum_of, start):
    optimum = optimum_of(shops, features=["size"], degree=2)
    raw, scaled = (
        train(optimum, Settings("batch", epochs=1, scale=s, start=start)) for s in (False, True)
    )
    np.testing.assert_allclose(
        scaled.coordinates.to_user(scaled.points[0]), raw.points[0], rtol=1e-8
    )
    assert start == "random" or tuple(raw.points[0]) == start


def test_the_seed_repeats_a_run(shops):
    first, again, other = (
        linreg.fit(shops, method="sgd", epochs=2, seed=seed).cost for seed in (1, 1, 2)
    )
    assert first == again != other


def test_what_progress_returns_does_not_stop_a_run(shops):
    model = linreg.fit(shops, method="batch", progress=lambda what, share: len(what))
    assert model.to_dict() == linreg.fit(shops, method="batch").to_dict()
    assert model.status == "converged"


def test_a_long_run_can_be_watched_and_stopped(optimum_of):
    job = Job(optimum_of(LINE), [Settings("batch", 1e-12, epochs=10**9, scale=False)])
    early = job.runs(wait=0.2)[0]
    assert job.running
    job.stop()
    last = job.runs(wait=None)[0]
    assert last.status == "stopped"
    assert not last.capped
    assert early.steps[-1] <= last.steps[-1] < 10**9
    assert len(last.steps) < 10_000
