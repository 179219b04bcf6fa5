"""Which of a fit's notes wait for the user to decide something."""

import re

from linreg.reading.clutter import RAGGED, SECOND_TABLE, TITLE
from linreg.reading.edges import SUMMARY

MANY_LOST = 0.1
_USERS_TEXT = re.compile("“[^”]*”")
_GUESSED = re.compile(
    r"\b(?:[Ss]et|Check) (?:the|its?)\b|if they are totals|add their year"
    r"|not converted|only some cells"
)


def needs_decision(note: str, rows: int) -> bool:
    """Where the reader guessed at something that changes the numbers, or gaps cost many rows."""
    own = _USERS_TEXT.sub("", note)
    if own.startswith("Left out row"):
        return any(reason in own for reason in (SUMMARY, RAGGED, SECOND_TABLE, TITLE))
    return bool(_GUESSED.search(own)) or rows_lost(note) > MANY_LOST * rows


def rows_lost(note: str) -> int:
    """How many rows the note says were left out for their gaps."""
    found = re.match(r"([\d,]+) rows? left out for a gap", note)
    return int(found[1].replace(",", "")) if found else 0
