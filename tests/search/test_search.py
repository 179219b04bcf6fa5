import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import linreg
from linreg.model.answer import answer
from linreg.model.whatif import goal_seek, typical_case
from linreg.reading import read
from linreg.search import edited, offered, search
from linreg.solving.preparation import prepare
from linreg.terms.spec import Spec

pytestmark = pytest.mark.filterwarnings("ignore:Take care with")


def claims(rows, seed=0):
    """A jump for some, a curve, an idle input, and gaps."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": random.uniform(18, 65, rows),
            "weight": random.normal(30, 6, rows),
            "smokes": random.choice(["no", "yes"], rows, p=[0.7, 0.3]),
            "idle": random.normal(size=rows),
        }
    )
    mean = (
        2_000 + 3 * table["age"] ** 2 + 15_000 * (table["smokes"] == "yes") * (table["weight"] > 30)
    )
    table["cost"] = mean * random.gamma(100, 0.01, rows)
    table.loc[random.random(rows) < 0.1, "age"] = np.nan
    return table


def miss(model, table):
    return np.sqrt(np.mean((model.predict(table)["prediction"] - table[model.target]) ** 2))


@pytest.fixture(scope="module")
def table():
    return claims(1_500)


@pytest.fixture(scope="module")
def model(table):
    return linreg.fit(table, "cost", auto=True)


def test_it_finds_the_jump_keeps_every_row_and_drops_the_idle_input(table, model):
    assert model.rows_used == len(table)
    assert {v.name for v in model.design.active_inputs} == {"age", "weight", "smokes"}
    cases = {"age": [40] * 4, "weight": [28, 32] * 2, "smokes": ["yes", "yes", "no", "no"]}
    low, high, *others = model.predict(cases)["prediction"]
    assert high - low == pytest.approx(15_000, rel=0.1)
    assert abs(others[1] - others[0]) < 500


def test_the_claimed_miss_the_ranges_and_the_average_hold_on_new_rows(table, model):
    new = claims(20_000, seed=1)
    found = model.predict(new)
    claimed = linreg.check(table, **vars(model.spec)).held_out.miss
    assert claimed == pytest.approx(miss(model, new), rel=0.15)
    assert 0.93 < new["cost"].between(found["lower"], found["upper"]).mean() < 0.97
    assert found["prediction"].mean() == pytest.approx(new["cost"].mean(), rel=0.01)
    assert miss(model, new) < 0.6 * miss(linreg.fit(table, "cost", fill_gaps=True), new)


def test_the_steps_fall_and_the_search_repeats(table, model):
    *steps, last = search(prepare(read(table), Spec(target="cost", auto=True)))
    assert len(steps) > 2
    assert [step.miss for step in steps] == sorted((step.miss for step in steps), reverse=True)
    assert last.spec == model.spec


def test_every_new_row_gets_a_tame_prediction_and_a_note(table, model):
    rows = {
        "age": [None, 40, 4_000, 40],
        "weight": [25, 25, 25, -1e9],
        "smokes": ["no", "?!", "no", "yes"],
    }
    with pytest.warns(UserWarning, match="“age” is blank.*“smokes” is blank|“age” is held within"):
        found = model.predict(pd.DataFrame(rows))
    assert found["prediction"].between(0, table["cost"].max()).all()
    assert (found["lower"] >= 0).all()
    (doubt,) = answer(model, typical_case(model) | {"age": 400.0}).doubts
    assert "holds it within" in doubt


def test_it_opens_whole_after_saving(table, model, tmp_path):
    model.save(tmp_path / "model.json")
    loaded = linreg.load(tmp_path / "model.json")
    assert loaded.spec == model.spec
    pd.testing.assert_frame_equal(loaded.score(table), model.score(table))


@pytest.mark.parametrize("method", ["batch", "sgd", "minibatch"])
def test_descent_reaches_the_same_model(table, model, method):
    trained = linreg.fit(table, **vars(model.spec), method=method)
    assert trained.status == "converged"
    exact = model.predict(table)["prediction"]
    np.testing.assert_allclose(trained.predict(table)["prediction"], exact, rtol=1e-4)


def test_the_coefficients_minimise_the_stated_criterion(table, model):
    design = model.design
    values = {
        v.name: v.encode(linreg.read_table(table.to_csv(index=False).encode())[v.name])
        for v in design.variables
    }
    X = np.column_stack([np.ones(len(table)), *design.columns(values)])
    penalties = np.diag([0, *(term.strength for term in design.kept)])
    best = np.linalg.solve(X.T @ X + penalties, X.T @ design.target.transform(values["cost"]))
    np.testing.assert_allclose([model.intercept, *model.coefficients], best, rtol=1e-5, atol=1e-8)


def test_goal_seek_lands_on_the_goal_or_finds_none(model):
    case = typical_case(model)
    (age,) = goal_seek(model, case, "age", 9_000)
    assert answer(model, case | {"age": age}).prediction == pytest.approx(9_000)
    assert goal_seek(model, case, "age", 1e6) == goal_seek(model, case, "age", -1) == []


def test_groups_are_removed_and_added_by_hand(table, model):
    problem = prepare(read(table), model.spec)
    kept = [group.name for group in model.spec.searched.groups if "weight" not in group.inputs]
    assert "“idle”" in offered(problem)
    changed = linreg.fit(table, **vars(edited(problem, [*kept, "“idle”"])))
    assert {v.name for v in changed.design.active_inputs} == {"age", "smokes", "idle"}
    assert changed.predict(table)["prediction"].mean() == pytest.approx(
        table["cost"].mean(), rel=0.01
    )
    assert edited(problem, []).searched is None


def test_the_searched_terms_follow_the_chosen_columns(table, model):
    fewer = linreg.fit(table, **vars(model.spec.without("weight")))
    assert not any("weight" in name for name in fewer.coefficients.index)
    other = linreg.fit(table, **vars(model.spec) | {"target": "idle", "features": ["age"]})
    assert other.spec.searched is None


def test_like_searches_the_new_rows_afresh(model):
    new = claims(600, seed=2)
    assert linreg.fit(new, like=model).spec == linreg.fit(new, "cost", auto=True).spec


def test_the_command_and_a_streamed_folder_give_the_same_model(table, model, command, tmp_path):
    for number, start in enumerate(range(0, len(table), 500)):
        table[start : start + 500].to_csv(tmp_path / f"{number}.csv", index=False)
    printed = json.loads(command("fit", tmp_path, "--target", "cost", "--auto", "--json").stdout)
    assert printed["coefficients"] == pytest.approx(model.coefficients.to_dict(), rel=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_nothing_beats_a_line_and_noise_claims_no_skill(seed):
    table = pd.DataFrame(np.random.default_rng(seed).normal(size=(300, 7)), columns=[*"abcdefy"])
    noise = linreg.check(table, auto=True)
    assert noise.verdict[0] == "The model predicts no better than guessing the average."
    table["y"] += table[[*"abcdef"]].sum(axis=1)
    line = linreg.fit(table, auto=True)
    assert "The search found nothing that beats the straight line." in line.notes
    pd.testing.assert_series_equal(line.coefficients, linreg.fit(table).coefficients)


def test_a_date_gives_calendar_terms_and_a_trend_that_runs_on():
    days = pd.date_range("2020-01-01", periods=1_500)
    noise = np.random.default_rng(0).normal(0, 3, len(days))
    sales = (
        100 + 0.1 * np.arange(len(days)) + 30 * (days.day_of_week == 5) + 20 * (days.month == 12)
    )
    table = pd.DataFrame({"day": days, "sales": sales + noise})
    model = linreg.fit(table[:1_100], auto=True)
    assert not model.design.held
    assert miss(model, table[1_100:]) < 4


def test_a_trend_that_has_turned_runs_on_at_its_latest_slope():
    t = np.arange(600)
    y = t + 2 * np.maximum(t - 100, 0) + np.random.default_rng(0).normal(0, 5, 600)
    table = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=600), "y": y})
    assert miss(linreg.fit(table[:500], auto=True), table[500:]) < 25


def test_two_inputs_that_matter_only_together_are_found():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 6)), columns=[*"abcdey"])
    table["y"] = table["a"] * table["b"] + 0.2 * table["y"]
    assert {v.name for v in linreg.fit(table, auto=True).design.active_inputs} >= {"a", "b"}
    assert linreg.check(table, auto=True).held_out.miss < 0.3


def test_a_gap_takes_part_in_a_pair():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": random.uniform(0, 9, 400), "zone": random.choice([*"abc"], 400)})
    table["y"] = table["x"] * np.where(table["zone"] == "a", 3, -1) + random.normal(0, 0.5, 400)
    assert (
        linreg.check(table.assign(x=table["x"].mask(table["x"] > 8.3)), auto=True).held_out.miss
        < 0.7
    )


def test_a_mistyped_target_is_the_only_row_named(table):
    assert not linreg.check(table, "cost", auto=True).findings
    typo = table.assign(cost=table["cost"].mask(table.index == 7, 100 * table["cost"]))
    found = linreg.check(typo, "cost", auto=True).findings
    assert [f.fix for f in found if f.kind == "row"] == ["Leave out row 7"]


def test_rows_in_groups_are_held_out_together():
    def shops(seed):
        random = np.random.default_rng(seed)
        shop = np.arange(1_200) // 30
        size, x = random.uniform(size=40)[shop], random.uniform(-2, 2, 1_200)
        y = 3 * x**2 + random.normal(size=40)[shop] + random.normal(0, 0.3, 1_200)
        return pd.DataFrame({"shop": shop, "size": size, "x": x, "y": y})

    model = linreg.fit(shops(0), auto=True, group="shop")
    claimed = linreg.check(shops(0), **vars(model.spec)).held_out.miss
    assert claimed == pytest.approx(miss(model, pd.concat(map(shops, range(1, 9)))), rel=0.3)


@pytest.mark.parametrize("disguise", [np.log, lambda cost: 1.2 * cost])
def test_the_target_in_disguise_is_pointed_out(table, disguise):
    check = linreg.check(table.assign(billed=disguise(table["cost"])), "cost", auto=True)
    assert [(f.kind, f.fix) for f in check.findings] == [("disguise", "Drop “billed”")]


@pytest.mark.parametrize(
    "options", [{"weights": "weight"}, {"loss": "huber"}, {"intercept": False}]
)
def test_what_the_search_cannot_do_is_refused(table, options):
    with pytest.raises(linreg.InputError, match="The search"):
        linreg.fit(table, "cost", auto=True, **options)


@pytest.mark.parametrize("seed", range(30))
def test_odd_small_tables_get_a_prediction_for_every_row(seed):
    random = np.random.default_rng(seed)
    rows = int(random.choice([3, 6, 12, 40, 200]))
    x = random.normal(size=rows)
    table = pd.DataFrame(
        {
            "x": x * 10.0 ** random.integers(-12, 12) + random.choice([0, 1e6]),
            "flag": (random.random(rows) < 0.05).astype(float),
            "label": random.choice([*"abcdefg"], rows),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 900, rows), "D"),
        }
    ).mask(random.random((rows, 4)) < random.choice([0, 0.3, 0.9], 4) * (seed % 2))
    y = [np.exp(3 * x), np.abs(x), (x > 0) * 1.0, -(x**2)][seed % 4] + (seed % 3) * random.random(
        rows
    )
    table["y"] = y * 10.0 ** random.integers(-9, 9)
    model = linreg.fit(table, "y", ["x", "flag", "label", "day"], auto=True)
    assert model.rows_used == rows
    assert np.isfinite(model.predict(table)["prediction"]).all()
    assert linreg.check(table, **vars(model.spec)).to_dict()["verdict"]


def test_a_saved_searched_model_predicts_as_it_did():
    model = linreg.load(Path(__file__).parents[1] / "saved" / "version-2-searched.json")
    cases = {
        "x": [2.5, None, 90],
        "zone": ["a", "b", "new"],
        "day": ["2021-01-02", "2021-03-03", "2024-01-01"],
    }
    saved = [
        [253.795121, 167.814239, 352.130145],
        [348.435055, 229.484516, 485.141102],
        [3396.053179, 1771.00322, 5821.092589],
    ]
    np.testing.assert_allclose(model.predict(cases), saved, rtol=1e-7)


def fresh(seed, rows=1_000):
    random = np.random.default_rng(seed)
    return random, random.uniform(0, 10, rows), random.normal(size=rows)


def test_one_mistyped_date_is_left_out_and_a_blank_one_is_an_average_day():
    day, (_, _, noise) = pd.Series(pd.date_range("2020-01-01", periods=1_000)), fresh(0)
    table = pd.DataFrame(
        {"day": day, "y": 0.01 * day.index + 20 * (day.dt.day_of_week > 4) + noise}
    )
    model = linreg.fit(
        table.assign(day=day.mask(day.index == 5, pd.Timestamp("2201-01-06"))), auto=True
    )
    assert "The search leaves out row 5, for a date far from all the rest." in model.notes
    assert miss(model, table) < 1.1
    assert model.predict({"day": None})["prediction"][0] == pytest.approx(
        table["y"].mean(), abs=0.5
    )


def test_a_number_that_counts_time_is_a_trend():
    _, z, noise = fresh(0)
    table = pd.DataFrame(
        {"week": np.arange(1_000), "z": z, "y": np.arange(1_000) / 10 + 8 * np.sin(z) + noise}
    )
    assert miss(linreg.fit(table[:800], auto=True), table[800:]) < 1.3


@pytest.mark.parametrize("seed", range(3))
def test_a_long_tail_that_is_real_is_followed(seed):
    random, z, noise = fresh(seed, 2_000)
    x = np.exp(random.normal(size=2_000))
    table = pd.DataFrame({"x": x, "z": z, "y": 20 + 10 * x + 5 * np.sin(z) + noise})
    unseen = table[1_000:][x[1_000:] < x[:1_000].max()]
    assert miss(linreg.fit(table[:1_000], auto=True), unseen) < 1.2


def test_without_skill_it_predicts_near_the_average():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 61))).add_prefix("x")
    assert miss(linreg.fit(table[:30], auto=True), table[30:]) < 1.3


def test_a_prediction_lies_in_its_range_and_a_line_stops_at_zero():
    random, z, noise = fresh(0)
    x = random.normal(size=1_000)
    table = pd.DataFrame({"x": x, "z": z, "y": (x > 1.3) * (100 + 10 * z + 10 * noise)})
    found = linreg.fit(table, auto=True).predict(table)
    assert found["prediction"].between(found["lower"], found["upper"]).all()
    line = linreg.fit(pd.DataFrame({"z": z, "y": 5 + 2 * z + noise}), auto=True)
    assert line.predict({"z": -50})["prediction"][0] == 0


def test_a_mistyped_input_does_not_move_what_a_gap_is_read_as():
    _, z, noise = fresh(0)
    table = pd.DataFrame({"z": np.append(z[:-1], 1e6), "y": 3 * z + noise})
    model = linreg.fit(table, auto=True)
    assert model.predict({"z": None})["prediction"][0] == pytest.approx(15, abs=1)


def test_a_row_is_told_of_both_its_gap_and_its_held_input(model):
    with pytest.warns(UserWarning, match="“age” is blank.* filled in; “weight” is held within"):
        model.predict({"age": None, "weight": 900, "smokes": "no"})
    assert not answer(model, typical_case(model) | {"weight": 20.0}).doubts


def test_many_labels_each_keep_their_effect():
    random, z, noise = fresh(0, 4_000)
    codes = random.integers(150, size=4_000)
    y = 2 * random.normal(size=150)[codes] + 3 * np.sin(z) + noise
    table = pd.DataFrame({"town": [f"t{code}" for code in codes], "z": z, "y": y})
    assert miss(linreg.fit(table[:3_000], auto=True), table[3_000:]) < 1.1


def test_growth_with_a_season_is_forecast():
    day, i = pd.date_range("2020-01-01", periods=1_400), np.arange(1_400)
    y = np.exp(
        3
        + i / 500
        + 0.3 * (day.day_of_week > 4)
        + 0.2 * np.sin(i / 58.1)
        + 0.05 * fresh(0, 1_400)[2]
    )
    table = pd.DataFrame({"day": day, "y": y})
    searched, plain = (linreg.fit(table[:1_100], auto=auto) for auto in (True, False))
    assert miss(searched, table[1_100:]) < 0.5 * miss(plain, table[1_100:])
