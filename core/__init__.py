"""Numerics: arrays in, arrays out. No sockets, files or clocks."""
