import gzip

import numpy as np
import pandas as pd
import pytest

from linreg.base.errors import InputError
from linreg.reading import ReadOptions, content, read, read_for_scoring

TEXT = "größe\tort\n1.5\tSüd\n2\tOst\n"


CELLS = {"größe": [1.5, 2], "ort": ["Süd", "Ost"]}


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_text_is_known_by_its_content(tmp_path, cells, encoding, pack):
    path = tmp_path / "export [1].xls"
    path.write_bytes(pack(TEXT.encode(encoding)))
    assert cells(read(path).frame) == CELLS


@pytest.mark.parametrize("encoding", ["cp1251", "utf-16-le", "shift_jis"])
def test_another_encoding_can_be_named(cells, encoding):
    found = read("цена,y\n1,2\n".encode(encoding), ReadOptions(encoding=encoding))
    assert cells(found.frame) == {"цена": [1], "y": [2]}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"x,y\n", "no rows"),
        (b"%PDF-1.7\n1 0 obj", "PDF"),
        (b"\x89PNG\r\n\x1a\n", "image"),
        (b"$FL2@(#) SPSS DATA FILE", "SPSS"),
        (b"<stata_dta><header>", "Stata"),
        (b"r\x02\x01\x00\x02\x00\x03\x00\x00\x00", "Stata"),
        (b"<html><table>", "web page"),
        (b'[{"x": 1}]', "JSON"),
        (bytes(range(32)) * 9, "not text"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"PAR1\x15 cut short", "damaged"),
        (gzip.compress(b"x,y\n1,2\n")[:-6], "damaged"),
        (b",".join([b"1"] * 20_001), "20,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_table_is_refused(data, cause):
    with pytest.raises(InputError, match=cause):
        read(data)


def test_sizes_are_limited(monkeypatch):
    monkeypatch.setattr(content, "MAX_BYTES", 10_000)
    text = b"x,y\n" + b"1,2\n" * 3000
    with pytest.raises(InputError, match="is more than"):
        read(text)
    zeros = pd.DataFrame({"x": np.zeros(3000)})
    for packed in gzip.compress(text), zeros.to_parquet():
        with pytest.raises(InputError, match="expands to"):
            read(packed)


def test_bytes_past_the_limit_are_not_scored(monkeypatch, table):
    like = table("x,y / 1,2").columns
    monkeypatch.setattr(content, "MAX_BYTES", 10_000)
    with pytest.raises(InputError, match="more than"):
        next(read_for_scoring(b"x,y\n" + b"1,2\n" * 3000, None, like))


def test_a_path_is_no_pattern(write, tmp_path):
    write("x / 1")
    with pytest.raises(InputError, match="no file"):
        read(tmp_path / "*.csv")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_plain_letters_in_utf_16_need_no_mark(cells, encoding):
    assert cells(read("x\ty\r\n1\t2\r\n".encode(encoding)).frame) == {"x": [1], "y": [2]}


@pytest.mark.parametrize("padding", [40, 41])
@pytest.mark.parametrize("name", ["a", "ab"])
def test_text_padded_with_zeros_is_not_utf_16(name, padding):
    found = read(f"{name},y\n1,2\n".encode() + b"30.25,40.25\n" * 38 + b"\0" * padding)
    assert list(found.columns) == [name, "y"]
