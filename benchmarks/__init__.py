"""Speed, memory and error rates beside peers. `python -m benchmarks` runs them all."""
