"""FSK and AFSK in I/Q, read by a sequence search on the phase: see docs/methods/sequence-detection.md."""
