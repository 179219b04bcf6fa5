"""The banded algebra against generalised least squares with dense matrices."""

import numpy as np
import pytest
from scipy.linalg import toeplitz

from linreg.forecasting import wandering

MIX = np.array([[0.4, 0.2, 0.25, 0.05, 0.1]])


def dense_covariance(rows, lag):
    steps = np.arange(rows)
    fading, walk = np.tril(toeplitz(wandering.PHI**steps)), np.tri(rows)
    parts = np.eye(rows), fading, walk, walk @ fading, np.tril(toeplitz(steps % lag) == 0)
    return sum((share * part) @ part.T for share, part in zip(MIX[0], parts, strict=True))


@pytest.mark.parametrize(("lag", "gaps"), [(1, []), (4, []), (4, [3, 17, 38])])
def test_one_candidate_is_textbook_kriging(monkeypatch, lag, gaps):
    monkeypatch.setattr(wandering, "_mixes", lambda *_: MIX)
    random, rows, ahead = np.random.default_rng(0), 40, 5
    X = np.column_stack([np.ones(rows + ahead), np.arange(rows + ahead)])
    y, priors = random.normal(size=rows).cumsum() - 3, np.array([[1e4, 0.5]])
    y[gaps] = np.nan
    seen, centre = np.flatnonzero(~np.isnan(y)), np.nanmean(y)

    V = dense_covariance(rows + ahead, lag) + X * priors @ X.T
    weights = np.linalg.solve(
        V[np.ix_(seen, seen)], np.column_stack([y[seen] - centre, V[seen, rows:]])
    )
    variance = (y[seen] - centre) @ weights[:, 0] / (len(seen) - 3)
    covariance = variance * (V[rows:, rows:] - V[rows:, seen] @ weights[:, 1:])

    found = wandering.Regression(X, y, priors, lag).predict(rows, ahead, ahead)
    (form,) = found.forms
    assert found.path() == pytest.approx(centre + V[rows:, seen] @ weights[:, 0], rel=1e-4)
    # Only the first shocks are exact; later ones are taken to act like the last of those.
    assert found.scale**2 * form.variance == pytest.approx(np.diag(covariance), rel=1e-3)
    assert found.scale**2 * form.variance_of_average == pytest.approx(covariance.mean(), rel=1e-3)


def test_a_forecast_from_an_earlier_period_sees_nothing_later():
    y, X = np.random.default_rng(1).normal(50, 2, 60), np.ones((60, 1))
    later = np.concatenate([y[:40], y[40:] + 30])
    first, second = (wandering.Regression(X, each, np.array([[1e8]]), 4) for each in (y, later))
    assert first.predict(40, 8, 8).path() == pytest.approx(
        second.predict(40, 8, 8).path(), rel=1e-6
    )
