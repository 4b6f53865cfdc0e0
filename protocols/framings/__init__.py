"""One module for each framing: llr values in, checked frames out."""
