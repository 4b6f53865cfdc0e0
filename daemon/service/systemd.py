"""The notify protocol of sd_notify(3): one datagram for each piece of news."""

import contextlib
import math
import os
import socket


def notify(*assignments: str) -> None:
    """Does nothing outside systemd."""
    address = os.environ.get("NOTIFY_SOCKET")
    if not address:
        return
    if address.startswith("@"):
        address = "\0" + address[1:]
    # A manager that is busy or gone must not hold up the signal.
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager, contextlib.suppress(OSError):
        manager.sendto("\n".join(assignments).encode(), socket.MSG_DONTWAIT, address)


def watchdog_seconds() -> float:
    """How long systemd waits for a sign of life."""
    return int(os.environ.get("WATCHDOG_USEC", 0)) / 1e6 or math.inf
