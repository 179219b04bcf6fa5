"""Text to dates."""

from collections.abc import Collection
from datetime import date, datetime

import polars as pl

from linreg.base.values import DateOrder, Style
from linreg.reading.numbers import parse_numbers, plain_signs
from linreg.reading.spellings import DATE, DAY_SPELLINGS, MONTH_NAMES, ORDERED_DAY

MOMENT = pl.Datetime("us")
ORDERS: dict[DateOrder, str] = {
    "dmy": "${3}|${2}|${1}",
    "mdy": "${3}|${1}|${2}",
    "ymd": "${1}|${2}|${3}",
}

_MONTHS = {
    **MONTH_NAMES,
    **{f"q{quarter}": 3 * quarter - 2 for quarter in range(1, 5)},
    **{f"{month:0{width}}": month for month in range(1, 13) for width in (1, 2)},
}
_ISO_FORMATS = {10: "%Y-%m-%d", 16: "%Y-%m-%d{}%H:%M", 19: "%Y-%m-%d{}%H:%M:%S"}
_SHEET_EPOCH = pl.datetime(1899, 12, 30)
_MILLISECONDS_A_DAY = 86_400_000
_FIRST_YEAR = 1969


def parse_iso(text: pl.Series) -> pl.Series | None:
    """The quick way through a column that is all in one ISO form; None for any other column."""
    filled = text.drop_nulls()
    first = filled[0] if len(filled) else ""
    if first[4:5] != "-" or len(first) < 10 or first[10:11] not in ("", " ", "T"):
        return None
    # Polars would take the 24 of 24-01-31 for the year 24.
    if (filled.str.len_bytes() < min(len(first), 19)).any():
        return None
    form = _ISO_FORMATS.get(len(first), "%Y-%m-%d{}%H:%M:%S%.f").format(first[10:11])
    dates = text.str.to_datetime(form, time_unit="us", strict=False, cache=False)
    return dates if dates.null_count() == text.null_count() else None


def _lower(text: pl.Expr) -> pl.Expr:
    return plain_signs(text).str.to_lowercase().str.replace_all(r"\s+", " ")


def looks_like_date(text: pl.Expr) -> pl.Expr:
    return _lower(text).str.contains(DATE)


def readings(text: pl.Series, first_year: int | None = None) -> pl.DataFrame:
    """Each cell as a moment under each order of day, month and year; null where it is none."""
    lower = _lower(pl.col("text"))
    parts = text.to_frame("text").select(lower.str.extract_groups(DATE)).unnest("text")
    day = pl.col("day")
    for pattern, template in DAY_SPELLINGS.items():
        day = day.str.replace(f"^{pattern}$", template)
    days = parts.select(pl.col("day").unique()).with_columns(settled=day)
    for order, template in ORDERS.items():
        spelled = days["settled"].str.replace(f"^{ORDERED_DAY}$", template)
        days = days.with_columns(_calendar_days(spelled, first_year or _FIRST_YEAR).alias(order))
    joined = parts.with_columns(time=_time_of_day()).join(
        days, "day", "left", maintain_order="left"
    )
    short = ~pl.col("day").str.contains("[0-9]{4}")
    return joined.select(*(pl.col(order) + pl.col("time") for order in ORDERS), short_year=short)


def first_year_of(written: Collection[int]) -> int | None:
    """The hundred years that keep a column's two-digit years closest to each other and the rest.

    A column starts within ten years from now, and ends within twenty.
    """
    short, full = [y for y in written if y < 100], [y for y in written if y >= 100]
    if not short:
        return None
    now = max([date.today().year, *full])
    placings = (_placed(short, first) for first in range(now - 79, now - 200, -1))
    near = (years for years in placings if min(years) <= now + 10)
    best = min(near, key=lambda years: max([*years, *full]) - min([*years, *full]))
    return None if best == _placed(short, _FIRST_YEAR) else (min(best) + max(best)) // 2 - 49


def _placed(years: Collection[int], first_year: int) -> list[int]:
    return [first_year + (year - first_year) % 100 for year in years]


def _calendar_days(spelled: pl.Series, first_year: int) -> pl.Series:
    fields = spelled.str.split_exact("|", 2).struct.rename_fields(["y", "m", "d"]).struct.unnest()
    year = pl.col("y").cast(pl.Int32, strict=False)
    placed = first_year + (year - first_year) % 100
    year = pl.when(pl.col("y").str.len_bytes() == 2).then(placed).otherwise(year)
    month = pl.col("m").replace_strict(_MONTHS, default=None, return_dtype=pl.Int32)
    iso = pl.format("{}-{}-{}", year, month, pl.col("d").replace("", "1"))
    moment = iso.str.to_datetime("%Y-%m-%d", time_unit="us", strict=False)
    return fields.select(pl.when(year.is_between(1500, 2500)).then(moment)).to_series()


def _time_of_day() -> pl.Expr:
    """The time since midnight, in UTC where a zone is given."""
    hour, minute, second, zone_hours, zone_minutes = (
        pl.col(name).str.replace(",", ".").cast(pl.Float64).fill_null(0)
        for name in ("hour", "minute", "second", "zone_hours", "zone_minutes")
    )
    half = pl.col("half").replace_strict({"am": 0, "pm": 12}, default=None)
    hours = (hour % 12 + half).fill_null(hour)
    west = pl.col("zone_hours").str.starts_with("-")
    zone = 60 * zone_hours + pl.when(west).then(-zone_minutes).otherwise(zone_minutes)
    seconds = (60 * hours + minute - zone) * 60 + second
    valid = (hour <= 24) & (minute < 60) & (second < 61)
    return pl.when(valid).then((seconds * 1e6).round().cast(pl.Int64).cast(pl.Duration("us")))


def parse_date(text: str, style: Style) -> datetime | None:
    return parse_dates(pl.Series([text]), style)[0]


def parse_dates(text: pl.Series, style: Style) -> pl.Series:
    dates = readings(text, style.first_year)[style.date_order or "dmy"]
    rest = text.set(dates.is_not_null(), None)
    return dates.fill_null(dates_from_numbers(parse_numbers(rest, Style())))


def dates_from_numbers(numbers: pl.Series) -> pl.Series:
    """Numbers that stand for dates: 20240131, 202401, 2024, or a spreadsheet's day count."""
    number = pl.col("number")
    digits = number.cast(pl.Int64, strict=False).cast(pl.String)
    elapsed = ((number * _MILLISECONDS_A_DAY).round() * 1000).cast(pl.Int64, strict=False)
    compact = (digits + "0101").str.head(8)
    return (
        numbers.to_frame("number")
        .select(
            pl.when(
                pl.any_horizontal(number.is_between(15 * n, 25 * n - 1) for n in (1e2, 1e4, 1e6))
            )
            .then(compact.str.to_datetime("%Y%m%d", time_unit="us", strict=False))
            .when(number.is_between(2500, 100_000))
            .then(_SHEET_EPOCH + elapsed.cast(pl.Duration("us")))
        )
        .to_series()
    )
