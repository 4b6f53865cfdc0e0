"""Speed, memory and error rates beside peers. `python -m benchmarks` runs them all."""

import os
import sys
from pathlib import Path

# Before numpy loads: every figure is for one thread.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# Their helpers go by bare names, since satnogs-decoders installs a package called `tests`.
sys.path.append(str(Path(__file__).parents[1] / "tests"))
