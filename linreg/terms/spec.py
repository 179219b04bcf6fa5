"""What to fit, as a frozen value that can be compared and saved."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Literal

from msgspec import Meta

from linreg.base.declared import Declared, FromZero, NotNegative, setting
from linreg.base.values import Kind
from linreg.terms.filter import Only, parse_only
from linreg.terms.searched import Searched

MAX_DEGREE = 15
Degree = Annotated[int, Meta(ge=1, le=MAX_DEGREE)]
Pair = Annotated[tuple[str, ...], Meta(min_length=2, max_length=2)]
Penalty = Literal["ridge", "lasso", "elastic"]
Loss = Literal["squared", "huber"]


@dataclass(frozen=True)
class Spec(Declared):
    """The model: which columns, in which form, on which rows. None means the default choice."""

    target: str | None = setting(
        None, "The target", "The column to predict; by default the last numeric one.", metavar="COL"
    )
    features: tuple[str, ...] | None = setting(
        None,
        "Inputs",
        "An input; repeat for more; by default all usable.",
        flag="--feature",
        metavar="COL",
    )
    intercept: bool = setting(True, "Intercept", "Force the fit through zero.")
    degree: Degree = setting(1, "Degree", "The highest power of each numeric input.")
    degrees: Mapping[str, Degree] = setting(
        {}, "Degrees", "The degree of one input.", flag="--degree-of", metavar="COL=D"
    )
    log: tuple[str, ...] = setting(
        (), "Logarithms", "Take the logarithm of an input or of the target.", metavar="COL"
    )
    interactions: tuple[Pair, ...] = setting(
        (), "Interactions", "Add the product of two inputs.", flag="--interaction", metavar="A B"
    )
    splines: tuple[str, ...] = setting(
        (), "Splines", "Let an input's effect bend freely.", flag="--spline", metavar="COL"
    )
    calendar: tuple[str, ...] = setting(
        (), "Calendar terms", "Add a date's month, weekday and hour.", metavar="COL"
    )
    fill_gaps: bool = setting(False, "Fill gaps", "Keep the rows that have a gap in an input.")
    baselines: Mapping[str, str] = setting(
        {}, "Baselines", "A category's baseline.", flag="--baseline", metavar="COL=LEVEL"
    )
    nonnegative: bool = setting(False, "Never below zero", "Raise negative predictions to zero.")
    group: str | None = setting(
        None, "Group", "Rows with the same value here belong together.", metavar="COL"
    )
    only: Only = setting(
        {},
        "The filter",
        "Use only the rows with this level, or within COL=LOW..HIGH; repeat for more.",
        metavar="COL=LEVEL",
        parse=parse_only,
    )
    exclude: tuple[FromZero, ...] = setting(
        (), "Rows to leave out", "Leave out the row with this number.", metavar="ROW"
    )
    penalty: Penalty | None = setting(None, "Penalty", "Shrink the standardised coefficients.")
    strength: NotNegative | None = setting(
        None, "Strength", "The penalty's λ; by default chosen by held-out error.", metavar="L"
    )
    weights: str | None = setting(
        None, "Weights", "Count each row in proportion to this column.", metavar="COL"
    )
    loss: Loss = setting("squared", "Loss", "Huber's resists rows that lie far from the rest.")
    auto: bool = setting(False, "Search", "Search for the model that predicts best.")
    searched: Searched | None = setting(None, "Searched terms", "What an earlier search chose.")

    @property
    def least_squares(self) -> bool:
        """Whether the fit is least squares, weighted or not, and so has its statistics."""
        return self.penalty is None and self.loss == "squared"

    def with_features(self, features: Sequence[str]) -> Spec:
        """The same model on other inputs, less whatever referred to an input that is gone."""
        present = {*features, self.target}
        return replace(
            self,
            features=tuple(features),
            degrees={name: d for name, d in self.degrees.items() if name in features},
            log=tuple(name for name in self.log if name in present),
            splines=tuple(name for name in self.splines if name in features),
            calendar=tuple(name for name in self.calendar if name in features),
            interactions=tuple(pair for pair in self.interactions if set(pair) <= set(features)),
            baselines={name: level for name, level in self.baselines.items() if name in features},
        )

    def suited_to(self, kinds: Mapping[str, Kind]) -> Spec:
        """The same model, less whatever these columns cannot have."""

        def allowed(names: Iterable[str], *wanted: Kind) -> list[str]:
            return [name for name in names if kinds.get(name) in wanted]

        return replace(
            self,
            log=tuple(allowed(self.log, "number")),
            degrees={n: self.degrees[n] for n in allowed(self.degrees, "number", "date")},
            splines=tuple(allowed(self.splines, "number", "date")),
            calendar=tuple(allowed(self.calendar, "date")),
            baselines={n: self.baselines[n] for n in allowed(self.baselines, "category")},
            weights=self.weights if kinds.get(self.weights or "") == "number" else None,
        )

    def forms(self) -> list[str]:
        """How the model departs from a straight line in each input, in words."""
        if self.searched:
            return ["the terms that the search chose"]
        return [
            *([f"degree {self.degree}"] if self.degree > 1 else []),
            *(f"degree {degree} in “{name}”" for name, degree in self.degrees.items()),
            *(f"the logarithm of “{name}”" for name in self.log),
            *(f"“{a}” × “{b}”" for a, b in self.interactions),
            *(f"a spline in “{name}”" for name in self.splines),
            *(f"the calendar terms of “{name}”" for name in self.calendar),
            *(["gaps filled"] if self.fill_gaps else []),
            *(f"the baseline “{level}” of “{name}”" for name, level in self.baselines.items()),
            *([] if self.intercept else ["no intercept"]),
            *(["no prediction below zero"] if self.nonnegative else []),
            *([f"rows grouped by “{self.group}”"] if self.group else []),
            *self.criteria(),
        ]

    def criteria(self) -> list[str]:
        """How what is minimised departs from plain least squares, in words."""
        penalty = "elastic net" if self.penalty == "elastic" else self.penalty
        return [
            *([f"the {penalty} penalty"] if penalty else []),
            *([f"weights from “{self.weights}”"] if self.weights else []),
            *(["the Huber loss"] if self.loss == "huber" else []),
        ]

    def straight(self) -> Spec:
        """The same columns and rows, with a straight line in each input. A search starts here."""
        kept = ("target", "features", "nonnegative", "group", "only", "exclude", "auto")
        return Spec(**{name: getattr(self, name) for name in kept}, fill_gaps=self.fill_gaps)

    def without(self, feature: str) -> Spec:
        return self.with_features([name for name in self.features or () if name != feature])
