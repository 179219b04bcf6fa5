"""What to fit and how to train it: frozen values, so a run can be repeated, compared and saved."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from typing import Any, Literal

from linreg.errors import InputError

Method = Literal["normal", "batch", "sgd", "minibatch"]
Status = Literal["exact", "converged", "stopped", "diverged"]

METHODS: dict[Method, str] = {
    "batch": "Batch descent",
    "sgd": "Stochastic descent",
    "minibatch": "Mini-batch descent",
    "normal": "Normal equation",
}
MAX_DEGREE = 15


@dataclass(frozen=True)
class Spec:
    """The model: which columns, in which form, on which rows. None means the default choice."""

    target: str | None = None
    features: tuple[str, ...] | None = None
    intercept: bool = True
    degree: int = 1
    degrees: Mapping[str, int] = field(default_factory=dict)
    """Degrees of single inputs, in place of `degree`."""
    log: tuple[str, ...] = ()
    """Inputs, or the target, to take the natural logarithm of."""
    interactions: tuple[tuple[str, str], ...] = ()
    baselines: Mapping[str, str] = field(default_factory=dict)
    exclude: tuple[int, ...] = ()
    """Numbers of rows to leave out."""

    def __post_init__(self) -> None:
        if not isinstance(self.target, Hashable):
            raise InputError("The target is the name of one of the table's columns, such as 'y'.")
        for name in ("degrees", "baselines"):
            if not isinstance(getattr(self, name), Mapping):
                raise InputError(f"`{name}` maps each column's name to its own value.")
        _make_flag(self, "intercept")
        for name in ("features", "log", "exclude"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, _several(getattr(self, name)))
        object.__setattr__(self, "interactions", tuple(map(_several, _several(self.interactions))))
        for degree in (self.degree, *self.degrees.values()):
            _check_whole("The degree", degree, 1, MAX_DEGREE)
        for row in self.exclude:
            _check_whole("A row to leave out", row, 0)
        if any(len(pair) != 2 for pair in self.interactions):
            raise InputError("An interaction is a pair of inputs, such as ('size', 'age').")

    def with_features(self, features: Sequence[str]) -> "Spec":
        """The same model on other inputs, less whatever referred to an input that is gone."""
        present = {*features, self.target}
        return replace(
            self,
            features=tuple(features),
            degrees={name: d for name, d in self.degrees.items() if name in features},
            log=tuple(name for name in self.log if name in present),
            interactions=tuple(pair for pair in self.interactions if set(pair) <= set(features)),
            baselines={name: level for name, level in self.baselines.items() if name in features},
        )

    def forms(self) -> list[str]:
        """How the model departs from a straight line in each input, in words."""
        return [
            *[f"degree {self.degree}"] * (self.degree > 1),
            *(f"degree {degree} in “{name}”" for name, degree in self.degrees.items()),
            *(f"the logarithm of “{name}”" for name in self.log),
            *(f"“{a}” × “{b}”" for a, b in self.interactions),
            *["no intercept"] * (not self.intercept),
        ]

    def without(self, feature: str) -> "Spec":
        return self.with_features([name for name in self.features or () if name != feature])


@dataclass(frozen=True)
class Settings:
    """The training. None means automatic."""

    method: Method = "normal"
    learning_rate: float | None = None
    decay: float = 0.0
    """The rate in epoch e, counted from 0, is learning_rate / (1 + decay · e)."""
    epochs: int | None = None
    batch_size: int = 32
    scale: bool = True
    seed: int = 0
    start: Literal["zeros", "random"] | tuple[float, ...] = "zeros"
    """A chosen point is in the user's units: the intercept, if any, then each coefficient."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "start", _start(self.start))
        _make_flag(self, "scale")
        if self.method not in METHODS:
            raise InputError(f"Unknown method {self.method!r}. Choose from {', '.join(METHODS)}.")
        rate = self.learning_rate
        if rate is not None and not (_is_finite(rate) and rate > 0):
            raise InputError(f"The learning rate must be a number above 0, not {rate!r}.")
        if not (_is_finite(self.decay) and self.decay >= 0):
            raise InputError(f"The decay must be 0 or more, not {self.decay!r}.")
        if self.epochs is not None:
            _check_whole("The number of epochs", self.epochs, 1, 10**9)
        _check_whole("The batch size", self.batch_size, 1)
        _check_whole("The seed", self.seed, 0, 2**32 - 1)

    @property
    def unused(self) -> list[str]:
        """What was set although the normal equation has no use for it."""
        given = {"learning rate": self.learning_rate, "epochs": self.epochs, "decay": self.decay}
        return [name for name, value in given.items() if value and self.method == "normal"]

    @property
    def stochastic(self) -> bool:
        return self.method in ("sgd", "minibatch")


def _start(given: Any) -> Any:
    """A point may be typed as numbers with commas between them."""
    if isinstance(given, str) and given in ("zeros", "random"):
        return given
    try:
        point = tuple(map(float, given.split(",") if isinstance(given, str) else _several(given)))
    except (TypeError, ValueError):
        point = (math.nan,)
    if not all(map(math.isfinite, point)):
        raise InputError(
            f"The start must be zeros, random or numbers such as 1, 0.5, not {given!r}."
        )
    return point


def _several(given: Any) -> tuple[Any, ...]:
    """A list, an array or a single value as a tuple."""
    return tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)


def _make_flag(owner: object, name: str) -> None:
    if (given := getattr(owner, name)) not in (True, False):
        raise InputError(f"`{name}` is True or False, not {given!r}.")
    object.__setattr__(owner, name, bool(given))


def _is_finite(value: object) -> bool:
    return isinstance(value, Real) and math.isfinite(value)


def _check_whole(what: str, value: object, low: int, high: float = math.inf) -> None:
    if not (
        isinstance(value, Integral) and not isinstance(value, bool) and low <= int(value) <= high
    ):
        bounds = f"from {low} to {high:,}" if math.isfinite(high) else f"of {low} or more"
        raise InputError(f"{what} must be a whole number {bounds}, not {value!r}.")
