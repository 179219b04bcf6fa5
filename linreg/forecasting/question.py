"""What to forecast, as a frozen value that can be compared and saved."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from msgspec import Meta

from linreg.base.declared import Declared, FromOne, FromZero, setting
from linreg.terms.filter import Only
from linreg.terms.spec import Spec

Combine = Literal["sum", "mean"]
Per = Literal["day", "week", "month", "quarter", "year"]


def _as_in_a_fit(name: str) -> Any:
    own = Spec.declared()[name]
    default = getattr(Spec(), name)
    return setting(default, own.label, own.help, metavar=own.metavar, parse=own.parse)


@dataclass(frozen=True)
class Question(Declared):
    target: str | None = _as_in_a_fit("target")
    features: tuple[str, ...] = setting(
        (),
        "Inputs",
        "Another input, such as price; repeat for more.",
        flag="--feature",
        metavar="COL",
    )
    date: str | None = setting(
        None, "The date", "The column of dates or years; by default the first.", metavar="COL"
    )
    periods: FromOne = setting(12, "Periods", "How many to forecast; by default 12.", metavar="N")
    level: Annotated[float, Meta(gt=0, lt=1)] = setting(
        0.95, "The level", "Of the range; by default 0.95."
    )
    combine: Combine | None = setting(None, "Combine", "For rows that share a date or a period.")
    per: Per | None = setting(None, "Per", "Gather the dates into these periods first.")
    future: Mapping[str, Any] = setting(
        {}, "Future values", "An input's value in every period to come.", metavar="COL=VALUE"
    )
    only: Only = _as_in_a_fit("only")
    exclude: tuple[FromZero, ...] = _as_in_a_fit("exclude")
