"""What rtl_433 is fed, and what it answers.

Its pulse files cannot carry FSK, so a burst is made again as clean I/Q. It says nothing when it has finished
with one, so each is followed by a marker, for which it is given a decoder.
"""

import shlex
from typing import Any

import numpy as np

from pfdemod.core.arrays import Bits, Doubles
from pfdemod.core.errors import SettingsError
from pfdemod.core.modems.pulses.train import Train

RATE = 1_000_000  # ten samples for a chip of wireless M-Bus
BLOCK = 1 << 17  # samples: it reads no fewer at a time
SIZE, SHIFT = 100, 60_000  # of the carrier that is made, in steps of a byte and in Hz
SILENT = 0x8080
END_GAP = 0.102  # seconds, after which it takes any burst to be over
LEAD_IN, LAST_PULSE = 0.002, 12e-6

MARKER = "pfdemod-marker"
_MARKER_BITS = "1011000111010010"
_MARKER_DECODER = f"n={MARKER},m=OOK_PWM,s=30,l=70,r=200,t=15,bits=16,match={{16}}{int(_MARKER_BITS, 2):04x}"

NOT_CONTENT = {"time", "mod", "freq", "freq1", "freq2", "rssi", "snr", "noise"}
CHECK_BITS = {"CRC": 8, "DIGEST": 8, "CHECKSUM": 4, "PARITY": 1}  # a sum misses many pairs of errors

# Each takes a value. The rest choose a radio, or outputs that would get messages which nothing vouches for.
_ALLOWED = ("-R", "-X", "-C", "-K", "-M", "-c")
_ALLOWED_META = ("protocol", "noprotocol", "bits", "newmodel", "oldmodel")


def user_options(text: str) -> tuple[str, ...]:
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise SettingsError(f"rtl-433 = {text!r} cannot be split into words: {error}") from None
    options: list[str] = []
    while words:
        word = words.pop(0)
        flag, value = word[:2], word[2:] or (words.pop(0) if words else "")
        if flag not in _ALLOWED or not value or (flag == "-M" and value not in _ALLOWED_META):
            raise SettingsError(
                f"rtl-433 cannot take {f'{flag} {value}'.strip()!r}, since it only names what pfdemod hears. "
                "Give -R, -X, -C, -K or -c with a value, or -M protocol."
            )
        options += flag, value
    return tuple(options)


def arguments(options: tuple[str, ...]) -> list[str]:
    """`-c 0` keeps it from the config files that it would look for, and `-r` from any radio."""
    ours = f"-s {RATE} -Y minmax -M time:rel -F json -X {_MARKER_DECODER} -r cu8:-"
    return ["-c", "0", *options, *ours.split()]


def as_samples(train: Train) -> bytes:
    """With its marker, in whole blocks of cu8."""
    marker = np.array([(30e-6, 70e-6) if bit == "1" else (70e-6, 30e-6) for bit in _MARKER_BITS]).ravel()
    burst = _shifted(train.widths) if train.modulation == "fsk" else _keyed(train.widths)
    parts = [_silence(LEAD_IN), burst, _silence(END_GAP), _keyed(marker), _silence(0.012)]
    parts.append(np.full(-sum(map(len, parts)) % BLOCK, SILENT, "<u2"))
    return np.concatenate(parts).tobytes()


def content(message: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in message.items() if key not in NOT_CONTENT}


def _silence(seconds: float) -> Any:
    return np.full(round(seconds * RATE), SILENT, "<u2")


def _keyed(widths: Doubles) -> Any:
    return np.repeat(np.resize(np.array([SILENT + SIZE, SILENT], "<u2"), len(widths)), _lengths(widths))


def _shifted(widths: Doubles) -> Any:
    """It takes a gap to be over only when a pulse begins."""
    widths = np.append(widths[:-1], LAST_PULSE)
    turns = np.repeat(np.resize([SHIFT / RATE, -SHIFT / RATE], len(widths)), _lengths(widths)).cumsum()
    reals: Bits = (SIZE * np.exp(2j * np.pi * turns).view(np.float64) + 128.5).astype(np.uint8)
    return reals.view("<u2")


def _lengths(widths: Doubles) -> Any:
    return np.diff(np.rint(widths.cumsum() * RATE).astype(np.int64), prepend=0)
