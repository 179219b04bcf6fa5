"""The part of a source that a model uses: its columns, less the rows with gaps or left out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import pandas as pd

from linreg.base import words
from linreg.base.errors import InputError
from linreg.reading.table import Part, Source
from linreg.rows.blocks import Block, split
from linreg.rows.filtering import Executor as Executor
from linreg.terms.design import Design
from linreg.terms.spec import Spec


@dataclass(frozen=True)
class PlacedPart:
    """A part that knows the position of its first row among the rows used."""

    load: Part
    start: int

    def __call__(self) -> pd.DataFrame:
        return self.load()


@dataclass(frozen=True, eq=False)
class Selection:
    """Every pass over the rows goes through here. The spec is resolved."""

    source: Source
    spec: Spec
    executor: Executor = map
    carried: tuple[str, ...] = ()
    """Further columns that blocks hold, as keys. A gap in one of them costs no row."""
    filtered: Source | None = None

    @property
    def kept(self) -> Source:
        """The rows that pass the spec's filter. `source` stays whole, for fits with another."""
        return self.filtered or self.source

    @cached_property
    def parts(self) -> Sequence[Part]:
        names = [*(self.spec.features or ()), str(self.spec.target), *self.carried]
        names += [self.spec.weights] if self.spec.weights else []
        return self.kept.parts(list(dict.fromkeys(names)))

    def map[T](self, function: Callable[[Part], T]) -> Iterable[T]:
        return self.executor(function, self.parts)

    def map_placed[T](
        self, function: Callable[[PlacedPart], T], starts: Sequence[int]
    ) -> Iterable[T]:
        return self.executor(function, list(map(PlacedPart, self.parts, starts, strict=True)))

    def blocks(self, design: Design, rows: int, compact: bool = False) -> Iterator[Block]:
        """The `rows` rows used, in order."""
        for part in self.parts:
            yield from self.blocks_of(part, design, rows, compact)

    def blocks_of(self, part: Part, design: Design, rows: int, compact: bool) -> Iterator[Block]:
        if rows == self.kept.row_count:
            return filter(len, split(design, part(), compact=compact))
        return complete_blocks(design, self.spec.exclude, part, compact)

    def check_rows(self, rows: int) -> None:
        if rows < 2:
            raise too_few_rows(rows, *self.notes(rows))

    def notes(self, rows: int) -> list[str]:
        """Why only `rows` rows are used."""
        if rows == self.kept.row_count and not self.spec.exclude:
            return []
        found = list(self.map(partial(_losses, self.spec)))
        excluded = [row for part, _, _ in found for row in part]
        unread = (entry.row for entry in self.source.left_out)
        unknown = sorted(set(self.spec.exclude).difference(excluded, unread))
        if unknown and self.spec.only:
            whole = self.source.parts([str(self.spec.target)])
            elsewhere = self.executor(partial(_among, unknown), whole)
            unknown = sorted(set(unknown).difference(*elsewhere))
        if unknown:
            raise InputError(f"The table has no {words.rows(unknown)} to leave out.")
        notes = []
        if excluded:
            notes.append(f"Left out by number: {words.rows(excluded, 20)}.")
        if lost := self.kept.row_count - rows - len(excluded):
            gaps = sum((counts for _, counts, _ in found[1:]), found[0][1])
            where = [f"“{name}” ({n:,})" for name, n in gaps[gaps > 0].items()]
            first = [row for _, _, part in found for row in part]
            cause = "a gap or a weight of 0" if gaps.get(self.spec.weights) else "a gap"
            notes.append(
                f"{words.count(lost, 'row')} left out for {cause} in {words.listing(where)}: "
                f"{words.rows(first, total=lost)}."
            )
        return notes

    def unused_rows(self) -> pd.DataFrame:
        """Each row that the model does not use, with the reason."""
        return pd.concat(self.map(partial(_unused, self.spec)))


def complete_blocks(
    design: Design, exclude: Sequence[int], part: Part, compact: bool
) -> Iterator[Block]:
    """The rows of one part that the model uses."""
    blocks = split(design, part(), exclude, compact=compact)
    return filter(len, (block.complete(design.variables, design.weights) for block in blocks))


def too_few_rows(rows: int, *causes: str) -> InputError:
    found = "there is only 1" if rows else "there are none"
    return InputError(" ".join([f"A fit needs at least 2 rows, and {found}.", *causes]))


def _among(rows: Sequence[int], part: Part) -> list[int]:
    return list(part().index.intersection(rows))


def _gaps(spec: Spec, frame: pd.DataFrame) -> pd.DataFrame:
    """The cells that cost their row."""
    gaps = frame.isna()
    if spec.fill_gaps:
        gaps[list(spec.features or ())] = False
    if spec.weights:
        gaps[spec.weights] |= frame[spec.weights] == 0
    return gaps


def _losses(spec: Spec, part: Part) -> tuple[list[int], pd.Series, list[int]]:
    """The rows left out on request, the gaps in each column, and the first rows with a gap."""
    frame = part()
    excluded = frame.index.isin(spec.exclude)
    gaps = _gaps(spec, frame)[~excluded] if spec.exclude else _gaps(spec, frame)
    return frame.index[excluded].tolist(), gaps.sum(), gaps.index[gaps.any(axis=1)][:5].tolist()


def _unused(spec: Spec, part: Part) -> pd.DataFrame:
    gaps, exclude = _gaps(spec, part()), spec.exclude
    gaps = gaps[gaps.any(axis=1) | gaps.index.isin(exclude)]
    reasons = "a gap in “" + gaps.idxmax(axis=1).astype(str) + "”"
    reasons = reasons.replace(f"a gap in “{spec.weights}”", "a weight of 0")
    return (
        reasons.mask(gaps.index.isin(exclude), "as you asked")
        .rename_axis("row")
        .reset_index(name="reason")
    )
