"""`inspect`: the bursts in a recording, and the formats of the devices that sent them."""
