"""Live sources of samples: radios that are reached over a socket, or through a program's output."""
