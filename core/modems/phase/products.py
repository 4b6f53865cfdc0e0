"""A product of thin matrices. BLAS would wake its threads, which on a busy machine costs ten times more."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.jit import summing_kernel


@summing_kernel
def product(left: NDArray[Any], right: NDArray[Any]) -> NDArray[Any]:
    """left @ right"""
    out = np.zeros((left.shape[0], right.shape[1]), left.dtype)
    for row in range(left.shape[0]):
        for k in range(left.shape[1]):
            factor = left[row, k]
            for column in range(right.shape[1]):
                out[row, column] += factor * right[k, column]
    return out
