"""The published experiments, repeated."""
