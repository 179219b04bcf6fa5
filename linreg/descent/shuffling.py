"""The rows, scaled and shuffled once, for the methods that visit them one by one.

Reading rows in a fresh random order each epoch spends most of its time on cache misses. So they
are shuffled once into a shard, and each epoch reorders runs of neighbours. Rows too many for memory
are dealt at random onto several shards on disk, so that a sorted file is as good as a shuffled one.
"""

import math
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from linreg.base.errors import InputError
from linreg.base.files import writing
from linreg.base.values import Array
from linreg.descent.scaling import Coordinates
from linreg.descent.scattering import Positions, shuffled
from linreg.reading.table import Table

SHARD_BYTES = 64_000_000
CACHED_CELLS = 200_000


def run_length(rows: int, width: int) -> int:
    """How many neighbours stay together in an epoch: 1 while the rows fit in the cache."""
    return 1 if rows * width <= CACHED_CELLS else max(1, 2048 // width)


def places(rows: int, seed: int) -> Positions:
    """Where each row lands in a shard in memory."""
    return shuffled(rows, 1, -1 - seed)


def in_memory(coordinates: Coordinates, seed: int) -> Array:
    problem = coordinates.problem
    width = len(problem.design.parameter_names) + 1
    if (needed := 8 * problem.rows * width) > psutil.virtual_memory().available:
        raise InputError(
            f"Descent on {problem.rows:,} rows of {width:,} columns needs {needed / 1e9:.1f} GB, "
            "which is more than is free. Use fewer rows or inputs."
        )
    shard, where = np.empty((problem.rows, width)), places(problem.rows, seed)
    problem.on_blocks(
        lambda block, start: coordinates.fill(block, where[start : start + len(block)], shard)
    )
    return shard


class ShuffleBuffer:
    """The rows of [X | y]: `whole` in memory, or in temporary files until `close`."""

    def __init__(self, coordinates: Coordinates, batch_size: int, seed: int, whole: bool) -> None:
        problem = coordinates.problem
        self._random = np.random.default_rng(seed)
        self._width = len(problem.design.parameter_names) + 1
        size = 8 * problem.rows * self._width
        roomy = isinstance(problem.source, Table) and size < psutil.virtual_memory().available / 2
        self._files: list[Path] = []
        self.whole: Array | None = None
        if size <= SHARD_BYTES or roomy or whole:
            self.whole = in_memory(coordinates, seed)
            return
        advice = f"Set TMPDIR to a folder with {math.ceil(size / 1e6):,} MB free."
        with writing("the shuffled rows to the temporary folder", advice):
            self._folder = TemporaryDirectory(prefix="linreg-")
            try:
                self._deal(coordinates, math.ceil(size / SHARD_BYTES), batch_size)
            except BaseException:
                self.close()
                raise

    def epoch(self) -> Iterator[Array]:
        """Every shard once, in a random order."""
        if self.whole is not None:
            yield self.whole
            return
        for number in self._random.permutation(len(self._files)):
            yield self._load(self._files[number])

    def close(self) -> None:
        if self.whole is None:
            self._folder.cleanup()

    def _load(self, file: Path) -> Array:
        return np.fromfile(file).reshape(-1, self._width)

    def _deal(self, coordinates: Coordinates, count: int, batch_size: int) -> None:
        files = [Path(self._folder.name) / str(number) for number in range(count)]
        for block in coordinates.problem.blocks():
            rows = np.ascontiguousarray(self._random.permutation(coordinates.rows(block)))
            for number, share in zip(
                self._random.permutation(count), np.array_split(rows, count), strict=True
            ):
                with files[number].open("ab") as file:
                    file.write(share.data)
        # Each shard passes its odd rows on, so that an epoch has only one short batch.
        odd = np.empty((0, self._width))
        for path in files:
            rows = self._random.permutation(np.concatenate([odd, self._load(path)]))
            even = len(rows) if path == files[-1] else len(rows) // batch_size * batch_size
            path.write_bytes(rows[:even].data)
            odd = rows[even:].copy()
            self._files += [path] if even else []
