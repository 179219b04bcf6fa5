"""The saved format, apart from the classes that the program works with.

A key is never renamed or given another meaning. A new one has a default that says what the files
without it meant, so they open as they are. docs/saved-models.md describes each key.
"""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from linreg.terms.pieces import Piece

FORMAT = "linreg-model"
VERSION = 2


class SavedStyle(Struct):
    decimal: Literal[".", ","]
    percent: bool
    currency: str
    date_order: Literal["dmy", "mdy", "ymd"] | None
    gap_codes: tuple[float, ...]
    unit: str
    magnitudes: bool = False
    first_year: Annotated[int, Meta(ge=1, le=9999)] | None = None


class SavedColumn(Struct):
    name: str
    kind: Literal["number", "date", "category"]
    style: SavedStyle


class SavedVariable(Struct, omit_defaults=True):
    name: str
    kind: Literal["number", "date", "category"]
    style: SavedStyle
    log: bool
    levels: tuple[str, ...]
    low: float
    high: float
    typical: float
    nonnegative: bool = False
    fill: float | None = None
    gaps: int = 0
    bulk: tuple[float, float] | None = None
    root: bool = False
    correction: float = 0.0
    limits: tuple[float, float] | None = None


class SavedFactor(Struct, omit_defaults=True):
    input: str
    power: Annotated[int, Meta(ge=1, le=15)]
    level: int | None
    piece: Piece | None = None


class SavedTerm(Struct, omit_defaults=True):
    name: str
    factors: Annotated[list[SavedFactor], Meta(min_length=1, max_length=2)]
    redundant: bool
    strength: Annotated[float, Meta(gt=0)] | None = None


class SavedFit(Struct, omit_defaults=True):
    method: str
    status: Literal["exact", "converged", "stopped", "diverged"]
    target: str
    intercept: float
    coefficients: dict[str, float | None]
    intercept_std_error: float | None
    std_errors: dict[str, float | None]
    cost: float
    r_squared: float
    rows_used: Annotated[int, Meta(ge=2)]
    rows_dropped: int
    notes: list[str]
    penalty: str | None = None
    strength: Annotated[float, Meta(gt=0)] | None = None
    weights: str | None = None
    loss: str = "squared"
    threshold: Annotated[float, Meta(gt=0)] | None = None


class SavedSolution(Struct):
    theta: list[float]
    factor: list[list[float]]
    residual_squares: Annotated[float, Meta(ge=0)]
    effective_parameters: Annotated[float, Meta(ge=0)] | None = None


class SavedPiecewise(Struct):
    knots: Annotated[tuple[float, ...], Meta(min_length=1)]
    heights: tuple[float, ...]

    def __post_init__(self) -> None:
        if len(self.knots) != len(self.heights) or list(self.knots) != sorted(self.knots):
            raise ValueError("Expected rising knots, and a height for each")


class SavedAverage(Struct):
    variance: Annotated[float, Meta(ge=0)]
    shift: SavedPiecewise
    shift_error: SavedPiecewise
    input_shift: SavedPiecewise
    input_shift_error: SavedPiecewise


class SavedShape(Struct):
    bias: SavedPiecewise
    offsets: Annotated[tuple[SavedPiecewise, ...], Meta(min_length=15, max_length=15)]
    scale: SavedPiecewise


class SavedErrors(Struct):
    spread: Annotated[float, Meta(ge=0)]
    degrees_of_freedom: Annotated[int, Meta(ge=1)]
    average: SavedAverage
    learnt: bool
    fault: str
    shape: SavedShape | None
    input: str | None
    highest_leverage: float | None
    bands: tuple[SavedPiecewise, ...]
    clock: str | None = None
    horizon: SavedPiecewise = msgspec.field(default_factory=lambda: SavedPiecewise((0.0,), (1.0,)))


class SavedBands(Struct):
    """Version 1's `error_shape`."""

    highest_leverage: float
    fault: str
    centres: tuple[float, ...]
    quantiles: tuple[tuple[float, ...], ...]


class SavedModel(Struct):
    format: str
    version: Annotated[int, Meta(ge=1)]
    fit: SavedFit
    spec: dict[str, Any]
    settings: dict[str, Any]
    """Both by the API's keywords, whose names are fixed. One that is missing has its default."""
    target: SavedVariable
    inputs: list[SavedVariable]
    terms: list[SavedTerm]
    origin: list[float]
    theta: list[float]
    solution: SavedSolution | None
    scenarios: dict[str, dict[str, str | float | None]]
    errors: SavedErrors | None = None
    reading: dict[str, Any] = msgspec.field(default_factory=dict)
    error_shape: SavedBands | None = None
    filtered_by: tuple[SavedColumn, ...] = ()
    """The columns that the spec's `only` names."""
    whole: tuple[str, ...] = ()
