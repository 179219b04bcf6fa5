"""Progress bars for passes over a file that stays on disk."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import streamlit as st

from linreg.reading import Part


@contextmanager
def bar(work: str) -> Iterator[Callable[[float], None]]:
    """Each update also lets Streamlit end the work, when the user stops it or moves on."""
    place = st.empty()

    def show(share: float) -> None:
        place.progress(share, work)

    try:
        yield show
    finally:
        place.empty()


def executor(function: Callable[[Part], Any], parts: Sequence[Part]) -> Iterator[Any]:
    if len(parts) == 1:
        yield function(parts[0])
        return
    with bar("Going through the rows…") as show:
        for done, part in enumerate(parts, start=1):
            yield function(part)
            show(done / len(parts))
