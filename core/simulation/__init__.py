"""Simulated channels, and the receivers to compare with."""
