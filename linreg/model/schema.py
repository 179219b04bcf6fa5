"""The saved format, apart from the classes that the program works with.

A key is never renamed or given another meaning. A new one has a default that says what the files
without it meant, so they open as they are. docs/saved-models.md describes each key.
"""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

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


class SavedVariable(Struct):
    name: str
    kind: Literal["number", "date", "category"]
    style: SavedStyle
    log: bool
    levels: tuple[str, ...]
    low: float
    high: float
    typical: float


class SavedFactor(Struct):
    input: str
    power: Annotated[int, Meta(ge=1, le=15)]
    level: int | None


class SavedTerm(Struct):
    name: str
    factors: Annotated[list[SavedFactor], Meta(min_length=1, max_length=2)]
    redundant: bool


class SavedFit(Struct):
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


class SavedSolution(Struct):
    theta: list[float]
    factor: list[list[float]]
    residual_squares: Annotated[float, Meta(ge=0)]


class SavedErrorShape(Struct):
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
    error_shape: SavedErrorShape | None
    scenarios: dict[str, dict[str, str | float | None]]
