"""What the table's own rows look like, judged from the first rows of a file."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from statistics import median_high

from linreg.reading.spellings import COMMENT, VALUES, Shape, is_rule, shape

_PLAIN = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")


@dataclass(frozen=True)
class Row:
    number: int
    cells: list[str]
    shapes: list[Shape]
    filled: list[int]

    def cell(self, position: int) -> str:
        return self.cells[position] if position < len(self.cells) else ""

    def shape(self, position: int) -> Shape:
        return self.shapes[position] if position < len(self.shapes) else "blank"

    @property
    def text(self) -> str:
        return ", ".join(self.cells[position] for position in self.filled[:12])

    @property
    def words(self) -> list[str]:
        return [self.cells[at] for at in self.filled if self.shapes[at] == "word"]

    @property
    def has_values(self) -> bool:
        return "number" in self.shapes or "date" in self.shapes

    @property
    def is_comment(self) -> bool:
        first = self.cells[0]
        marked = first.startswith(("#", "//")) and self.shapes[0] == "word" and not self.has_values
        return marked or bool(re.match(COMMENT, first))


def row_of(number: int, written: Sequence[str]) -> Row:
    cells = [cell.strip() for cell in written]
    filled = [at for at, cell in enumerate(cells) if cell]
    return Row(number, cells, list(map(shape, cells)), filled)


def filled_rows(cells: list[list[str]]) -> list[Row]:
    """The rows that are neither empty nor a drawn line."""
    rows = (row_of(number, written) for number, written in enumerate(cells, 1))
    return [row for row in rows if not is_rule(row.cells)]


@dataclass(frozen=True)
class Body:
    """The pattern that most rows of data follow."""

    start: int
    """Where, among the rows it was found in, the stretch of rows that holds it begins."""
    columns: list[int]
    """The positions that most rows fill."""
    values: dict[int, Shape]
    """The positions that mostly hold numbers, or dates."""

    def count(self, row: Row, *shapes: Shape) -> int:
        return sum(row.shape(position) in shapes for position in self.values)

    def fits(self, row: Row) -> bool:
        """Whether the row is beyond doubt one of the table's."""
        filled = sum(row.shape(position) != "blank" for position in self.columns)
        matching = any(row.shape(position) == kind for position, kind in self.values.items())
        return matching and not self.count(row, "word") and filled >= 0.75 * len(self.columns)


def find_body(rows: list[Row]) -> Body:
    """The first stretch of data that is no preamble: not dwarfed by one under other names."""
    stretches = _stretches(rows)
    if not stretches:
        widest = Counter(len(row.filled) for row in rows).most_common(1)[0][0]
        return Body(0, next(row.filled for row in rows if len(row.filled) == widest), {})
    bodies = [_pattern(rows, stretch) for stretch in stretches]
    sizes = [len(at) * len(body.columns) for at, body in zip(stretches, bodies, strict=True)]
    heads = [list(filter(None, rows[at[0] - 1].cells)) if at[0] else [] for at in stretches]
    largest = sizes.index(max(sizes))
    for at, (stretch, body) in enumerate(zip(stretches, bodies, strict=True)):
        headed = len(heads[at]) >= max(2, len(body.columns) - 1)
        if at == largest or (headed and heads[at] == heads[largest]):
            break
        # Pairs of a key and a value are details of the export, not a table.
        details = len(body.columns) <= 2 and len(body.values) < 2
        substantial = sizes[at] >= max(sizes) / 4 or (headed and len(stretch) >= 5)
        if substantial and len(stretch) > 1 and not details:
            break
    return body


def _stretches(rows: list[Row]) -> list[list[int]]:
    """Runs of rows with values, ended by a row of words or by a gap and a change of width."""
    stretches: list[list[int]] = []
    for at, row in enumerate(rows):
        if not row.has_values:
            continue
        before = rows[at - 1] if stretches and stretches[-1][-1] == at - 1 else None
        if before and (before.number == row.number - 1 or before.filled[-1] == row.filled[-1]):
            stretches[-1].append(at)
        else:
            stretches.append([at])
    return stretches


def _pattern(rows: list[Row], stretch: list[int]) -> Body:
    members = [rows[at] for at in stretch]
    width = median_high(row.filled[-1] for row in members) + 1
    columns, values = [], {}
    for position, shapes in enumerate(zip_longest(*(row.shapes for row in members))):
        counts = Counter(shapes)
        if position < width and counts["blank"] + counts[None] <= len(members) / 2:
            columns.append(position)
        kind = max(VALUES, key=counts.__getitem__)
        if position < width and counts[kind] and counts[kind] >= counts["word"]:
            values[position] = kind
    start = stretch[0]
    while start and rows[start - 1].number == rows[start].number - 1:
        start -= 1
    return Body(start, columns or members[0].filled, values)


def is_year(cell: str) -> bool:
    return bool(re.fullmatch(r"(?:1[89]|2[01])\d\d(?: ?\*+| [a-z])?", cell))


def names_in_figures(row: Row, below: list[Row], body: Body) -> bool:
    """Whether a row of numbers or dates names the columns: years, months, 0, 1, 2 or 400, 410."""
    at = [position for position in body.values if row.shape(position) in VALUES]
    if not at or not below:
        return False
    cells = [row.cell(position) for position in at]
    labelled = len(row.filled) > len(at) or row.filled[0] > body.columns[0]
    under = [other.cell(position) for other in below[:5] for position in at[:20]]
    if all(row.shape(position) == "date" and body.values[position] == "number" for position in at):
        return True
    if all(map(is_year, cells)) and sum(map(is_year, under)) <= len(under) / 4:
        years = [int(cell[:4]) for cell in cells]
        neighbours = all(0 < abs(b - a) <= 10 for a, b in pairwise(years))
        alike = any(_PLAIN.fullmatch(cell) and 500 < float(cell) < 5000 for cell in under)
        return labelled or (len(at) > 1 and (neighbours or not alike))
    if cells == list(map(str, range(len(cells)))) and len(cells) > 1:
        whole = any(cell.lstrip("-").isdigit() for cell in under)
        if not whole or row.filled[0] > body.columns[0]:
            return True
    if any(_rises([other.cell(position) for position in at]) for other in below[:5]):
        return False
    # Wavelengths or times, unless the rows below hold numbers of the same size.
    if not _rises(cells) or len(at) < (4 if labelled else 6):
        return False
    sizes = [float(cell) for cell in under if _PLAIN.fullmatch(cell)]
    ends = sorted([float(cells[0]), float(cells[-1])])
    return len(at) > 11 or not any(ends[0] <= size <= ends[1] for size in sizes)


def _rises(cells: list[str]) -> bool:
    """Whether three or more plain numbers rise, or fall, at every step."""
    if len(cells) < 3 or not all(map(_PLAIN.fullmatch, cells)):
        return False
    steps = [after - before for before, after in pairwise(map(float, cells))]
    return min(steps) > 0 or max(steps) < 0
