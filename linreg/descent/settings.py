"""How to train, as a frozen value, so that a run can be repeated, compared and saved."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta

from linreg.base.declared import Declared, FromOne, NotNegative, Positive, setting
from linreg.base.errors import InputError

Method = Literal["normal", "batch", "sgd", "minibatch"]
Optimizer = Literal["plain", "momentum", "adam"]
Status = Literal["exact", "converged", "stopped", "diverged"]

METHODS: dict[Method, str] = {
    "batch": "Batch descent",
    "sgd": "Stochastic descent",
    "minibatch": "Mini-batch descent",
    "normal": "Normal equation",
}
OPTIMIZERS: dict[Optimizer, str] = {"plain": "Plain", "momentum": "Momentum", "adam": "Adam"}
USUAL_BETA = 0.9
LIMIT_ROUNDING = 1e-9
"""A rate this near the stable limit is the limit itself."""


def _start(given: Any) -> Any:
    """A point may be typed as numbers with commas between them."""
    if isinstance(given, str) and given in ("zeros", "random"):
        return given
    try:
        numbers = given.replace("−", "-").split(",") if isinstance(given, str) else given
        point = np.array(numbers, float, ndmin=1)
    except TypeError, ValueError:
        point = np.array([np.nan])
    if not np.isfinite(point).all():
        raise InputError(
            f"The start must be zeros, random or numbers such as 1, 0.5, not {given!r}."
        )
    return point.tolist()


@dataclass(frozen=True)
class Settings(Declared):
    """The training. None means automatic."""

    method: Method = setting(
        "normal", "Method", "How the coefficients are found; by default normal."
    )
    learning_rate: Positive | None = setting(
        None, "Learning rate α", "The size of each step, used as given; by default automatic."
    )
    decay: NotNegative = setting(
        0.0, "Decay", "The rate in epoch e is α / (1 + decay × e). At 0 it is constant."
    )
    epochs: Annotated[int, Meta(ge=1, le=10**9)] | None = setting(
        None, "Epochs", "Passes over the rows; by default until converged."
    )
    batch_size: FromOne = setting(32, "Batch size", "Rows in a mini-batch; by default 32.")
    scale: bool = setting(True, "Scale the inputs", "Descend on the raw columns.")
    seed: Annotated[int, Meta(ge=0, le=2**32 - 1)] = setting(
        0, "Seed", "For shuffling, random starts and folds; by default 0."
    )
    start: Literal["zeros", "random"] | tuple[float, ...] = setting(
        "zeros", "Start", "zeros, random, or the intercept and coefficients: 1,0.5.", parse=_start
    )
    optimizer: Optimizer = setting(
        "plain", "Update rule", "How a gradient becomes a step; by default plain."
    )
    momentum: Annotated[float, Meta(ge=0, lt=1)] | None = setting(
        None,
        "Momentum β",
        "β of momentum, or β1 of Adam; by default 0.9, or automatic with the rate.",
        metavar="B",
    )

    @property
    def unused(self) -> list[str]:
        """What was set although the normal equation has no use for it."""
        given = {
            "learning rate": self.learning_rate,
            "epochs": self.epochs,
            "decay": self.decay,
            "update rule": self.optimizer != "plain",
            "momentum": self.momentum,
        }
        return [name for name, value in given.items() if value and self.method == "normal"]

    @property
    def stochastic(self) -> bool:
        return self.method in ("sgd", "minibatch")
