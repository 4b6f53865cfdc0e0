"""One signal of a known mode, from samples to bits and frames."""
