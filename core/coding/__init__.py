"""Codes that lie between a frame's bits and the symbols on the line."""
