"""A page and Prometheus metrics for one or more daemons."""
