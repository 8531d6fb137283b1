"""The two kinds of array that kernels take. Each other dtype would compile a kernel again."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
