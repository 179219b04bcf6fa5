import numpy as np
import pytest

from linreg.figures.exploration import Scatter
from linreg.rows.exploration import explore


def lines(optimum, *choices):
    seen = explore(optimum.problem.source, "sales")
    traces = Scatter(seen, optimum, *choices).figure()["data"]
    return {trace["name"]: trace for trace in traces if trace["mode"] == "lines"}


@pytest.mark.parametrize("split", [False, True])
def test_each_group_has_its_own_line_even_by_a_column_that_is_no_input(shops, optimum_of, split):
    found = lines(optimum_of(shops, features=["age"]), "size", "zone", split)
    for zone, rows in shops.groupby("zone"):
        expected = np.polyval(np.polyfit(rows["size"], rows["sales"], 1), found[zone]["x"])
        np.testing.assert_allclose(found[zone]["y"], expected)
    assert len({line.get("xaxis") for line in found.values()}) == (3 if split else 1)


def test_a_model_of_one_input_is_drawn_as_it_was_fitted(shops, optimum_of):
    (line,) = lines(optimum_of(shops, features=["size"], degree=3), "size").values()
    expected = np.polyval(np.polyfit(shops["size"], shops["sales"], 3), line["x"])
    np.testing.assert_allclose(line["y"], expected)


def test_a_categorys_bars_are_its_means_in_rising_order(shops, optimum_of):
    (bars,) = lines(optimum_of(shops), "zone").values()
    np.testing.assert_allclose(bars["y"][::3], sorted(shops.groupby("zone")["sales"].mean()))
