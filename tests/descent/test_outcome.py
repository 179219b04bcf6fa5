"""What is said of a run, and of several side by side."""

import numpy as np
import pandas as pd
import pytest

import linreg
from linreg.descent import comparison
from linreg.descent.jobs import Job
from linreg.descent.outcome import outcome
from linreg.descent.settings import Settings
from linreg.fitting import train
from parts.catalogue import CLASSIC, DATA


@pytest.fixture
def cities(optimum_of):
    return optimum_of(DATA / "cities.csv")


@pytest.mark.parametrize("method", ["batch", "sgd", "minibatch"])
@pytest.mark.parametrize("name", ["course/ex1data2.txt", "tables/house_prices_train.csv"])
def test_converged_means_the_exact_equation(shared, optimum_of, name, method):
    run = train(optimum_of(shared / name), Settings(method))
    assert "the same as the exact answer's" in outcome(run)[1]
    found = run.coordinates.to_user(run.points[-1])
    np.testing.assert_allclose(found, run.optimum.coefficients, rtol=1e-6)


def test_a_stochastic_run_at_a_given_rate_only_comes_close(cities):
    run = train(cities, Settings("minibatch", 0.01))
    headline, text = outcome(run)
    assert (run.status, run.variance_reduced_from) == ("converged", None)
    assert "close to" in headline
    assert "the same" not in text
    x = pd.read_csv(DATA / "cities.csv").iloc[:, 0]
    intercept, slope = run.coordinates.to_user(run.points[-1]) - cities.coefficients
    assert run.gap == pytest.approx(np.sqrt(np.mean((intercept + slope * x) ** 2)))
    assert f"{run.gap:.2g}"[:-1] in text


def test_a_run_says_when_it_got_there(cities):
    run = train(cities, Settings("batch", 1, epochs=1500))
    headline, text = outcome(run)
    assert (run.arrived, headline) == (1, "Converged after 1 step.")
    assert "1,500 steps in all" in text


def test_the_winner_is_the_first_to_get_there(cities):
    runs = [train(cities, Settings("batch", rate, epochs=100)) for rate in (0.5, 1, 0.001, 3)]
    assert comparison.winner(runs) == "Batch descent, α 1"
    assert comparison.winner(runs[2:]) is None
    assert list(comparison.table(runs)["got there after"])[1:] == ["1 step", "–", "–"]


def test_momentum_and_adam_beat_plain_steps_in_the_ravine(cities):
    every = [
        Settings("batch", scale=False, optimizer=s.optimizer) for s in comparison.three_rules()
    ]
    plain, momentum, adam = (train(cities, settings) for settings in every)
    assert comparison.names(every)[1:] == ["Batch descent, momentum", "Batch descent, Adam"]
    assert 10 * max(momentum.arrived, adam.arrived) < plain.arrived


def test_the_sweep_marks_the_rate_that_converges_soonest(cities):
    table, _, stable = comparison.sweep(cities, Settings("batch"))
    assert stable == pytest.approx(2)
    assert list(table.index[table["best"]]) == [min(table.index, key=lambda rate: abs(rate - 1))]


@pytest.mark.parametrize("rule", ["momentum", "adam"])
def test_the_sweep_spans_the_rates_that_suit_a_rule(cities, rule):
    table, _, _ = comparison.sweep(cities, Settings("batch", optimizer=rule))
    assert table["cost"][table["best"]].item() == pytest.approx(cities.cost, rel=1e-3)
    assert not table["best"].iloc[[0, -1]].any()


@pytest.mark.parametrize("epochs", [1, 2, 100, 1501])
def test_at_exactly_the_limit_more_epochs_are_no_use(cities, epochs):
    run = train(cities, Settings("batch", 2, epochs=epochs))
    assert run.status == "stopped"
    assert "exactly the stable limit" in outcome(run)[1]
    assert "More epochs" not in outcome(run)[1]


def test_the_mend_ends_in_a_good_fit(cities, optimum_of):
    years = np.arange(1959.0, 2024)
    rising = optimum_of(pd.DataFrame({"year": years, "level": 315 + (years - 1950) ** 2 / 50}))
    for optimum, settings in [
        (cities, Settings("sgd", 3)),
        (cities, Settings("batch", 2, epochs=10)),
        (cities, Settings("minibatch", 9, decay=5, optimizer="momentum", momentum=0.999)),
        (rising, CLASSIC),
    ]:
        bad = train(optimum, settings)
        assert bad.status in ("diverged", "stopped")
        assert train(optimum, bad.mended).status == "converged"


def test_stop_is_named_as_the_cause_with_the_runs_that_never_began(cities):
    job = Job(cities, [Settings("batch", 1e-12, epochs=10**9), Settings("sgd")])
    job.runs()
    job.stop()
    (run,) = job.runs(wait=None)
    assert outcome(run)[0].startswith("You stopped it")
    assert job.never_began == ["Stochastic descent"]


def test_a_start_may_have_the_minus_sign_that_is_printed():
    assert Settings(start="−3.9, 1e−2").start == (-3.9, 0.01)
    with pytest.raises(linreg.InputError, match="The start must be"):
        Settings(start="−, 1")
