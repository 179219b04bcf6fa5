"""Settings that are declared once, with their type, bounds and help.

Validation, the API's keywords, the command's options, the widgets and the saved form all follow
from the declaration.
"""

import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Annotated, Any, Self

import msgspec
import numpy as np
from msgspec import Meta, inspect

from linreg.base import words
from linreg.base.errors import InputError

LARGEST = sys.float_info.max
Finite = Annotated[float, Meta(ge=-LARGEST, le=LARGEST)]
Positive = Annotated[float, Meta(gt=0, le=LARGEST)]
NotNegative = Annotated[float, Meta(ge=0, le=LARGEST)]
FromZero = Annotated[int, Meta(ge=0)]
FromOne = Annotated[int, Meta(ge=1)]


@dataclass(frozen=True)
class Setting:
    name: str
    annotation: Any
    default: Any
    label: str
    help: str
    """For a switch that is on by default, what turning it off does."""
    flag: str | None
    """The command's option, if that is not the name with dashes."""
    metavar: str | None
    parse: Callable[[Any], Any] | None
    """Turns what people type into a value of the declared type."""

    @property
    def kind(self) -> inspect.Type:
        """The type, without the None that stands for automatic."""
        return _kind(self.annotation)

    def checked(self, given: Any) -> Any:
        try:
            value = given if given is None else (self.parse or self._loosened)(given)
            return msgspec.convert(
                value, self.annotation, strict=isinstance(self.kind, inspect.BoolType)
            )
        except msgspec.ValidationError:
            expected = _expected(self.kind)
            raise InputError(
                f"{self.label} must be {expected}, not {words.clipped(repr(given), 200)}."
            ) from None

    def _loosened(self, value: Any, kind: inspect.Type | None = None) -> Any:
        """NumPy's scalars, one item for a list of them, and a number that names a column."""
        value = value.item() if isinstance(value, np.generic) else value
        several = isinstance(value, Iterable) and not isinstance(value, str)
        match kind or self.kind:
            case inspect.BoolType() if not several and value in (0, 1):
                return bool(value)
            case inspect.StrType() if not several:
                return str(value)
            case inspect.VarTupleType(item_type=item):
                return [self._loosened(each, item) for each in (value if several else [value])]
            case inspect.DictType(value_type=item) if isinstance(value, Mapping):
                return {str(key): self._loosened(each, item) for key, each in value.items()}
        return value


def setting(
    default: Any,
    label: str,
    help: str,
    *,
    flag: str | None = None,
    metavar: str | None = None,
    parse: Callable[[Any], Any] | None = None,
) -> Any:
    about = {"label": label, "help": help, "flag": flag, "metavar": metavar, "parse": parse}
    if default == {}:
        return field(default_factory=dict, metadata=about)
    return field(default=default, metadata=about)


@dataclass(frozen=True)
class Declared:
    """A frozen value whose fields are each made by `setting`, and checked as it is made."""

    def __post_init__(self) -> None:
        for name, each in self.declared().items():
            object.__setattr__(self, name, each.checked(getattr(self, name)))

    @classmethod
    @cache
    def declared(cls) -> dict[str, Setting]:
        return {f.name: Setting(f.name, f.type, f.default, **f.metadata) for f in fields(cls)}

    @classmethod
    def picked(cls, keywords: Mapping[str, Any]) -> Self:
        """From those of the keywords that are its own. None means the default."""
        return cls(**{n: keywords[n] for n in cls.declared() if keywords.get(n) is not None})

    def changes(self) -> dict[str, Any]:
        """The settings that are not at their default."""
        default = vars(type(self)())
        return {name: value for name, value in vars(self).items() if value != default[name]}


@cache
def _kind(annotation: Any) -> inspect.Type:
    kind = inspect.type_info(annotation)
    return kind.types[0] if isinstance(kind, inspect.UnionType) else kind


def _expected(kind: inspect.Type) -> str:
    match kind:
        case inspect.IntType(ge=low, le=high):
            return f"a whole number from {low}" + (f" to {high:,}" if high else " up")
        case inspect.FloatType(gt=0, lt=1):
            return "between 0 and 1, such as 0.95"
        case inspect.FloatType(gt=0):
            return "a number above 0"
        case inspect.FloatType(ge=low):
            return "a number from 0 up" if low == 0 else "a number"
        case inspect.BoolType():
            return "True or False"
        case inspect.LiteralType(values=values):
            return words.listing(values, len(values), word="or")
        case inspect.VarTupleType(item_type=item, max_length=most):
            return "a pair of names" if most == 2 else f"a list, each {_expected(item)}"
        case inspect.DictType(value_type=item):
            return f"a mapping from a column's name to {_expected(item)}"
        case inspect.UnionType():
            return "a list of levels or a tuple (low, high)"
        case inspect.StructType():
            return "as linreg made it"
    return "a name"
