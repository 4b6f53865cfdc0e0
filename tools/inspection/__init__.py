"""`pfdemod inspect`: reads the recordings, and shows what was found in them."""
