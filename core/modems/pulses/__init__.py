"""Bursts that have no clock to recover: they are read as the widths of their pulses and gaps."""
