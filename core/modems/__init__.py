"""One file for each modulation: a segment of samples in, a few values for each symbol out."""
