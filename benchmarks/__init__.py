"""Speed, memory and error rates beside peers. `python -m benchmarks` runs them all."""

import os

# Before numpy loads: every figure is for one thread.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
