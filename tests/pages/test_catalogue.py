"""What each guided example's text claims really happens."""

from dataclasses import replace

import generate
import numpy as np
import pandas as pd
import pytest

from linreg.checks import Check
from linreg.fitting import train
from linreg.reading import read
from linreg.solving.optimum import solve
from linreg.solving.preparation import prepare
from parts.catalogue import DATA, EXAMPLES, SAMPLES


def run_of(name, settings=None):
    example = EXAMPLES[name]
    return train(
        solve(prepare(read(DATA / f"{example.sample}.csv"), example.spec)),
        settings or example.settings,
    )


@pytest.mark.parametrize("name", SAMPLES)
def test_the_script_makes_the_shipped_sample(name):
    made, shipped = getattr(generate, name)(), pd.read_csv(DATA / f"{name}.csv")
    pd.testing.assert_frame_equal(
        made.astype({"co2": {"week": str}, "sales": {"meals sold": float}}.get(name, {})),
        shipped,
        check_dtype=False,
    )


def test_classic():
    run = run_of("classic")
    assert round(run.costs[0]) == 32
    assert run.costs[5] < 6
    plunge, crawl = run.points[5] - run.points[0], run.points[-1] - run.points[5]
    assert abs(plunge @ crawl) < 0.05 * np.linalg.norm(plunge) * np.linalg.norm(crawl)
    assert (run.steps[-1], run.status) == (1500, "stopped")


def test_small():
    run = run_of("small")
    assert (np.diff(run.costs) < 0).all()
    assert run.steps[-1] == 300
    assert run.points[-1] / run.best_point == pytest.approx([0.25, 0.25], abs=0.02)
    assert run_of("small", replace(run.settings, learning_rate=None)).status == "converged"


def test_large():
    run = run_of("large")
    assert (run.status, round(run.stable_rate, 4)) == ("diverged", 0.0243)
    assert (np.diff(run.costs) > 0).all()
    assert (np.diff(np.sign(run.points[:, 1] - run.best_point[1])) != 0).all()


def test_scaling():
    raw = run_of("scaling")
    scaled = run_of("scaling", replace(raw.settings, scale=True))
    assert raw.status == scaled.status == "converged"
    assert raw.steps[-1] > 4000
    assert scaled.steps[-1] == pytest.approx(150, rel=0.2)
    assert raw.objective.curvature[1] > 400 * raw.objective.curvature[0]
    shares = scaled.points / scaled.best_point
    np.testing.assert_allclose(shares[:, 0], shares[:, 1], rtol=1e-9)


def test_noise():
    sgd, mini, batch = runs = [run_of("noise", settings) for settings in EXAMPLES["noise"].race]
    assert len({run.settings.learning_rate for run in runs}) == 1
    near = [run.epochs[np.argmax(run.costs < 1.1 * run.best_cost)] for run in runs]
    assert 0 < near[0] < near[1] < near[2]
    assert sgd.status == "stopped"
    jitter = [np.mean(run.costs[run.epochs > 60] - run.best_cost) for run in (sgd, mini)]
    assert jitter[0] > 10 * jitter[1]
    assert (np.diff(mini.costs) > 0).any()
    assert (np.diff(batch.costs) < 0).all()


def test_outlier():
    optimum = run_of("outlier").optimum
    (finding,) = Check(optimum).findings
    assert finding.fix.startswith("Leave out row")
    assert (
        optimum.coefficients[1]
        < solve(prepare(optimum.problem.source, finding.spec)).coefficients[1] / 2
    )


def test_overfitting():
    run = run_of("overfitting")
    errors = Check(run.optimum).held_out.by_degree
    assert (run.status, run.problem.rows) == ("converged", 24)
    assert (np.diff(errors["training"]) < 0).all()
    assert errors["held_out"].idxmin() == 2
    assert errors.loc[12, "held_out"] > 2 * errors.loc[2, "held_out"]


def test_momentum():
    plain, momentum = (run_of("momentum", settings) for settings in EXAMPLES["momentum"].race)
    assert plain.status == momentum.status == "converged"
    assert plain.arrived > max(2000, 10 * momentum.arrived)


def test_ridge():
    run = run_of("ridge")
    path, problem = run.optimum.path, run.problem
    prices = np.linspace(*np.quantile(problem.sample.values["menu price"], [0, 1]), 200)
    thetas = np.vstack([run_of("overfitting").optimum.theta, path.thetas])
    curves = thetas @ problem.basis.matrix({"menu price": prices}).T
    bends = np.sum(np.diff(np.sign(np.diff(curves, 2))) != 0, axis=1)
    best, sizes = np.argmin(path.held_out), run.optimum.criterion.penalty(path.thetas)
    assert run.status == "converged"
    assert bends[0] > 3 * bends[best + 1]
    assert sizes[0] > 100 * sizes[best]
    assert np.ptp(curves[-1]) < 0.05 * np.ptp(curves[best + 1])
    assert min(path.held_out[[0, -1]]) > 1.2 * path.held_out[best]


def test_lasso():
    optimum = run_of("lasso").optimum
    names = np.array(optimum.design.parameter_names[1:])
    left = [set(names[theta[1:] != 0]) for theta in optimum.path.thetas]
    matter = {"food", "service", "waiting time"}
    assert len(left[0]) == 12
    assert matter in left
    assert all(each >= matter or each <= matter for each in left)


def test_huber():
    run, squared = run_of("huber"), run_of("outlier").optimum
    (finding,) = Check(squared).findings[:1]
    without = solve(prepare(squared.problem.source, finding.spec))
    assert (run.status, run.problem.rows, without.problem.rows) == ("converged", 40, 39)
    slope = run.coordinates.to_user(run.points[-1])[1]
    assert slope == pytest.approx(without.coefficients[1], rel=0.05)
