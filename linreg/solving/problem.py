"""A table and a spec, ready for any method."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, zip_longest

import numpy as np
from numpy.typing import ArrayLike

from linreg.base.threads import blas_for, in_threads
from linreg.base.values import Array
from linreg.reading.table import Source
from linreg.rows.blocks import Block, join, split
from linreg.rows.selection import Selection
from linreg.solving.summary import Summary
from linreg.terms.basis import Basis
from linreg.terms.design import Design
from linreg.terms.spec import Spec
from linreg.terms.variables import Variable

SAMPLE_ROWS = 2_000


@dataclass(frozen=True, eq=False)
class Problem:
    """Rows, terms and their summary, but no answer. A very wide problem has no summary."""

    selection: Selection
    basis: Basis
    rows: int
    mean: Array
    """Of each kept term's column, and last of the target's; so is `spread`."""
    spread: Array
    notes: tuple[str, ...] = ()
    summary: Summary | None = None
    starts: tuple[int, ...] = ()
    """With a summary: the position of each part's first row among the rows used."""
    seconds: float = 0.0
    """How long all this took to work out."""
    redundancies: tuple[tuple[str, ...], ...] = ()
    """For each term that is set aside: its input, and then the inputs that it follows from."""

    @property
    def design(self) -> Design:
        return self.basis.design

    @property
    def source(self) -> Source:
        return self.selection.source

    @property
    def spec(self) -> Spec:
        return self.selection.spec

    @property
    def baseline_cost(self) -> float:
        """The cost of always guessing the mean, or zero if the model has no intercept."""
        centre = 0.0 if self.design.intercept else self.mean[-1]
        return float(self.spread[-1] ** 2 + centre**2) / 2

    def squared_cost(self, theta: Array) -> float:
        """J at θ, whatever the loss and the penalty."""
        assert self.summary
        factor = self.summary.measured_from(self.basis.origin).factor
        missed = factor[:, 0 if self.design.intercept else 1 : -1] @ theta - factor[:, -1]
        with np.errstate(over="ignore"):  # A diverged run's is infinite.
            return float(missed @ missed) / (2 * self.rows)

    def root_weights(self, block: Block) -> Array | None:
        """√(weight / mean weight) for each of the block's rows; None without weights."""
        return self.design.root_weights(block.values)

    def blocks(self, *, compact: bool = False) -> Iterator[Block]:
        """The rows used, in order. `compact` blocks are for work that keeps X sparse."""
        return self.selection.blocks(self.design, self.rows, compact)

    def on_blocks[T](
        self, function: Callable[[Block, int], T], *, compact: bool = False
    ) -> list[T]:
        """Call `function` on every core with each block and the position of its first row."""
        found: list[T] = []
        start = 0
        for part in self.selection.parts:
            blocks = list(self.selection.blocks_of(part, self.design, self.rows, compact))
            *starts, start = accumulate(map(len, blocks), initial=start)
            with blas_for(len(self.design.kept)):
                found += in_threads(
                    lambda pair: function(*pair), [*zip(blocks, starts, strict=True)]
                )
        return found

    def take(self, positions: ArrayLike) -> Block:
        """The rows at these positions among the rows used, in rising order."""
        wanted, start, found = np.sort(np.asarray(positions, dtype=np.intp)), 0, list[Block]()
        for part, end in zip_longest(self.selection.parts, self.starts[1:]):
            if found and end is not None and not ((start <= wanted) & (wanted < end)).any():
                start = end  # No need to read this part.
                continue
            if self.rows == self.selection.kept.row_count:  # Then only these rows need encoding.
                frame = part()
                low, high = np.searchsorted(wanted, [start, start + len(frame)])
                found += split(self.design, frame.take(wanted[low:high] - start), compact=True)
                start += len(frame)
                continue
            for block in self.selection.blocks_of(part, self.design, self.rows, compact=True):
                low, high = np.searchsorted(wanted, [start, start + len(block)])
                found.append(block.take(wanted[low:high] - start))
                start += len(block)
        return join(found)

    def carrying(self, names: Iterable[str]) -> Problem:
        """The same problem, whose blocks hold these columns too."""
        return replace(self, selection=replace(self.selection, carried=tuple(names)))

    @cached_property
    def strongest_terms(self) -> list[int]:
        """The kept terms' positions among themselves, those closest to the target first."""
        if self.summary is None:
            return list(range(len(self.design.kept)))
        return np.argsort(-self.summary.explained_alone, kind="stable").tolist()

    @cached_property
    def strongest_inputs(self) -> list[Variable]:
        names = (f.input for j in self.strongest_terms for f in self.design.kept[j].factors)
        return [self.design.inputs[name] for name in dict.fromkeys(names)]

    @cached_property
    def whole_inputs(self) -> tuple[str, ...]:
        """Those whose ends are whole numbers, as are all their values in the first block."""
        numbers = (v for v in self.design.active_inputs if v.kind == "number" and not v.style.time)
        likely = [v for v in numbers if not (v.low % 1 or v.high % 1 or v.style.percent)]
        rows = next(self.blocks()).values if likely else {}
        return tuple(
            v.name for v in likely if (((x := rows[v.name]) == x.round()) | (x == v.fill)).all()
        )

    def draw(self, size: int) -> Block:
        """A seeded sample of the rows used, or all of them if they are no more than `size`."""
        size = min(self.rows, size)
        return self.take(np.random.default_rng(0).choice(self.rows, size, replace=False))

    @cached_property
    def sample(self) -> Block:
        """The rows that charts show."""
        return self.draw(SAMPLE_ROWS)
