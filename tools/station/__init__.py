"""`pfdemod run` as a whole station: its config file, and the daemon with a dashboard beside it."""
