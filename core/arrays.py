"""Names for the array types that signatures use."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
IQ = NDArray[np.complex64]
Bits = NDArray[np.uint8]
Labels = NDArray[np.int8]  # 0 or 1 where the bit is known, -1 where it is not
Indices = NDArray[np.int64]
