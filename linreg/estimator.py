"""`linreg.fit` as a scikit-learn estimator. Needs the `sklearn` extra."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from linreg import api
from linreg.base import words
from linreg.base.errors import InputError
from linreg.base.values import Array
from linreg.terms.searched import Searched


class Regressor(RegressorMixin, BaseEstimator):
    """The parameters are the keywords of `linreg.fit`, and None means the default.

    X is an array, whose columns are named x0, x1 and so on, or a DataFrame, which may hold
    categories and dates. Every column is an input but those named as `weights` or `group`, and the
    target is called y. After `fit`, `model_` is the `linreg.Model`.
    """

    def __init__(
        self,
        *,
        features: Sequence[str] | None = None,
        intercept: bool | None = None,
        degree: int | None = None,
        degrees: Mapping[str, int] | None = None,
        log: Sequence[str] | None = None,
        interactions: Sequence[tuple[str, str]] | None = None,
        splines: Sequence[str] | None = None,
        calendar: Sequence[str] | None = None,
        fill_gaps: bool | None = None,
        baselines: Mapping[str, str] | None = None,
        nonnegative: bool | None = None,
        group: str | None = None,
        only: Mapping[str, Any] | None = None,
        penalty: str | None = None,
        strength: float | None = None,
        weights: str | None = None,
        loss: str | None = None,
        auto: bool | None = None,
        searched: Searched | None = None,
        method: str | None = None,
        optimizer: str | None = None,
        momentum: float | None = None,
        learning_rate: float | None = None,
        decay: float | None = None,
        epochs: int | None = None,
        batch_size: int | None = None,
        scale: bool | None = None,
        start: str | Sequence[float] | None = None,
        seed: int | None = None,
        check: bool | None = False,
    ) -> None:
        # scikit-learn finds the parameters in this signature, and wants each kept as given.
        self.__dict__.update({name: value for name, value in locals().items() if name != "self"})

    def fit(self, X: Any, y: Any) -> Self:
        table = self._table(X, reset=True)
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=float, input_name="y")
        check_consistent_length(table, y)
        settings, target = self.get_params(), words.unused("y", list(table))
        if settings["features"] is None:
            settings["features"] = [n for n in table if n not in (self.weights, self.group)]
        model = api.fit(table.assign(**{target: y}), target, **settings)
        if model.status == "diverged":
            raise InputError("The run diverged. Lower the learning rate, or leave it automatic.")
        self.model_, self.intercept_ = model, model.intercept
        self.coef_ = model.coefficients.fillna(0).to_numpy()
        return self

    def predict(self, X: Any) -> Array:
        check_is_fitted(self)
        scored = self.model_.score(self._table(X, reset=False))
        if failed := scored["problem"][scored["prediction"].isna()].tolist():
            raise InputError(f"No prediction for {words.count(len(failed), 'row')}: {failed[0]}.")
        return scored["prediction"].to_numpy(copy=True)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = bool(self.fill_gaps or self.auto or self.searched)
        return tags

    def _table(self, X: Any, reset: bool) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame):
            validate_data(self, X, reset=reset, skip_check_array=True)
            table = X.reset_index(drop=True)
        else:
            cells = validate_data(
                self,
                X,
                reset=reset,
                dtype=np.float64,
                ensure_min_samples=2 if reset else 1,
                ensure_all_finite="allow-nan" if get_tags(self).input_tags.allow_nan else True,
            )
            table = pd.DataFrame(cells)
        numbered = [f"x{j}" for j in range(table.shape[1])]
        return table.set_axis(getattr(self, "feature_names_in_", numbered), axis=1)
