"""When two spellings are the same column name, or the same label."""

import difflib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count

from linreg.base.errors import InputError
from linreg.base.words import quoted

# In a unit, the prefix's case is meaning: mW is a billionth of MW.
_UNIT = re.compile(r"(?<![^\W\d])([mMpP])(W|Wh|V|A|Ah|J|N|Pa|Hz|Ω|Sv|Gy|Bq|eV|F)(?![^\W\d])")
_BITS = re.compile(r"(?<![^\W\d])[kKMGT][bB](?:ps|/s)?(?![^\W\d])")
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff\u00ad"))


def tidy(text: str) -> str:
    """The text on one line, with single spaces and no invisible marks."""
    return " ".join(unicodedata.normalize("NFC", text).translate(_INVISIBLE).split())


def label_key(label: object) -> str:
    """The form in which labels that differ only by case, spacing or Unicode form are equal."""
    text = unicodedata.normalize("NFKC", tidy(str(label)))
    cased = [unit[1] for unit in _UNIT.finditer(text) if unit[1].islower()]
    cased += [unit[0] for unit in _BITS.finditer(text) if unit[0][1] == "b"]
    return " ".join([text.casefold(), *(f"[{mark}]" for mark in cased)])


def _name_key(name: str) -> str:
    return unicodedata.normalize("NFKC", tidy(name)).casefold().replace(" ", "")


def match_name(wanted: str, names: Iterable[str]) -> str:
    """The column meant by `wanted`: the exact name, or else the only one spelled alike."""
    wanted, names = str(wanted), list(names)
    if wanted in names:
        return wanted
    keys = {name: _name_key(name) for name in names}
    key = _name_key(wanted)
    alike = [name for name in names if keys[name] == key]
    if len(alike) == 1:
        return alike[0]
    if alike:
        raise InputError(f"“{wanted}” could be {quoted(alike, word='or')}. Type the exact name.")
    near = difflib.get_close_matches(key, list(keys.values()))
    close = [name for name in names if keys[name] in near or (key and key in keys[name])]
    if close:
        raise InputError(f"There is no column “{wanted}”. Did you mean {quoted(close, word='or')}?")
    raise InputError(f"There is no column “{wanted}”. The columns are {quoted(names, most=12)}.")


def pair_names(wanted: Iterable[str], names: Sequence[str]) -> dict[str, str]:
    """Each of `names` that one of `wanted` matches, with that wanted name."""
    wanted, present = list(wanted), set(names)
    pairs = {name: name for name in wanted if name in present}
    loose = [name for name in wanted if name not in present]
    by_key: dict[str, list[str]] = {}
    for name in names if loose else ():
        by_key.setdefault(_name_key(name), []).append(name)
    for name in loose:
        alike = by_key.get(_name_key(name), [])
        if len(alike) == 1:
            pairs.setdefault(alike[0], name)
    return pairs


def unique_names(names: Sequence[str]) -> list[str]:
    """Blank names become `column 3`, and a repeat of `x` becomes `x (2)`."""
    written, result = set(names), dict[str, None]()
    copies = defaultdict[str, Iterator[int]](lambda: count(2))
    for position, given in enumerate(names, 1):
        name = stem = given or f"column {position}"
        while name in result or (name != given and name in written):
            name = f"{stem} ({next(copies[stem])})"
        result[name] = None
    return list(result)
