"""Chooses the potential function's shape from the window: plane, metric, width and calibration."""
