import numpy as np
import pandas as pd
import pytest

import linreg
from linreg.descent.jobs import Job
from linreg.descent.settings import Settings
from linreg.figures import theme
from linreg.figures.landscape import Landscape
from linreg.figures.pictures import pictures
from linreg.model.partial_dependence import partial_dependence, subjects
from tests import generated


def drawn(table, **choices):
    optimum = linreg.check(table, auto=True, **choices).optimum
    return dict(pictures(optimum, subjects(optimum)))


def test_a_pair_is_the_average_of_the_models_own_predictions():
    table = generated.charges(300)
    model, optimum = linreg.fit(table, auto=True), linreg.check(table, auto=True).optimum
    found = partial_dependence(optimum, (("bmi", None), ("smoker", None)))
    bmi, smoker = found.axes
    for i in (0, 9, -1):
        for j, label in enumerate(smoker.variable.levels):
            cases = table.assign(bmi=bmi.values[i], smoker=label)
            assert found.predictions[i, j] == pytest.approx(model.score(cases)["prediction"].mean())


def test_the_strongest_comes_first_and_a_pair_has_a_line_for_each_level():
    found = drawn(generated.charges())
    assert next(iter(found)) == "smoker"
    lines = {line["name"]: line for line in found["bmi, by smoker"]["data"]}
    jumps = {n: np.diff(np.interp([28, 32], line["x"], line["y"]))[0] for n, line in lines.items()}
    assert jumps == pytest.approx({"yes": 20_000, "no": 0}, abs=2_000)


def test_a_period_is_a_set_of_bars():
    figure = drawn(generated.visits(), features=["day", "heat", "zone"])["weekday of day"]
    (bars,) = figure["data"]
    assert bars["type"] == "bar"
    assert figure["layout"]["xaxis"]["ticktext"][np.argmax(bars["y"])] == "Sat"


def test_two_numbers_make_a_map_and_names_stay_text():
    a, b, noise = np.random.default_rng(0).uniform(-1, 1, (3, 400))
    found = drawn(pd.DataFrame({"<b>a": a, "b": 10 * b, "y": a * b + 0.05 * noise}))
    figure = next(iter(found.values()))
    (heat,) = figure["data"]
    assert heat["z"] == pytest.approx(np.outer(heat["y"], heat["x"]) / 10, abs=0.1)
    assert "\\u003cb>" not in theme.to_json(list(found.values()))


def test_the_cost_map_allows_for_the_penalty_on_a_term_that_others_repeat():
    a, noise = np.random.default_rng(0).normal(size=(2, 200))
    table = pd.DataFrame({"a": a, "b": a + 1e-9 * noise[::-1], "y": a + noise})
    optimum = linreg.check(table, "y", ["a", "b"], penalty="ridge", strength=1e-5).optimum
    (run,) = Job(optimum, [Settings("batch")]).runs(wait=None)
    *_, cost = Landscape(run, (1, 2)).grid
    assert cost.max() < 100 * optimum.problem.baseline_cost
