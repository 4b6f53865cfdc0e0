"""Takes out of a segment's samples what disturbs the signal. Samples are (antennas, n), real or complex."""
