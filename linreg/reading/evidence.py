"""What each column's cells could be, as counts that add up over the blocks of a file."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from linreg.reading.coding import label_counts
from linreg.reading.dates import ORDERS, looks_like_date, readings
from linreg.reading.grid import columns_of, stacked
from linreg.reading.numbers import DOUBTFUL, take_apart
from linreg.reading.spellings import GAP, INFINITY

FACTS = pl.Schema({"column": pl.Int64, "fact": pl.String, "text": pl.String, "count": pl.Int64})
"""One row for each thing known about a column. `text` is an affix, a year, a label or the like."""
NO_FACTS = FACTS.to_frame()
_MONTH = r"^(?:0[1-9]|1[0-2])\.(?:19|20)[0-9]{2}$"


@dataclass
class Evidence:
    """The facts about one column."""

    counts: Counter[str] = field(default_factory=Counter)
    texts: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))


def gather(facts: Iterable[pl.DataFrame], width: int, skip: Collection[int]) -> list[Evidence]:
    merged = pl.concat(facts).group_by("column", "fact", "text", maintain_order=True).sum()
    # Labels repeat from block to block, so they are surveyed once, here.
    wanted = (pl.col("fact") == "label") & ~pl.col("column").is_in(list(skip))
    labels = merged.filter(wanted).drop("fact").sort("text")
    evidence = [Evidence() for _ in range(width)]
    for column, fact, text, count in pl.concat([merged, *_survey_text(labels)]).iter_rows():
        evidence[column].counts[fact] += count
        if text is not None:
            evidence[column].texts[fact][text] = count
    return evidence


def counted(keys: list[str], fact: str, counts: Iterable[int]) -> pl.DataFrame:
    rows = [(int(key), fact, None, int(n)) for key, n in zip(keys, counts, strict=True) if n]
    return pl.DataFrame(rows, FACTS, orient="row") if rows else NO_FACTS


def long_form(cells: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """One row for each cell of the given columns."""
    column = np.repeat(np.array(keys, dtype=np.int64), cells.height)
    return pl.DataFrame({"column": column, "text": stacked(cells, keys)})


def survey(cells: pl.DataFrame, skip: Collection[int]) -> pl.DataFrame:
    """The facts about a block's cells. Floats count as numbers, with no word on their mark."""
    facts = [NO_FACTS]
    for dtype, fact in ((pl.Float64, "number"), (pl.Datetime, "iso date")):
        if keys := columns_of(cells, dtype):
            facts.append(counted(keys, fact, (cells.get_column(key).count() for key in keys)))
    if keys := columns_of(cells, pl.Float64):
        largest = long_form(cells[keys].max(), keys).with_columns(count=1)
        facts.append(_distinct(largest, "bare size", _size(pl.col("text"))))
    if keys := [key for key in columns_of(cells, pl.String) if int(key) not in skip]:
        facts += _survey_text(long_form(cells, keys).drop_nulls().with_columns(count=1))
    if keys := [key for key in columns_of(cells, pl.Enum) if int(key) not in skip]:
        facts += _survey_text(label_counts(cells[keys].get_columns()))
    return pl.concat(facts)


def survey_parsed(
    cells: pl.DataFrame, decimal: str, proven: Collection[int], exact: bool
) -> pl.DataFrame:
    """What floats that were parsed with `decimal` still show of it.

    Their digits are gone, but 0.5 or 1234.567 cannot have been written with a thousands mark.
    """
    keys = columns_of(cells, pl.Float64)
    sure = [key for key in keys if int(key) in proven]
    facts = [counted(sure, f"only {decimal}", [cells.height] * len(sure))]
    if keys := [key for key in keys if int(key) not in proven]:
        size = np.abs(cells[keys].to_numpy())
        broken = size > np.floor(size)
        if broken.any():
            doubtful = broken & (size > 1) & (np.round(np.minimum(size, 1000), 3) == size)
            doubtful &= not exact
            facts.append(counted(keys, f"only {decimal}", (broken & ~doubtful).sum(axis=0)))
            facts.append(counted(keys, f"doubtful {decimal}", doubtful.sum(axis=0)))
    return pl.concat(facts)


def _tally(cells: pl.DataFrame, facts: Mapping[str, pl.Expr]) -> pl.DataFrame:
    """How many cells each fact is true of."""
    sums = cells.group_by("column").agg(
        pl.col("count").filter(found).sum().alias(fact) for fact, found in facts.items()
    )
    long = sums.unpivot(index="column", variable_name="fact", value_name="count")
    return _as_facts(long.with_columns(text=None).filter(pl.col("count") > 0))


def _distinct(cells: pl.DataFrame, fact: str, text: pl.Expr) -> pl.DataFrame:
    """How many cells have each value of `text`."""
    sums = cells.group_by("column", text=text).agg(pl.col("count").sum(), fact=pl.lit(fact))
    return _as_facts(sums.drop_nulls().sort("text"))


def _as_facts(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.select(FACTS.names()).cast(FACTS)


def _size(number: pl.Expr) -> pl.Expr:
    """The power of ten of a positive number's first digit."""
    return number.log10().floor().cast(pl.Int32, strict=False)


def _survey_text(cells: pl.DataFrame) -> list[pl.DataFrame]:
    # Bare numbers are most cells of most files, and are spared the full grammar.
    is_bare = cells["text"].str.contains(r"^[-+]?[0-9]*[.,]?[0-9]+(?:[eE][-+]?[0-9]{1,3})?$")
    facts = _survey_bare(cells.filter(is_bare)) if is_bare.any() else []
    return facts if is_bare.all() else facts + _survey_formatted(cells.filter(~is_bare))


def _survey_bare(bare: pl.DataFrame) -> list[pl.DataFrame]:
    text = pl.col("text")
    bare = bare.with_columns(doubtful=text.str.contains(DOUBTFUL), month=text.str.contains(_MONTH))
    doubtful, month = pl.col("doubtful"), pl.col("month")
    tests = {"number": text.is_not_null(), "month": month}
    tests["padded month"] = month & text.str.starts_with("0")
    for mark in ".,":
        tests[f"only {mark}"] = text.str.contains(mark, literal=True) & ~doubtful
        tests[f"doubtful {mark}"] = text.str.contains(mark, literal=True) & doubtful
    return [_tally(bare, tests), _distinct(bare, "bare size", _written_size(text))]


def _written_size(digits: pl.Expr) -> pl.Expr:
    whole = digits.str.replace_all(r"[,' ]([0-9]{3})\b", "${1}").str.replace(",", ".", literal=True)
    return _size(whole.cast(pl.Float64, strict=False))


def _survey_formatted(cells: pl.DataFrame) -> list[pl.DataFrame]:
    cells = cells.group_by("column", "text", maintain_order=True).agg(pl.col("count").sum())
    cells = cells.hstack(take_apart(cells["text"]))
    text, digits, magnitude = map(pl.col, ["text", "digits", "magnitude"])
    number = pl.col(".") | pl.col(",") | text.str.contains(INFINITY)
    gap = ~number & text.str.contains(GAP)
    year = digits.str.contains("^(?:19|20)[0-9]{2}$")
    tests = {
        "formatted": text.is_not_null(),
        "number": number,
        "gap": gap,
        "word": ~number & ~gap,
        "flagged": number & pl.coalesce("flag", "letter").is_not_null(),
        "lettered": number & ~year & pl.col("letter").is_not_null(),
    }
    for mark, other in (".,", ",."):
        either = pl.col(mark) & pl.col(other) & digits.str.contains(mark, literal=True)
        exponent = pl.col("exponent").is_not_null()
        tests[f"only {mark}"] = (pl.col(mark) & ~pl.col(other)) | (either & exponent)
        tests[f"doubtful {mark}"] = either & ~exponent
    words = cells.filter(~number, ~gap).select("column", "text", "count")
    facts = [_tally(cells, tests), *_survey_words(words)]
    if not (numbers := cells.filter(number)).height:
        return facts
    currency = pl.col("affix").str.strip_chars_end(".").str.strip_suffix(magnitude)
    currency = currency.str.strip_prefix(magnitude).str.strip_chars_start(".")
    affix = pl.when(magnitude.is_null()).then("affix").otherwise(currency)
    return [
        *facts,
        _distinct(numbers, "affix", affix.replace("", None)),
        _distinct(numbers, "magnitude", magnitude),
        _distinct(numbers.filter(magnitude.is_null()), "bare size", _written_size(digits)),
        _distinct(numbers.drop_nulls("magnitude"), "size", _written_size(digits)),
    ]


def _survey_words(words: pl.DataFrame) -> list[pl.DataFrame]:
    text, dmy, mdy, ymd = map(pl.col, ["text", *ORDERS])
    facts = []
    if (dates := words.filter(looks_like_date(text))).height:
        dates = dates.hstack(readings(dates["text"]))
        dates = dates.filter(pl.coalesce(dmy, mdy, ymd).is_not_null())
        tests: dict[str, pl.Expr] = {
            "date": text.is_not_null(),
            "dmy or mdy": dmy != mdy,
            "or ymd": ymd != pl.coalesce(dmy, mdy),
            "mdy first": mdy.dt.day() == 1,
            "day or year": text.str.contains(r"^\pL+\.? (?:[0-2][0-9]|3[01])$"),
        }
        facts.append(_tally(dates, tests))
        for order in ORDERS:
            year = pl.col(order).dt.year()
            written = pl.when("short_year").then(year % 100).otherwise(year)
            facts.append(_distinct(dates, order, written))
        words = words.join(dates, ["column", "text"], "anti")
    return [*facts, _distinct(words.group_by("column").head(2), "example", text.str.head(60))]
