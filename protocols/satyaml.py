"""gr-satellites' descriptions of satellites (SatYAML): text in, transmitters out."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from pfdemod.core.errors import SettingsError
from pfdemod.protocols.framings.framing import Framing
from pfdemod.protocols.framings.registry import named
from pfdemod.protocols.transport import Transport

MAX_BYTES = 1 << 18
MAX_TRANSMITTERS = 64

_MODULATIONS = ("afsk", "fsk", "bpsk", "dbpsk")
_CCSDS_KEYS = {
    "frame size": "frame-size",
    "RS interleaving": "depth",
    "RS basis": "basis",
    "scrambler": "scrambler",
    "precoding": "precoding",
}
_CALLSIGN = {"callsign": "callsign"}
_NAMESAKES = (  # of our descriptions
    "3CAT-1", "AALTO-1", "BINAR-1", "BINAR-2", "DIY-1", "FORESAIL-1", "FOSSASAT", "Grizu-263A", "Lucky-7",
    "SPINO", "TT-64",
)  # fmt: skip
# For each of its framings: our name, the options that it implies, and the keys that give further ones.
_FRAMINGS: dict[str, tuple[str, dict[str, object], dict[str, str]]] = {
    "AX.25": ("ax25", {}, {}),
    "AX.25 G3RUH": ("ax25", {"scrambler": "g3ruh"}, {}),
    "AX100 ASM+Golay": ("ax100-golay", {}, {"scrambler": "scrambler"}),
    "AX100 Reed Solomon": ("ax100-rs", {}, {}),
    "U482C": ("u482c", {}, {}),
    "CCSDS Reed-Solomon": ("ccsds-rs", {}, _CCSDS_KEYS),
    "CCSDS Concatenated": ("ccsds-concatenated", {}, _CCSDS_KEYS | {"convolutional": "convolutional"}),
    "AO-40 FEC": ("ao40", {}, {}),
    "AO-40 FEC short": ("ao40-short", {}, {}),
    "AO-40 FEC CRC-16-ARC": ("ao40", {"crc": True}, {}),
    "AO-40 FEC CRC-16-ARC short": ("ao40-short", {"crc": True}, {}),
    "USP": ("usp", {}, {}),
    "Reaktor Hello World": ("reaktor", {}, {}),
    "Light-1": ("light-1", {}, {}),
    "GEOSCAN": ("geoscan", {}, {"frame size": "frame-size"}),
    "Endurosat": ("endurosat", {}, {}),
    "OpenLST": ("openlst", {}, {}),
    "Mobitex": ("mobitex", {}, {}),
    "Mobitex-NX": ("mobitex", {"variant": "nx"}, _CALLSIGN),
    "BEESAT-1": ("mobitex", {"variant": "beesat-1"}, {}),
    "BEESAT-9": ("mobitex", {"variant": "beesat-9"}, _CALLSIGN),
    **{name: (name.lower(), {}, {}) for name in _NAMESAKES},
    # These are not gr-satellites'.
    "FX.25": ("fx25", {}, {}),
    "IL2P": ("il2p", {}, {}),
    "AIS": ("ais", {}, {}),
}
# What keeps its other framings from being a description.
_LACKING = {
    "a repeat-accumulate code": ("SMOG-P RA", "SMOG-1 RA", "MRC-100 RA"),
    "interleaved BCH codes": ("S-NET", "SALSAT"),
    "a convolutional code in a layout of its own": ("AAUSAT-4", "AX5043", "HSU-SAT1", "LilacSat-1"),
    "Reed-Solomon in a layout of its own": (
        "AISTECHSAT-2", "Astrocast FX.25 NRZ", "Astrocast FX.25 NRZ-I", "ESEO", "NuSat", "OPS-SAT", "QUBIK",
        "Swiatowid",
    ),
    "a size that is looked up from a type": ("HADES-D", "HADES-R", "NGHam", "NGHam no Reed Solomon"),
    "a check, or noise would pass for frames": ("CCSDS Uncoded", "SMOG-P Signalling", "SMOG-1 Signalling"),
    "a CRC that leaves out bytes in the middle": ("IDEASSat", "SanoSat"),
    "its own variant of HDLC": ("UA01", "YUSAT"),
}  # fmt: skip
_TRANSPORTS = {
    "kiss": Transport(has_command=True),
    "kiss no control byte": Transport(),
    "kiss ks-1q": Transport(header=3),
    "tm kiss": Transport(header=6, virtual_channels=()),
    "tm short kiss": Transport(header=5, virtual_channels=()),
}
VIRTUAL_CHANNELS = range(8)


@dataclass(frozen=True)
class Transmitter:
    label: str
    modulation: str
    baud: float
    framing: Framing
    frequency: float | None = None  # Hz
    transports: tuple[Transport, ...] = ()  # of packets within its frames
    frames_are_data: bool = True  # and not only what carries those


@dataclass(frozen=True)
class Satellite:
    name: str
    transmitters: tuple[Transmitter, ...]
    undecodable: tuple[str, ...] = ()  # the others, each with its label and the cause
    norad: int | None = None
    decoder_names: tuple[str, ...] = ()  # under which SatNOGS may have a decoder for it, the likeliest first


def names_in(text: bytes) -> list[str]:
    """Its name, its other names and its NORAD number."""
    document = _document(text)
    names = [
        _text(document.get("name")),
        _text(document.get("norad")),
        *_texts(document.get("alternative_names")),
    ]
    return list(filter(None, names))


def parse(text: bytes) -> Satellite:
    if not (satellite := described(text)).transmitters:
        raise SettingsError(f"none of its transmitters can be decoded. {'; '.join(satellite.undecodable)}")
    return satellite


def described(text: bytes) -> Satellite:
    """Even if none of its transmitters can be decoded."""
    document = _document(text)
    listed = document.get("transmitters")
    if not isinstance(listed, Mapping) or not 0 < len(listed) <= MAX_TRANSMITTERS:
        raise SettingsError(f"it needs `transmitters`, with from 1 to {MAX_TRANSMITTERS} under their labels")
    transports = _transports(document.get("transports"))
    transmitters, undecodable = [], []
    for label, keys in listed.items():
        try:
            transmitters.append(_transmitter(_text(label), keys, transports))
        except SettingsError as error:
            undecodable.append(f"{_text(label)!r}: {error}")
    name, number = _text(document.get("name")), _text(document.get("norad"))
    norad = int(number) if re.fullmatch(r"0*[1-9][0-9]{0,8}", number) else None
    names = _text(document.get("satnogs_decoder")), name, *_texts(document.get("alternative_names"))
    return Satellite(name, tuple(transmitters), tuple(undecodable), norad, names)


def _document(text: bytes) -> Mapping[Any, Any]:
    if len(text) > MAX_BYTES:
        raise SettingsError(f"it is over {MAX_BYTES:,} bytes, too large for SatYAML")
    import yaml  # only here, since every command's settings import this module

    try:
        document = yaml.safe_load(text)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise SettingsError(f"it is not valid YAML: {' '.join(str(error).split()):.300}") from None
    except (ArithmeticError, AttributeError, LookupError, TypeError):  # PyYAML lets these through
        raise SettingsError("it is not valid YAML: a value is too large, or does not suit its tag") from None
    if not isinstance(document, Mapping):
        raise SettingsError("it is not SatYAML, which has keys such as `name` and `transmitters`")
    return document


def _transports(listed: object) -> dict[str, Transport]:
    """Those that are known, by their labels."""
    transports = {}
    for label, keys in listed.items() if isinstance(listed, Mapping) else ():
        if isinstance(keys, Mapping) and (known := _TRANSPORTS.get(_text(keys.get("protocol")).lower())):
            if known.virtual_channels is not None:
                given = _texts(keys.get("virtual_channels"))
                known = replace(known, virtual_channels=tuple(n for n in VIRTUAL_CHANNELS if str(n) in given))
            transports[_text(label)] = known
    return transports


def _transmitter(label: str, keys: object, transports: Mapping[str, Transport]) -> Transmitter:
    if not isinstance(keys, Mapping):
        raise SettingsError("it has no keys")
    modulation, framing = _text(keys.get("modulation")), _text(keys.get("framing"))
    if modulation.lower() not in _MODULATIONS:
        raise SettingsError(f"the modulation {modulation!r} is not supported")
    known = next((each for name, each in _FRAMINGS.items() if name.lower() == framing.lower()), None)
    if known is None:
        needs = next((f": it needs {what}" for what, names in _LACKING.items() if framing in names), "")
        raise SettingsError(f"the framing {framing!r} is not supported{needs}")
    if not (baud := _number(keys.get("baudrate"))):
        raise SettingsError("it needs a baudrate, from 1 up")
    name, implied, further = known
    given = {ours: _text(keys[key]).replace(" ", "-") for key, ours in further.items() if keys.get(key)}
    carried = [transports.get(each) for each in _texts(keys.get("transports"))]
    return Transmitter(
        label,
        modulation.lower(),
        baud,
        named(name, implied | given),
        _number(keys.get("frequency")),
        tuple(dict.fromkeys(filter(None, carried))),
        frames_are_data=bool(keys.get("data")) or not carried or None in carried,
    )


def _texts(values: object) -> list[str]:
    return list(map(_text, values)) if isinstance(values, list) else []


def _text(value: object) -> str:
    """Of a plain value only: aliases can make a list vast."""
    is_plain = isinstance(value, str | float) or (isinstance(value, int) and value.bit_length() <= 64)
    return str(value).strip()[:100] if is_plain else ""


def _number(value: object) -> float | None:
    try:
        number = float(_text(value))  # to YAML, 435e6 is text
    except ValueError:
        return None
    return number if 1 <= number < 1e12 else None
