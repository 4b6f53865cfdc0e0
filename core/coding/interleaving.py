"""Block interleavers. The values may be bits or llr values."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Value = TypeVar("Value", bound=np.generic)


def transposed(values: NDArray[Value], columns: int) -> NDArray[Value]:
    """Written in rows of this many, and read by columns. Doing so with the number of rows undoes it."""
    return values.reshape(-1, columns).T.ravel()


def cc11xx(symbols: NDArray[Value]) -> NDArray[Value]:
    """TI's note DN504: pairs of symbols in squares of four by four. It undoes itself."""
    return symbols.reshape(-1, 4, 4, 2)[:, ::-1, ::-1].transpose(0, 2, 1, 3).ravel()
