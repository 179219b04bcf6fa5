import codecs
import io

import pandas as pd
import pytest

import linreg
from linreg.model.scoring import score_file


@pytest.fixture
def scored(write):
    """The bytes of a scored file, for y = x / 4."""

    def run(new, training="x,y / 1.5,0.375 / 2,0.5 / 40,10", **more):
        model = linreg.fit(write(training))
        data = new.replace(" / ", "\n").encode("cp1252")
        score_file(model, data, out := io.BytesIO(), **more)
        return out.getvalue()

    return run


@pytest.mark.parametrize("training", ["x,y / 1.5,0.375 / 2,0.5 / 40,10", "x;y / 2;0,5 / 4,4;1,1"])
@pytest.mark.parametrize(
    ("new", "separator", "decimal", "x"),
    [
        ("Ort;x / Süd;2,5 / Ost;3", ";", ",", 2.5),
        ("Ort;x / Süd;2.5 / Ost;3", ";", ".", 2.5),
        ("Ort;x / Süd;2 / Ost;3", ";", ",", 2),
        ("Ort;x / Süd;2.0 / Ost;3.0", ";", ".", 2),
        ('Ort,x,z / Süd,2,"1,200" / Ost,3,"1,200,000"', ",", ".", 2),
        ("Ort,x / Süd,2 / Ost,3", ",", ".", 2),
        ('Ort,x / Süd,"2,5" / Ost,3', ",", ",", 2.5),
        ("Ort\tx / Süd\t2,5 / Ost\t3", "\t", ",", 2.5),
        ("Ort  x / Süd  2.5 / Ost  3", ",", ".", 2.5),
    ],
)
def test_a_download_is_written_like_the_file(scored, training, new, separator, decimal, x):
    data = scored(new, training, byte_order_mark=True)
    assert data.startswith(codecs.BOM_UTF8)
    first = pd.read_csv(io.BytesIO(data), sep=separator, decimal=decimal).iloc[0]
    assert [first["Ort"], first["x"], first["prediction"]] == ["Süd", x, pytest.approx(x / 4)]


def test_a_plain_csv_comes_back_plain(scored):
    header, row = scored("k,x / a,2.5").splitlines()
    assert header == b'"k","x","prediction","lower","upper","note"'
    assert row.startswith(b'"a","2.5",0.62')
