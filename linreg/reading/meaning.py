"""Each column's kind and style, decided from the evidence of all its cells and its neighbours."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from linreg.base.values import TIME, DateOrder, Kind, Style
from linreg.base.words import quoted
from linreg.reading.dates import ORDERS, first_year_of
from linreg.reading.evidence import Evidence
from linreg.reading.grid import Layout
from linreg.reading.names import match_name, pair_names
from linreg.reading.options import ReadOptions
from linreg.reading.spellings import CURRENCY, POWERS
from linreg.reading.table import Column

_ORDER_WORDS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


@dataclass(frozen=True)
class Given:
    """What is known about a table's columns before its cells are seen."""

    names: tuple[str, ...]
    kinds: tuple[Kind | None, ...]
    styles: tuple[Style | None, ...]
    options: ReadOptions
    usual_decimal: str
    shown: Mapping[str, Style]

    @property
    def categories(self) -> set[int]:
        """The columns whose labels need no survey, as nothing is left to decide about them."""
        return {at for at, kind in enumerate(self.kinds) if kind == "category"}


def given_for(
    layout: Layout, options: ReadOptions, like: Mapping[str, Column], separator: str | None = None
) -> Given:
    names, stored = layout.names, layout.stored or {}
    models = {name: like[trained] for name, trained in pair_names(like, names).items()}
    kinds = {**stored, **{name: column.kind for name, column in models.items()}}
    kinds |= {match_name(name, names): kind for name, kind in options.kinds.items()}
    return Given(
        names,
        tuple(map(kinds.get, names)),
        tuple(models[name].style if name in models else None for name in names),
        options,
        usual_decimal="," if separator == ";" else ".",
        shown=layout.shown,
    )


def decide(evidence: Sequence[Evidence], given: Given) -> tuple[tuple[Column, ...], list[str]]:
    """The columns, and a note for each kind of assumption that was made."""
    doubts: defaultdict[str, list[str]] = defaultdict(list)
    kinds = [kind or _kind(found) for kind, found in zip(given.kinds, evidence, strict=True)]
    facts = list(zip(given.names, kinds, evidence, given.styles, strict=True))
    # A column that agrees with its training style says nothing new about its neighbours.
    marks, orders = Counter[str](), Counter[DateOrder]()
    for _, kind, found, trained in facts:
        mark, fitting = _proven_mark(found), _fitting_orders(found)
        if kind == "number" and mark and not (trained and trained.decimal == mark):
            marks[mark] += 1
        if kind == "date" and len(fitting) == 1 and not (trained and trained.date_order in fitting):
            orders[fitting[0]] += 1
    columns = []
    for (name, kind, found, trained), chosen in zip(facts, given.kinds, strict=True):
        style, notes = Style(), list[str]()
        if kind == "number":
            style, notes = _number_style(found, trained, marks, given)
            if not trained and (shown := given.shown.get(name)):
                currency = style.currency or shown.currency
                style = replace(style, percent=style.percent or shown.percent, currency=currency)
        elif kind == "date":
            style, notes = _date_style(found, trained, orders, given.options.date_order)
        elif chosen is None:
            notes = _why_text(found)
        columns.append(Column(name, kind, style))
        for note in notes:
            doubts[note].append(name)
    return tuple(columns), [note.replace("{}", quoted(names), 1) for note, names in doubts.items()]


def _readable(found: Evidence) -> tuple[int, int, int]:
    """How many cells are numbers, dates, and neither of those nor a gap."""
    counts = found.counts
    units, unit = _units(found), _unit(found)
    numbers = units[TIME] if unit == TIME else counts["number"] - units.total() + units[unit]
    if counts["lettered"] >= numbers / 2:  # Seats and resolutions: 12A, 720p.
        numbers = max(numbers - counts["lettered"], 0)
    dates = counts["iso date"] + counts["date"]
    if counts["padded month"] and counts["month"] == numbers:  # Nobody writes 1.2024 as 01.2024.
        numbers, dates = 0, dates + numbers
    filled = counts["number"] + counts["iso date"] + counts["word"]
    return numbers, dates, filled - max(numbers, dates)


def _kind(found: Evidence) -> Kind:
    numbers, dates, strays = _readable(found)
    values = max(numbers, dates)
    if not values:
        return "category" if strays or found.counts["gap"] else "number"
    if values < 2 * strays or strays > max(3, values / 9):
        return "category"
    return "number" if numbers >= dates else "date"


def _why_text(found: Evidence) -> list[str]:
    numbers, dates, strays = _readable(found)
    units = list(_units(found))
    if units and found.counts["number"] > found.counts["word"]:
        return [
            f"In {{}}, the numbers carry different units, such as {quoted(units)}, "
            "so they are read as text."
        ]
    if max(numbers, dates) < max(strays, 1):
        return []
    what = "numbers" if numbers >= dates else "dates"
    return [
        f"In {{}}, cells such as {quoted(list(found.texts['example'])[:2])} are not {what}, so the "
        f"column is read as text. Set its kind to {what[:-1]} to treat them as gaps."
    ]


def _has_magnitudes(found: Evidence) -> bool:
    """Whether K, M and B multiply. One of them alone may be a unit, as kelvin and metres are."""
    if not (letters := found.texts["magnitude"]):
        return False
    money = any(re.fullmatch(CURRENCY, affix) for affix in found.texts["affix"])
    if len({POWERS[letter] for letter in letters}) > 1 or money:
        return True
    sizes, bare = ({int(size) for size in found.texts[fact]} for fact in ("size", "bare size"))
    if not (sizes and bare):
        return False
    # Beside 300K, a bare 295 has only lost its unit. So has any likely length beside 5m.
    return max(bare) > max(sizes) + 3 if letters.keys() <= set("mbBT") else sizes != {max(bare)}


def _units(found: Evidence) -> Counter[str]:
    affixes = found.texts["affix"].items()
    units = Counter({unit: n for unit, n in affixes if not re.fullmatch(f"%|{CURRENCY}", unit)})
    return units if _has_magnitudes(found) else units + found.texts["magnitude"]


def _unit(found: Evidence) -> str:
    """The unit that most cells carry. A lone "5 kg" among bare numbers is a stray, not a 5."""
    return next((unit for unit, n in _units(found).items() if n > found.counts["number"] / 2), "")


def _proven_mark(found: Evidence) -> str | None:
    point, comma = found.counts["only ."], found.counts["only ,"]
    return None if point == comma == 0 else "." if point >= comma else ","


def _number_style(
    found: Evidence, trained: Style | None, marks: Counter[str], given: Given
) -> tuple[Style, list[str]]:
    counts, affixes, notes = found.counts, found.texts["affix"], []
    decimal = given.options.decimal or _proven_mark(found)
    if decimal is None:
        usual = trained.decimal if trained else given.usual_decimal
        decimal = max((usual, ".", ","), key=marks.__getitem__)
        in_dollars = decimal == "." and affixes["$"] + affixes["£"] > 0
        sure = len(marks) == 1 or ((trained is not None or in_dollars) and not marks)
        for mark in ".,":
            # Reading 1.200 as twelve hundred surprises enough to be worth a note even so.
            expected = sure and (trained is not None or (mark, decimal) != (".", ","))
            if counts[f"doubtful {mark}"] and not expected:
                meaning = f"1{mark}200 is read as " + ("1.2" if mark == decimal else "1200")
                notes.append(
                    f"In {{}}, no cell settles the decimal mark: a number like {meaning}. "
                    "Set the decimal mark if that is wrong."
                )
    elif not given.options.decimal:
        other = "," if decimal == "." else "."
        # A slip of one cell would make all the others a thousand times too large.
        outvoted = counts[f"doubtful {other}"] > counts[f"only {decimal}"] and marks[decimal] == 1
        if outvoted and (marks[other] or other == given.usual_decimal):
            notes.append(
                f"In {{}}, few cells have the decimal mark “{decimal}”, and more are like "
                f"1{other}200, which is read as 1200. Set the decimal mark if that is wrong."
            )
    codes = tuple(
        dict.fromkeys((*(trained.gap_codes if trained else ()), *given.options.gap_codes))
    )
    currencies = [affix for affix, _ in affixes.most_common() if re.fullmatch(CURRENCY, affix)]
    if trained:
        if foreign := [sign for sign in currencies if trained.currency not in ("", sign)]:
            notes.append(
                f"In {{}}, amounts in {quoted(foreign)} are not converted to “{trained.currency}”."
            )
        return replace(trained, decimal=decimal, gap_codes=codes), notes
    currency, unit = next(iter(currencies), ""), _unit(found)
    style = Style(decimal, affixes["%"] > 0, currency, None, codes, unit, _has_magnitudes(found))
    if len(currencies) > 1:
        notes.append(f"In {{}}, amounts in {quoted(currencies)} are mixed, and are not converted.")
    if 0 < affixes["%"] < counts["number"]:
        notes.append("In {}, only some cells have a percent sign: 5% is read as 0.05, and 5 as 5.")
    if style.time:
        notes.append("In {}, times are counted in days: 12:00 is twelve hours, or 0.5.")
    elif style.unit:
        notes.append("In {}, the unit written beside each number is set aside.")
    if counts["flagged"]:
        notes.append("In {}, footnote marks and flags after numbers (12*, 12 p) are set aside.")
    return style, notes


def _fitting_orders(found: Evidence) -> list[DateOrder]:
    """The orders under which most cells are dates."""
    most = max(found.counts[order] for order in ORDERS)
    return [order for order in ORDERS if found.counts[order] == most]


def _date_style(
    found: Evidence, trained: Style | None, orders: Counter[DateOrder], chosen: DateOrder | None
) -> tuple[Style, list[str]]:
    counts, fitting, notes = found.counts, _fitting_orders(found), []
    hints = [*(order for order, _ in orders.most_common()), trained.date_order if trained else None]
    hinted = next((order for order in hints if order in fitting), None)
    order = chosen or (fitting[0] if len(fitting) == 1 else hinted)
    if not order and (counts["dmy or mdy"] or ("ymd" in fitting and counts["or ymd"])):
        # 1/1, 2/1, 3/1 are more likely months than the first days of January.
        order = "mdy" if "mdy" in fitting and counts["mdy first"] == counts["mdy"] else fitting[0]
        notes.append(
            f"In {{}}, no cell settles the order of day, month and year: dates are read "
            f"{_ORDER_WORDS[order]}. Set the date order if that is wrong."
        )
    if counts["day or year"] == counts["date"] > 0:
        notes.append(
            "In {}, no cell settles whether “Jan 24” is a day or a year: it is read as January "
            "2024. If those are days, add their year to the cells."
        )
    years = map(int, found.texts[order or "dmy"])
    first_year = trained.first_year if trained else first_year_of(list(years))
    return Style(date_order=order, first_year=first_year), notes
