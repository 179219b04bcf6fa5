"""Tables are made from known effects, which the drivers and their sentences must give back."""

import numpy as np
import pandas as pd
import pytest

import linreg
from linreg.checks.highlights import the_rest
from linreg.figures.drivers import drivers_chart

ROWS = 600
FLIP = {"yes": "no", "no": "yes"}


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


@pytest.mark.parametrize("options", [{}, {"auto": True}])
def test_near_copies_share_a_bar_and_leave_out_an_idle_relative(table, options):
    table = table.assign(copy=table.a + table.noise / 5, cousin=table.a + table.b / 2)
    check = checked(table, 5 * table.a, ["a", "copy", "cousin"], spread=30, **options)
    (driver,) = check.drivers
    assert ({*driver.names}, driver.direction) == ({"a", "copy"}, 1)
    assert driver.size == pytest.approx(400, rel=0.06)
    assert the_rest(check.optimum.design, check.drivers) == "No clear effect: cousin."


def test_categories_that_nearly_copy_each_other_share_a_bar(table):
    table = table.assign(card=table.member.where(table.index > 2, table.member.map(FLIP)))
    check = checked(table, 20 * (table.member == "yes"), ["member", "card"], spread=30)
    (driver,) = check.drivers
    assert {*driver.names} == {"member", "card"}
    assert driver.size == pytest.approx(20, abs=6)


def test_near_copies_without_an_effect_are_no_drivers(table):
    table = table.assign(copy=table.a + table.noise / 5)
    check = checked(table, 5 * table.b, ["a", "copy", "b"], spread=30)
    assert [d.name for d in check.drivers] == ["b"]


def test_slopes_that_cancel_elsewhere_are_told_apart(table):
    y = table.zone.map({"east": 5, "north": -4, "south": 4}) * (table.a - 50)
    check = checked(table, y, ["a", "zone"], interactions=[("a", "zone")])
    assert (check.drivers[0].name, check.drivers[0].direction) == ("a", 0)
    assert check.drivers[0].size == pytest.approx(80 * 13 / 3, rel=0.05)
    assert check.highlights[0] == (
        "Where zone is east, each extra a goes with about 5 more y. "
        "Elsewhere, from about 4 less (north) to 4 more (south)."
    )


def test_slopes_cancel_neither_along_a_number_nor_among_many_levels(table):
    table = table.assign(shop=[f"s{at % 30}" for at in range(ROWS)])
    for partner, slope in ("b", table.b - 25), ("shop", table.index % 2 * 2 - 1):
        check = checked(
            table, slope * (table.a - 50), ["a", partner], interactions=[("a", partner)]
        )
        assert [d.direction for d in check.drivers if d.name == "a"] == [0]
        assert "hardly" not in " ".join(check.highlights)


@pytest.mark.parametrize(("sign", "word"), [(-1, "most"), (1, "least")])
@pytest.mark.parametrize("turn", [25, 72])
def test_a_turn_off_centre_is_still_told(table, sign, word, turn):
    check = checked(table, sign * (table.a - turn) ** 2, ["a"], degree=2)
    start, rest = check.highlights[0].split(" with a near ")
    assert (start, check.drivers[0].direction) == (f"Expect the {word} y", 0)
    assert float(rest.split(":")[0]) == pytest.approx(turn, abs=1)


def test_a_plateau_is_no_peak(table):
    check = checked(table, np.minimum(table.a, 50), ["a"], spread=15, auto=True)
    assert check.drivers[0].direction == 1


@pytest.mark.parametrize("order", [["total", "a", "b"], ["a", "total", "b"], ["a", "b", "total"]])
def test_parts_have_their_own_effects_wherever_the_total_stands(table, order):
    check = checked(table.assign(total=table.a + table.b), table.a + 4 * table.b, order)
    assert [d.names for d in check.drivers] == [("b", "total"), ("a", "total")]
    assert check.highlights == [
        "Each extra b goes with about 4 more y.",
        "Each extra a goes with about 1 more y.",
    ]
    assert [f.kind for f in check.findings] == ([] if order[-1] == "total" else ["sum"])


def test_a_total_that_displaces_a_part_can_be_dropped(table):
    table = table.assign(total=table.a + table.b)
    (finding,) = checked(table, table.a + 4 * table.b, ["total", "a", "b"]).findings
    assert finding.text.startswith("“total” is the sum of “b” and “a”")
    assert (finding.fix, finding.spec.features) == ("Drop “total”", ("a", "b"))
    assert finding.price == "The fix leaves the miss on unseen rows as it is."


def test_a_grand_total_follows_by_way_of_a_subtotal(table):
    table = table.assign(c=30 * table.noise, sub=table.a + table.b)
    table = table.assign(grand=table["sub"] + table.c)
    check = checked(table, table.a - 4 * table.b + 2 * table.c, ["grand", "sub", "a", "b", "c"])
    assert check.highlights == [
        "Each extra b goes with about 4 less y.",
        "Each extra c goes with about 2 more y.",
        "Each extra a goes with about 1 more y.",
    ]


def test_a_change_in_a_percentage_is_in_points_unless_it_is_relative(table):
    rates = {"cut": table.a / 500, "rate": 0.2 + table.a / 1000 + table.noise / 1e3}
    table = pd.DataFrame({name: x.map("{:.4%}".format) for name, x in rates.items()})
    check = linreg.check(table, "rate")
    start, size = check.highlights[0].removesuffix(" points more rate.").split(" about ")
    assert start == "Each extra 1 point of cut goes with"
    assert float(size) == pytest.approx(0.5, abs=0.005)
    assert " points more “rate”" in check.effects[0]
    assert " points<" in drivers_chart(check.optimum.design.target, check.drivers)
    assert linreg.check(table, "rate", log=["rate"]).highlights[0].endswith("about 2% more rate.")
