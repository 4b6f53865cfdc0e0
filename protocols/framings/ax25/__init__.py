"""AX.25: NRZI, HDLC and a CRC, with or without the G3RUH scrambler."""
