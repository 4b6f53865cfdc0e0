"""Front ends: oversampled signal in, a few values for each symbol out."""
