"""Finding out what is on the air, and reading it."""
