"""Several inputs that hear one transmitter, as one receiver."""
