"""Linear regression by gradient descent or the normal equation, on tables as people save them."""

from typing import Any

from linreg.api import check, fit, forecast, read_table
from linreg.base.errors import InputError
from linreg.checks import Check
from linreg.model.model import Model, load

__all__ = ["Check", "InputError", "Model", "check", "fit", "forecast", "load", "read_table"]


def __getattr__(name: str) -> Any:
    """`Regressor` loads scikit-learn, which is optional and slow to import."""
    if name != "Regressor":
        raise AttributeError(f"module 'linreg' has no attribute {name!r}")
    try:
        from linreg.estimator import Regressor
    except ModuleNotFoundError as error:
        error.add_note("linreg.Regressor needs: pip install 'linreg-dashboard[sklearn]'")
        raise
    return Regressor
