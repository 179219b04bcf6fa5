"""Numbers and lists as a person would write them."""

import itertools
import math
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Any

from linreg.base.values import Style


def number(value: float, digits: int = 4) -> str:
    """At least `digits` significant digits, with thousands separators and a true minus sign.

    >>> number(-89597.91), number(0.00003), number(1.166362)
    ('−89,598', '3e-5', '1.166')
    """
    if not math.isfinite(value):
        return "undefined"
    size = abs(value)
    if size == 0:
        return "0"
    if 1e-4 <= size < 1e15:
        decimals = max(0, digits - 1 - math.floor(math.log10(size)))
        text = _trim(f"{size:,.{decimals}f}")
    else:
        mantissa, exponent = f"{size:.{digits - 1}e}".split("e")
        text = f"{_trim(mantissa)}e{int(exponent)}"
    return "−" + text if value < 0 else text


def amount(value: float, style: Style, digits: int = 4, among: tuple[float, float] = (0, 0)) -> str:
    """A number in its column's own dress: $1,200, 9.7%, 12 kg or 7:30.

    `among` is the column's range, by which years are known.
    """
    sign = "−" if value < 0 else ""
    if not math.isfinite(value):
        return sign + "∞" if value in among else number(value)
    if style.percent:
        return number(100 * value, digits) + "%"
    if style.time:
        return clock(value, digits)
    size = number(abs(value), digits)
    if style.currency and size[-2:-1] == ".":  # Nobody writes $5.2 or $8,978.1.
        size = f"{abs(value):,.0f}" if abs(value) >= 1000 and digits <= 5 else size + "0"
    if min(among) >= 1800 and max(among) <= 2100 and value < 3000 and not style.currency:
        size = size.replace(",", "")
    return sign + style.currency + size + f" {style.unit}".rstrip()


def digits_apart(low: float, high: float) -> int:
    """Four significant digits, or as many as show the distance between two numbers in two.

    >>> digits_apart(85_282, 145_751), digits_apart(999.96, 1000.43)
    (4, 6)
    """
    size, width = max(abs(low), abs(high)), high - low
    if not 1e-12 * size < width < math.inf:
        return 4
    return max(4, math.ceil(math.log10(size / width)) + 2)


def clock(days: float, digits: int = 4) -> str:
    """Hours and minutes, and any seconds, to at least `digits` digits of the count of seconds.

    >>> clock(1.25), clock(-0.01), clock(1e-5)
    ('30:00', '−0:14:24', '0:00:00.864')
    """
    total = min(abs(days), 1e300) * 86_400
    decimals = max(0, digits - len(str(int(total))))
    minutes, seconds = divmod(round(total, decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    text = f"{'−' if days < 0 else ''}{hours}:{minutes:02}"
    padding = "0" if seconds < 10 else ""
    return f"{text}:{padding}{_trim(f'{seconds:.{decimals}f}')}" if seconds else text


def round_time(days: float) -> float:
    """The longest round span of time, such as a quarter of an hour, that is not above `days`."""
    spans = [seconds / 86_400 for seconds in (1, 5, 15, 60, 300, 900, 3600, 6 * 3600)]
    if days >= 1:
        return power_of_ten(days)
    return max((span for span in spans if span <= days), default=spans[0])


def power_of_ten(value: float) -> float:
    """The largest that is not above `value`."""
    return 10.0 ** math.floor(math.log10(value))


def unused(name: str, taken: Container[str]) -> str:
    """The name, or the first of 'name (2)', 'name (3)', … that is free."""
    numbered = (f"{name} ({copy})" for copy in itertools.count(2))
    return next(each for each in itertools.chain([name], numbered) if each not in taken)


def count(how_many: int, noun: str) -> str:
    """'1 row', '1,200 rows'."""
    return f"{how_many:,} {noun}{'' if how_many == 1 else 's'}"


def listing(
    items: Sequence[object], most: int = 5, total: int | None = None, word: str = "and"
) -> str:
    """'a, b and c', cut short with 'and 7 more'. `total` counts items that are not given too."""
    shown = [str(item) for item in items[:most]]
    if rest := (total or len(items)) - len(shown):
        shown.append(f"{rest:,} more")
    return f" {word} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def rows(numbers: Sequence[int], most: int = 5, total: int | None = None) -> str:
    """'row 7', 'rows 7, 9 and 12'."""
    return f"row{'s' * ((total or len(numbers)) > 1)} {listing(numbers, most, total)}"


def quoted(names: Iterable[object], most: int = 5, word: str = "and") -> str:
    """A listing of the user's own names or cells, each in quotation marks."""
    return listing([f"“{clipped(str(name))}”" for name in names], most, word=word)


def clipped(text: str, most: int = 60) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def clipped_apart(texts: Sequence[str], most: int) -> list[str]:
    """Clipped, but each still its own: long ones that start alike lose that start.

    >>> clipped_apart(["Sales in the north", "Sales in the south", "Sales"], 10)
    ['…north', '…south', 'Sales']
    """
    short = {text: clipped(text, most) for text in texts}
    by_start: dict[str, list[str]] = {}
    for text in sorted(text for text in short if len(text) > most):
        by_start.setdefault(text[: most // 2], []).append(text)
    families = [alike for alike in by_start.values() if len(alike) > 1]
    for alike in families:
        pairs = zip(alike[0], alike[-1], strict=False)
        common = "".join(a for a, _ in itertools.takewhile(lambda p: p[0] == p[1], pairs))
        start = max(*(common.rfind(gap) + 1 for gap in " _-./"), len(common) - most // 2, 2)
        head = common[: most // 3] if len(families) > 1 else ""
        rests = clipped_apart(["…" + text[start:] for text in alike], most - len(head))
        short |= {text: head + rest for text, rest in zip(alike, rests, strict=True)}
    labels: dict[str, str] = {}
    for text, label in short.items():
        labels[unused(label, labels)] = text
    own = {text: label for label, text in labels.items()}
    return [own[text] for text in texts]


def defined(value: Any) -> Any:
    """Nested lists and mappings with None in place of NaN and infinity, as strict JSON needs."""
    if isinstance(value, Mapping):
        return {key: defined(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [defined(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _trim(text: str) -> str:
    return text.rstrip("0").rstrip(".") if "." in text else text
