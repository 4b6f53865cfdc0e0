"""What `pfdemod gen` makes, and where it sends it."""
