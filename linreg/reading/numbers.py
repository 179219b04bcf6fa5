"""Text to numbers."""

import polars as pl

from linreg.base.values import TIME, Style
from linreg.reading.spellings import (
    CURRENCY,
    FORMULA,
    INFINITY,
    MAGNITUDE,
    NUMBER,
    PLAIN_SIGNS,
    POWERS,
)

DOUBTFUL = r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
"""1.200 is a little over one, or twelve hundred."""

_ACCOUNTING_ZERO = rf"^({CURRENCY}) *-$|^- *({CURRENCY})$"
_FITS = {
    ".": r"^(?:[1-9][0-9]{0,2}(?:[,' ][0-9]{2,3})*[,' ][0-9]{3}|[0-9]*)(?:\.[-0-9]*)?$",
    ",": r"^(?:[1-9][0-9]{0,2}(?:[.' ][0-9]{3})+|[0-9]*)(?:,[-0-9]*)?$",
}


def plain_signs(text: pl.Expr) -> pl.Expr:
    return text.str.replace_many(PLAIN_SIGNS).str.strip_chars().str.replace(FORMULA, "${1}")


def take_apart(text: pl.Series) -> pl.DataFrame:
    """Each cell's groups of `NUMBER`, sign, affix and magnitude, and the marks that fit it."""
    written = plain_signs(pl.col("text")).str.replace(_ACCOUNTING_ZERO, "${1}0${2}")
    around = pl.col("before") + pl.col("after").fill_null("")
    opens, closes = (around.str.count_matches(bracket, literal=True) for bracket in "()")
    affix, timed = around.str.replace_all(r"[-+() ]", ""), pl.col("minutes").is_not_null()
    sound = (opens == closes) & (~timed | (affix == ""))
    parts = text.to_frame("text").select(written.str.extract_groups(NUMBER)).unnest("text")
    return parts.with_columns(
        negative=around.str.contains(r"[-(]"),
        affix=pl.when(timed).then(pl.lit(TIME)).otherwise(affix),
        magnitude=pl.col("after").str.extract(f"^[-) ]*{MAGNITUDE}[-) ]*$"),
        **{
            mark: (pl.col("digits").str.contains(pattern) & sound).fill_null(False)
            for mark, pattern in _FITS.items()
        },
    )


def parse_number(text: str, style: Style) -> float | None:
    return parse_numbers(pl.Series([text]), style)[0]


def parse_numbers(text: pl.Series, style: Style) -> pl.Series:
    """Correctly rounded values, with null for a cell that is no number in this style."""
    values = text.cast(pl.Float64, strict=False)
    hard = values.is_null()
    if style.decimal == ",":
        swapped = text.str.replace(",", ".", literal=True)
        values = swapped.cast(pl.Float64, strict=False)
        hard = values.is_null() | text.str.contains(".", literal=True)
    rows = (hard & text.is_not_null()).arg_true()
    if style.time:  # Among times, 8 is hardly eight days, but 0.5 is how a sheet stores noon.
        values = values.set((values.abs() >= 1).fill_null(False), None)
    return values.scatter(rows, _parse_formatted(text.gather(rows), style)) if len(rows) else values


def _parse_formatted(text: pl.Series, style: Style) -> pl.Series:
    affix, magnitude = pl.col("affix"), pl.col("magnitude")
    digits = pl.col("digits").str.replace_all(f"[^0-9{style.decimal}]", "").str.replace(",", ".")
    # The exponent is moved, because 9.7 / 100 is not the float nearest to 0.097.
    power = pl.col("exponent").str.slice(1).cast(pl.Int32).fill_null(0)
    power += affix.replace_strict({"%": -2}, default=0)
    known = affix.is_in(["", "%", style.unit, style.currency])
    known |= affix.str.contains(f"^{CURRENCY}$") & magnitude.is_null()
    if style.magnitudes:
        power += magnitude.replace_strict(POWERS, default=0)
        known |= magnitude.is_not_null()
    if style.currency == "£":  # These are pence.
        known &= pl.col("letter").ne_missing("p")
    size = (digits + "e" + power.cast(pl.String)).cast(pl.Float64, strict=False)
    size = _days(size) if style.time else size
    signed = plain_signs(pl.col("text"))
    return (
        take_apart(text)
        .with_columns(text=text)
        .select(
            pl.when(pl.col(style.decimal) & known)
            .then(pl.when("negative").then(-size).otherwise(size))
            .when(signed.str.contains(INFINITY))
            .then(signed.str.replace("∞", "inf").cast(pl.Float64, strict=False))
            .otherwise(
                signed.str.to_lowercase().replace_strict({"true": 1.0, "false": 0.0}, default=None)
            )
        )
        .to_series()
    )


def _days(hours: pl.Expr) -> pl.Expr:
    minutes, seconds = (
        pl.col(name).str.replace(",", ".").cast(pl.Float64) for name in ("minutes", "seconds")
    )
    half = pl.col("half").str.to_lowercase().replace_strict({"a": 0, "p": 12}, default=None)
    # Only seconds have a fraction: 1:23.4 is a lap time.
    lap = pl.col("minutes").str.contains(".", literal=True)
    total = (60 * (hours % 12 + half).fill_null(hours) + minutes) * 60 + seconds.fill_null(0)
    return total / lap.replace_strict({True: 60 * 86_400.0, False: 86_400.0})
