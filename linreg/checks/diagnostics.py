"""What the exact fit makes of each row."""

import numpy as np
import pandas as pd

from linreg.base.values import Array
from linreg.reading import Table
from linreg.rows.blocks import Block
from linreg.solving.huber import TUNING
from linreg.solving.optimum import Optimum
from linreg.terms.sparse import SparseMatrix

ALONE = 1 - 1e-8
"""The leverage of a row that alone settles some coefficient, such as a level's only row."""
STREAMED_ROWS = 200_000
WORST_ROWS = 20


def residuals(optimum: Optimum, block: Block) -> tuple[Array | SparseMatrix, Array, Array]:
    """X, the fitted values and y less them; on the log scale for a logged target.

    With weights, each row of X and its residual are multiplied by the root of its weight.
    """
    target, basis = optimum.design.target, optimum.problem.basis
    matrix = basis.compact(block.values)
    relative = matrix @ optimum.exact.theta
    missed = target.transform(block.values[target.name]) - basis.origin[-1] - relative
    if (roots := optimum.problem.root_weights(block)) is not None:
        matrix, missed = matrix * roots[:, None], missed * roots
    return matrix, relative + basis.origin[-1], missed


def row_table(optimum: Optimum) -> pd.DataFrame:
    """A row for each row used, under its number; `position` counts the rows used from 0.

    Of a file too big for memory, only evenly spaced rows and the most extreme ones are kept.
    """
    solution = optimum.exact
    degrees_of_freedom, error = solution.degrees_of_freedom, solution.residual_error
    if threshold := optimum.criterion.threshold:
        error = threshold / TUNING
    stride = 1 if isinstance(optimum.problem.source, Table) else _stride(optimum.problem.rows)

    def of_block(block: Block, start: int) -> pd.DataFrame:
        matrix, fitted, missed = residuals(optimum, block)
        leverage = np.minimum(optimum.leverage(matrix), 1)
        rest = np.where((leverage < ALONE) & (not optimum.perfect), 1 - leverage, np.nan)
        standardised = missed / (error * np.sqrt(rest))
        # The error variance without this row, as a share of that with it.
        without = np.maximum(degrees_of_freedom - standardised**2, 1e-24) / (
            degrees_of_freedom - 1 if degrees_of_freedom > 1 else np.nan
        )
        cooks = (
            standardised**2
            * leverage
            / (rest * (solution.effective_parameters or len(solution.theta)))
        )
        roots = optimum.problem.root_weights(block)
        columns = {
            "position": np.arange(start, start + len(block)),
            "fitted": fitted,
            "residual": missed if roots is None else missed / roots,
            "leverage": leverage,
            "standardised": standardised,
            "studentised": standardised / np.sqrt(without),
            "cooks_distance": cooks,
        }
        if threshold:  # Both say what leaving a row out does to a sum of squares.
            columns |= dict.fromkeys(["studentised", "cooks_distance"], np.full(len(block), np.nan))
        table = pd.DataFrame(columns, index=block.index.rename("row"), copy=False)
        if stride > 1:
            kept = (columns["position"] % stride == 0) | (leverage >= ALONE)
            kept[np.argmax(np.where(leverage < ALONE, leverage, 0))] = True
            kept[np.argsort(np.nan_to_num(cooks))[-WORST_ROWS:]] = True
            table = table[kept]
        return table

    return pd.concat(optimum.problem.on_blocks(of_block, compact=True))


def _stride(rows: int) -> int:
    return rows // STREAMED_ROWS + 1
