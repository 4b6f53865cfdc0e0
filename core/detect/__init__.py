"""Finding emissions: what is on the air, where and when."""
