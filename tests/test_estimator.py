import inspect
import subprocess
import sys

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import check_estimator

import linreg
from linreg.descent.settings import Settings
from linreg.terms.spec import Spec


@pytest.mark.parametrize("settings", [{}, {"penalty": "ridge"}, {"loss": "huber"}])
def test_it_passes_scikit_learns_checks(settings):
    check_estimator(linreg.Regressor(**settings), on_skip=None)


def test_it_takes_every_setting_that_does_not_name_rows_or_the_target():
    declared = {*Spec.declared(), *Settings.declared(), "check"} - {"target", "exclude"}
    assert set(inspect.signature(linreg.Regressor).parameters) == declared


def test_a_search_finds_the_degree_of_a_curve_in_an_array():
    x = np.random.default_rng(0).uniform(-2, 2, (50, 1))
    search = GridSearchCV(linreg.Regressor(), {"degree": [1, 2]}).fit(x, 1 + 3 * x[:, 0] ** 2)
    np.testing.assert_allclose(search.best_estimator_.coef_, [0, 3], atol=1e-9)
    np.testing.assert_allclose(search.predict([[3.0]]), [28])


@pytest.mark.parametrize("setting", ["fill_gaps", "auto"])
def test_an_array_may_have_gaps_where_they_are_filled(shops, setting):
    X = shops[["size", "age"]].assign(age=shops["age"].mask(shops["age"] > 50))
    expected = linreg.fit(X.assign(y=shops["sales"]), "y", **{setting: True}).score(X)
    fitted = linreg.Regressor(**{setting: True}).fit(X.to_numpy(), shops["sales"])
    np.testing.assert_allclose(fitted.predict(X.to_numpy()), expected["prediction"])


def test_a_frame_may_hold_categories(shops):
    target = linreg.fit(shops).target
    X, y = shops.drop(columns=target), shops[target]
    expected = linreg.fit(shops, target, list(X)).score(shops)["prediction"]
    np.testing.assert_allclose(linreg.Regressor().fit(X, y).predict(X), expected)


def test_a_small_exact_fit_loads_neither_scikit_learn_nor_numba():
    script = "import sys, linreg, pandas; linreg.fit(pandas.DataFrame({'x': [1, 2, 4], 'y': [1, 3, 4]})); print({'sklearn', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
