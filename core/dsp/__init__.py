"""Filters, spectra, timing, carrier and equaliser: the parts that modems are built from."""
