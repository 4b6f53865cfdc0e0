"""The work of `decode` and `feed`."""
