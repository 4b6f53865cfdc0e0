"""IL2P, the Improved Layer 2 Protocol (Carrillo), versions 0.4 and 0.6. Its frames are AX.25 packets."""
