"""What both daemons share. A message goes from an `Input` to its `Stream`, and on to that one's `Handler`."""
