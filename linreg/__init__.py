"""Linear regression by gradient descent or the normal equation, on tables as people save them."""

from linreg.api import check, fit, read_table
from linreg.base.errors import InputError
from linreg.checks import Check
from linreg.model.model import Model, load

__all__ = ["Check", "InputError", "Model", "check", "fit", "load", "read_table"]
