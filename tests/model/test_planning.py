from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

import linreg
from linreg.model.prediction import estimate
from tests import generated


@pytest.fixture(scope="module")
def hills():
    """Several peaks in each input, a step, and two products."""
    random = np.random.default_rng(3)
    a, b, c = random.uniform(0, 10, (3, 600))
    zone = random.choice(["east", "north", "south"], 600)
    y = 3 * np.sin(1.3 * a) + 2 * np.cos(b) + 4 * (c > 6) - 0.3 * c + 0.15 * (a - 5) * (b - 5)
    y += (zone == "south") * (b - 7) + random.normal(0, 0.1, 600)
    return pd.DataFrame({"a": a, "b": b, "c": c, "zone": zone, "y": y})


@pytest.fixture(scope="module")
def plain(shops):
    return linreg.fit(shops)


@pytest.mark.parametrize("form", [{"splines": ["a", "b", "c"]}, {"degree": 7}])
@pytest.mark.parametrize(("lowest", "total"), [(False, None), (False, 11), (True, 19)])
def test_no_point_of_a_fine_grid_beats_the_plan(hills, form, lowest, total):
    model = linreg.fit(hills, interactions=[("a", "b"), ("b", "zone")], check=False, **form)
    move = dict.fromkeys("abc", (0.5, 9.5)) | {"zone": None}
    plan = model.best_plan(move, lowest=lowest, total=total)
    axes = [np.linspace(0.5, 9.5, 121 if total else 31)] * (2 if total else 3)
    zone, a, b, *rest = (x.ravel() for x in np.meshgrid(np.arange(3.0), *axes))
    c = total - a - b if total else rest[0]
    heights = estimate(model, {"a": a, "b": b, "c": c, "zone": zone})["prediction"]
    heights = heights[(c >= 0.5) & (c <= 9.5)]
    better_by = heights.min() - plan.prediction if lowest else plan.prediction - heights.max()
    assert -1e-9 <= better_by < 0.5
    assert all(0.5 <= plan.inputs[name] <= 9.5 for name in "abc")
    assert total is None or sum(plan.inputs[name] for name in "abc") == pytest.approx(total)
    assert model.predict(plan.inputs)["prediction"][0] == pytest.approx(plan.prediction)


def test_the_advertising_budget_is_split_between_tv_and_radio(shared):
    table = pd.read_csv(shared / "models" / "advertising.csv.gz")
    model = linreg.fit(table, "Sales", interactions=[("TV", "Radio")])
    now = {"TV": 100, "Radio": 20, "Newspaper": 80}
    plan = model.best_plan(total=200, case=now)
    assert plan.inputs == {"TV": 150.1, "Radio": 49.6, "Newspaper": 0.3}
    assert plan.gain == pytest.approx(plan.prediction - model.predict(now)["prediction"][0])
    assert plan.outside == []
    assert "causes" in plan.notes[0]


def test_a_total_among_many_straight_inputs_is_the_linear_programme():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.uniform(0, 1, (200, 14)) * np.geomspace(2, 9000, 14)).add_prefix(
        "x"
    )
    y = table / table.max() @ random.normal(1, 1, 14) + random.normal(0, 0.1, 200)
    model = linreg.fit(table.assign(y=y), check=False)
    bounds = list(zip(table.min(), table.max(), strict=True))
    best = linprog(-model.coefficients, A_eq=np.ones((1, 14)), b_eq=[5000], bounds=bounds).x
    assert list(model.best_plan(total=5000).inputs.values()) == pytest.approx(best, abs=1e-6)


def test_whole_numbers_stay_whole_after_saving_and_fractions_stay_fractions(tmp_path):
    table = pd.DataFrame(product(range(8), range(8), [0, 0.5, 1]), columns=["a", "b", "share"])
    table["y"] = (
        -((table["a"] - 2.4) ** 2) - 3 * (table["b"] - 4.3) ** 2 - (table["share"] - 0.4) ** 2
    )
    linreg.fit(table, degree=2, check=False, save=tmp_path / "m.json")
    model = linreg.load(tmp_path / "m.json")
    assert model.best_plan().inputs == pytest.approx({"a": 2, "b": 4, "share": 0.4}, abs=1e-5)
    assert model.best_plan(["a", "b"], total=9).inputs == {"a": 4, "b": 5, "share": 0.5}
    assert model.best_plan(total=6.7).inputs == pytest.approx({"a": 2, "b": 4, "share": 0.7})
    with pytest.raises(linreg.InputError, match=r"no plan adds up to 6\.5"):
        model.best_plan(["a", "b"], total=6.5)


def test_the_best_day_is_found_among_all_days():
    table = generated.visits()
    model = linreg.fit(table, "visits", ["day", "zone"], calendar=["day"], check=False)
    plan = model.best_plan({"day": None, "zone": ["east", "north"]})
    every = pd.DataFrame(product(table["day"], ["east", "north"]), columns=["day", "zone"])
    assert plan.prediction == pytest.approx(model.predict(every)["prediction"].max())


def test_an_input_with_no_effect_stays_where_it_is(shops):
    model = linreg.fit(shops, penalty="lasso", strength=100)
    assert model.coefficients["age"] == 0
    assert model.best_plan(["size", "age"], case={"age": 17}).inputs["age"] == 17


def test_a_plan_beyond_the_data_says_so(plain):
    with pytest.warns(UserWarning, match="“size” is 900, outside the data"):
        assert plain.best_plan({"size": (None, 900)}).outside


@pytest.mark.parametrize(
    ("move", "total", "message"),
    [
        ({"size": (300, 100)}, None, "“size” are 300 and 100. Put the lower one first"),
        ({"size": (50, 100), "age": (1, 9)}, 200, "runs from 51 to 109, so it cannot be 200"),
        ({"age": (1.2, 1.8)}, None, "none between 1.2 and 1.8"),
        ({"size": 5}, None, r"as \(lowest, highest\)"),
        ({"size": (0, np.inf)}, None, "cannot be inf"),
        ({"opened": ("soon", None)}, None, "cannot be soon"),
        ({"zone": ["west"]}, None, "Its levels are “east”"),
        (["zone"], 3, "needs a numeric input"),
        (["size"], np.nan, "must be a number"),
        (["seats"], None, "seats"),
        ([], None, "at least one input"),
    ],
)
def test_what_cannot_be_planned_gets_a_message(plain, move, total, message):
    with pytest.raises(linreg.InputError, match=message):
        plain.best_plan(move, total=total)


def test_a_plan_says_when_its_combination_or_its_result_has_never_been_seen():
    random = np.random.default_rng(0)
    area = random.uniform(50, 150, 300)
    floor, zone = area + random.normal(0, 2, 300), ["rare"] * 2 + ["usual"] * 298
    floor[0], area[0] = 60, 140  # One odd row has a leverage of nearly 1.
    price = 3 * area - floor + random.normal(0, 5, 300)
    model = linreg.fit(pd.DataFrame({"area": area, "floor": floor, "zone": zone, "price": price}))
    assert "hardly ever combines" in model.best_plan({"area": (70, 100)}, lowest=True).outside[0]
    assert "has only ever been" in model.best_plan(["area", "floor"], lowest=True).outside[-1]
    assert not model.best_plan({"area": (99, 105)}).outside
