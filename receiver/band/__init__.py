"""Wide I/Q, cut into a channel for each signal."""
