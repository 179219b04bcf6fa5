"""On the reader's own notes, so that a change of wording there cannot fold a decision away."""

import pytest

import linreg
from linreg.work.notes import needs_decision

ROWS = " / ".join(f"{n % 7 + 20},{n * n % 11}" for n in range(30))


@pytest.mark.parametrize(
    ("text", "urgent"),
    [
        (f"x,y / {ROWS} / -999,3 / -999,4", True),
        ("x,y / 01/02/2024,1 / 03/04/2024,2 / 05/06/2024,4", True),
        ("x,y / 1,$1 / 2,€3 / 3,$4", True),
        ("x,y / 1,5% / 2,7 / 3,9%", True),
        ("x,y / 1,2 / 2,3 / 3,7 / Total,12", True),
        ("x,y / 1,2 / 2,3 / 3,7 / 4, / 5,9", True),
        (f"x,y / {ROWS} / 21,", False),
        (f"Set the title / x,y / {ROWS}", False),
        ("x,y / 1 kg,2 / 2 kg,3 / 3 kg,7", False),
    ],
)
def test_only_a_guess_or_a_great_loss_of_rows_needs_a_decision(write, text, urgent):
    model = linreg.fit(write(text), check=False)
    rows = model.rows_used + model.rows_dropped
    assert len(model.notes) > 1  # The last is about the ranges.
    assert any(needs_decision(note, rows) for note in model.notes[:-1]) == urgent
