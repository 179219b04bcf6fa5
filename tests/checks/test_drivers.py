"""Tables are made from known effects, which the drivers and their sentences must give back."""

import numpy as np
import pandas as pd
import pytest

import linreg
from linreg.checks.highlights import the_rest
from linreg.figures.drivers import drivers_chart

ROWS = 600


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(3)
    return pd.DataFrame(
        {
            "a": random.permutation(np.linspace(0, 100, ROWS)),
            "b": random.permutation(np.linspace(0, 100, ROWS)),
            "noise": random.normal(size=ROWS),
            "member": random.permutation(["no"] * 450 + ["yes"] * 150),
            "zone": random.choice(["east", "north", "south"], ROWS),
        }
    )


def checked(table, y, features, spread=0.02, **options):
    y = y + np.random.default_rng(0).normal(0, spread, len(table))
    return linreg.check(table.assign(y=y), "y", features, **options)


@pytest.mark.parametrize("options", [{}, {"penalty": "ridge", "strength": 1e-6}, {"loss": "huber"}])
def test_drivers_are_ranked_in_the_targets_units_whatever_the_fit(table, options):
    y = 2 * table.a - 5 * table.b + 30 * (table.member == "yes") + 250 * (table.zone == "north")
    check = checked(table, y - 50 * (table.zone == "south"), list(table), **options)
    assert [(d.name, d.direction) for d in check.drivers] == [
        ("b", -1),
        ("zone", 0),
        ("a", 1),
        ("member", 1),
    ]
    # Between its 10th and 90th percentiles, each number moves by 80.
    assert [d.size for d in check.drivers] == pytest.approx([400, 300, 160, 30], rel=0.04)
    assert check.highlights == [
        "Each extra b goes with about 5 less y.",
        "Where zone is north rather than south, expect about 300 more y.",
        "Each extra a goes with about 2 more y.",
    ]
    assert the_rest(check.optimum.design, check.drivers) == "No clear effect: noise."


def test_an_interaction_is_told_where_it_applies_and_never_by_its_coefficient(table):
    y = (table.member == "yes") * (-200 + 14 * table.a)
    check = checked(table, y, ["a", "member"], interactions=[("a", "member")])
    assert check.drivers[0].size == pytest.approx(-200 + 14 * 50, rel=0.001)
    assert check.highlights == [
        "Where member is yes rather than no, expect about 500 more y.",
        "Where member is yes, each extra a goes with about 14 more y. Elsewhere it hardly matters.",
    ]


def test_an_effect_that_cancels_on_average_is_still_a_driver(table):
    y = np.where(table.member == "yes", 3, -1) * (table.a - 50)
    check = checked(table, y, ["a", "member"], interactions=[("a", "member")])
    assert (check.drivers[0].name, check.drivers[0].direction) == ("a", 0)
    assert check.highlights[0].endswith("about 3 more y. Elsewhere, about 1 less.")


def test_an_effect_within_a_group_is_told_over_the_values_that_the_group_has(table):
    member = table.member == "yes"
    table = table.assign(a=table.a.where(~member, 50 + table.a / 2))
    y = table.a**2 / 100 + 20 * member * (table.a - 75)
    check = checked(table, y, ["a", "member"], degree=2, interactions=[("a", "member")])
    (driver,) = (driver for driver in check.drivers if driver.name == "a")
    assert driver.stops.values[driver.split.there.start] == pytest.approx(55, abs=3)


def test_a_peak_has_no_direction(table):
    check = checked(table, -((table.a - 45) ** 2), ["a"], degree=2)
    assert check.drivers[0].direction == 0
    assert check.highlights[0].startswith("Expect the most y with a near 45:")


def test_logarithms_are_told_in_percent(table):
    table = table.assign(a=table.a + 10)
    check = checked(table, table.a**2, ["a"], log=["a", "y"])
    assert check.highlights == ["Each 10% more a goes with about 21% more y."]


def test_a_searched_model_tells_of_a_threshold_and_of_the_weekday(table):
    day = pd.date_range("2024-01-01", periods=ROWS)
    y = 100 * (table.a > 60) + 40 * (day.day_of_week == 5) - 10 * (day.day_of_week == 0)
    check = checked(table.assign(day=day), y, ["a", "day"], spread=3, auto=True)
    assert [d.name for d in check.drivers[:2]] == ["a", "weekday of day"]
    assert float(check.highlights[0].split("mostly near ")[1][:-1]) == pytest.approx(60, abs=3)
    assert check.drivers[1].ends == ("Mon", "Sat")
    assert check.drivers[1].size == pytest.approx(50, abs=5)


def test_a_total_that_is_set_aside_leads_its_parts(table):
    table = table.assign(total=table.a + table.b)
    check = checked(table, 3 * table.total, ["a", "b", "total"])
    assert check.optimum.design.terms[-1].redundant
    assert [(d.name, d.tied) for d in check.drivers] == [("total", ("a", "b"))]
    assert check.highlights == ["Each extra total goes with about 3 more y."]


def test_parts_that_differ_keep_their_own_effects_and_name_the_total(table):
    table = table.assign(total=table.a + table.b)
    check = checked(table, 3 * table.a - 2 * table.b, ["a", "b", "total"])
    assert [(d.name, d.tied) for d in check.drivers] == [("a", ("total",)), ("b", ("total",))]
    assert the_rest(check.optimum.design, check.drivers) == ""


def test_a_large_effect_in_few_rows_ranks_lower_and_says_so(table):
    table = table.assign(pool=np.arange(ROWS) < 6).rename(columns={"a": "<b>a"})
    check = checked(table, table["<b>a"] + 200 * table.pool, ["<b>a", "pool"])
    assert [d.name for d in check.drivers] == ["<b>a", "pool"]
    chart = drivers_chart(check.optimum.design.target, check.drivers)
    assert chart.count("in few rows") == 1
    assert "<b>" not in chart
