"""Keeps compiled kernels from one start to the next."""
