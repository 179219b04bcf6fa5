"""What the exact fit makes of each row."""

import numpy as np
import pandas as pd

from linreg.blocks import Block
from linreg.design import Array
from linreg.problem import Problem
from linreg.reading import Table

ALONE = 1 - 1e-8
"""The leverage of a row that alone settles some coefficient, such as a level's only row."""
STREAMED_ROWS = 200_000
WORST_ROWS = 20


def residuals(problem: Problem, block: Block) -> tuple[Array, Array, Array]:
    """X, the fitted values and y less them; on the log scale for a logged target."""
    target, basis = problem.design.target, problem.basis
    matrix = basis.matrix(block.values)
    relative = matrix @ problem.exact.theta
    missed = target.transform(block.values[target.name]) - basis.origin[-1] - relative
    return matrix, relative + basis.origin[-1], missed


def row_table(problem: Problem) -> pd.DataFrame:
    """A row for each row used, under its number; `position` counts the rows used from 0.

    Of a file too big for memory, only evenly spaced rows and the most extreme ones are kept.
    """
    solution = problem.exact
    spare, error = solution.degrees_of_freedom, solution.residual_error
    stride = 1 if isinstance(problem.source, Table) else _stride(problem.rows)

    def of_block(block: Block, start: int) -> pd.DataFrame:
        matrix, fitted, missed = residuals(problem, block)
        leverage = np.minimum(solution.leverage(matrix), 1)
        rest = np.where((leverage < ALONE) & (not problem.perfect), 1 - leverage, np.nan)
        standardised = missed / (error * np.sqrt(rest))
        # The error variance without this row, as a share of that with it.
        without = np.maximum(spare - standardised**2, 1e-24) / (spare - 1 if spare > 1 else np.nan)
        cooks = standardised**2 * leverage / (rest * matrix.shape[1])
        columns = {
            "position": np.arange(start, start + len(block)),
            "fitted": fitted,
            "residual": missed,
            "leverage": leverage,
            "standardised": standardised,
            "studentised": standardised / np.sqrt(without),
            "cooks_distance": cooks,
        }
        table = pd.DataFrame(columns, index=block.index.rename("row"), copy=False)
        if stride > 1:
            kept = (columns["position"] % stride == 0) | (leverage >= ALONE)
            kept[np.argmax(np.where(leverage < ALONE, leverage, 0))] = True
            kept[np.argsort(np.nan_to_num(cooks))[-WORST_ROWS:]] = True
            table = table[kept]
        return table

    return pd.concat(problem.on_blocks(of_block))


def evenly_spaced(problem: Problem, rows: pd.DataFrame, most: int) -> pd.DataFrame:
    """Some of the row table's rows: the same ones, whether or not the table was streamed."""
    stride = _stride(problem.rows)
    return rows[rows["position"] % (stride * (problem.rows // stride // most + 1)) == 0]


def _stride(rows: int) -> int:
    return rows // STREAMED_ROWS + 1
