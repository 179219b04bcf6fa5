import numpy as np
import pandas as pd
import pytest

from linreg.reading import read, scan
from linreg.rows.association import share_of_levels, trend
from linreg.rows.exploration import explore
from linreg.terms.filter import Range


def test_every_kind_of_column_is_measured_by_the_variance_it_explains():
    random, rows = np.random.default_rng(0), 5_000
    line, curve, idle, noise = random.normal(size=(4, rows))
    shop, day = random.integers(0, 500, rows), random.integers(0, 700, rows)
    parts = {
        "line": line,
        "curve": curve**2,
        "shop": random.normal(size=500)[shop],
        "day": day % 7 == 0,
    }
    y = noise + sum((part - part.mean()) / part.std() for part in parts.values())
    table = pd.DataFrame(
        {
            "line": line * 1e-9 + 1,
            "curve": curve,
            "shop": [f"s{n}" for n in shop],
            "day": pd.Timestamp("2020-01-06") + pd.to_timedelta(day, "D"),
            "idle": np.where(idle > 1, np.nan, idle),
            "flag": idle > 0,
            "labels": [f"l{n}" for n in random.integers(0, 2_000, rows)],
            "y": y,
        }
    ).sort_values("y")
    seen = explore(read(table), "y")
    expected = dict.fromkeys(parts, 0.2) | dict.fromkeys(["idle", "flag", "labels"], 0)
    assert seen.shares == pytest.approx(expected, abs=0.03)
    assert seen.cycle_of("day").period == "weekday"


def test_a_categorys_share_is_its_adjusted_r_squared():
    # Within groups the squares sum to 4, on 2 degrees of freedom. The variance is 20 / 3.
    assert share_of_levels(np.array([0, 0, 1, 1]), np.array([1.0, 3, 5, 7])) == pytest.approx(0.7)


def test_a_trend_is_the_least_squares_line_unless_the_rows_bend():
    x, noise = np.random.default_rng(0).normal(size=(2, 500))
    ends, heights = trend(x, 2 * x + noise)
    np.testing.assert_allclose(heights, np.polyval(np.polyfit(x, 2 * x + noise, 1), ends))
    assert len(ends) == 2
    bent = np.interp([-2, 0, 2], *trend(x, 3 * abs(x) + noise))
    np.testing.assert_allclose(bent, [6, 0, 6], atol=0.4)


def test_a_table_on_disk_is_sampled_from_end_to_end(shops, tmp_path):
    shops.sort_values("zone").to_csv(path := tmp_path / "shops.csv", index=False)
    seen = explore(scan(path, part_bytes=700), "sales")
    assert seen.sampled
    assert set(seen.frame["zone"]) == {"east", "north", "south"}
    assert next(iter(seen.shares)) == "size"


def test_rare_levels_are_pooled_and_gaps_have_their_own(write):
    table = read(write("k,y / a,1 / a,2 / b,3 / b,4 / c,5 / d,6 / ,7"))
    seen = explore(table, "y")
    variable, codes = seen.grouped("k", 4)
    by_row = dict(zip(seen.frame["y"], variable.decode(codes), strict=True))
    assert [by_row[y] for y in (1, 3, 5, 6, 7)] == ["a", "b", "(2 others)", "(2 others)", "(blank)"]


def test_rows_that_are_pointed_at_give_round_ends_or_their_levels(write):
    table = read(write("x,k,y / 1.2,a,1 / 3.14159,b,2 / 4.66661,b,3 / 4.6669,c,4 / 9.5,a,5"))
    around = explore(table, "y").filters_around
    assert around([3, 4], "x", "k") == [{"x": Range(3.14, 4.6667)}, {"k": ["b"]}]
    assert around([5, 6], "x", "k") == [{"x": Range(4.6669, None)}]
    assert around([4, 5], "k", None) == [{"k": ["b", "c"]}]
    assert around([2, 3, 4, 5, 6], "x", None) == []
