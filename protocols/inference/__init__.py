"""Works out the format of packets that nobody has described, from the bits of some of them."""
