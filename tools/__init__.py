"""What people run: the command line, generators, dashboards and studies."""
