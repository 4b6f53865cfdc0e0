"""Frames with content, for tests."""

SHIP = bytes.fromhex("0448cb6fe01fc7afe3774f9b76aaf0fd10460008bf")


def ui(line):
    """The AX.25 frame of a monitor line."""
    addresses, _, text = line.partition(":")
    source, destination, *path = addresses.replace(">", ",").split(",")
    frame = bytearray()
    for address in destination, source, *path:
        call, _, ssid = address.partition("-")
        frame += bytes(2 * ord(letter) for letter in call.ljust(6)) + bytes([0x60 + 2 * int(ssid or 0)])
    frame[-1] |= 1
    return bytes(frame) + b"\x03\xf0" + text.encode()
