"""Several radios that share no clock: where they hear the same, and what they make of it together."""
