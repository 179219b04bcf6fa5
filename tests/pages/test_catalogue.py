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
        made.astype({"week": str} if name == "co2" else {}), shipped, check_dtype=False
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
    assert scaled.steps[-1] == pytest.approx(100, rel=0.2)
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
