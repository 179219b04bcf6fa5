import numpy as np
import plotly.graph_objects as go
import pytest

from linreg.figures import theme
from linreg.figures.fit import default_along, fit_view
from linreg.figures.strength import strength_views
from parts.catalogue import DATA


def views_of(optimum):
    return strength_views(optimum, fit_view(optimum.problem, default_along(optimum.problem)))


@pytest.mark.parametrize(("penalty", "share"), [("ridge", 0), ("elastic", 0.5), ("lasso", 1)])
def test_the_contour_touches_the_penaltys_outline_at_the_optimum(optimum_of, penalty, share):
    shown = views_of(optimum_of(DATA / "reviews.csv", penalty=penalty))
    *_, contour, outline, _, dot = shown["views"]["contour"]["strokes"]

    def size(stroke):
        w = np.stack([stroke["x"][:95], stroke["y"][:95]])
        return np.sum((1 - share) * w**2 / 2 + share * np.abs(w), axis=0)

    np.testing.assert_allclose(size(outline) / size(dot), 1, rtol=1e-5)
    np.testing.assert_allclose(size(contour).min(axis=1), size(dot)[:, 0], rtol=1e-4)


@pytest.mark.parametrize("sample", ["cities", "restaurants", "co2"])
@pytest.mark.parametrize("intercept", [True, False])
def test_any_model_can_be_drawn_at_a_given_strength(optimum_of, sample, intercept):
    optimum = optimum_of(DATA / f"{sample}.csv", penalty="ridge", strength=0.2, intercept=intercept)
    shown = views_of(optimum)
    assert shown["strengths"][round(shown["position"])] == pytest.approx(0.2, rel=0.15)
    for view in shown["views"].values():
        go.Figure(view["figure"]["data"], view["figure"]["layout"])
        assert all(np.isfinite(stroke["y"]).all() for stroke in view["strokes"])
    assert "NaN" not in theme.to_json(shown["statuses"])
