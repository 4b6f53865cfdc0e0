"""One stream's way from samples to bits and frames. Empty, so that `settings` loads without numba."""
