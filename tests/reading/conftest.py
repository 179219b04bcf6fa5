import pandas as pd
import pytest

from linreg.reading import ReadOptions, read


@pytest.fixture
def table():
    """Read a small text in which ' / ' separates the lines."""

    def read_text(text, like=None, **options):
        data = (text.replace(" / ", "\n") + "\n").encode()
        return read(data, ReadOptions(**options), like=like)

    return read_text


@pytest.fixture
def cells():
    """A frame's columns as lists, with None for a gap and dates as ISO text."""

    def plain(value):
        if pd.isna(value):
            return None
        return str(value).removesuffix(" 00:00:00") if isinstance(value, pd.Timestamp) else value

    return lambda frame: {name: [plain(value) for value in frame[name]] for name in frame}
