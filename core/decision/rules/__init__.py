"""Decision rules: samples in, llr values out."""
