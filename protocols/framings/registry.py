"""The framings by name, and their text form: `name:option=value,option=value`, or several joined by `+`.

Light to import: a framing's module is loaded when it is asked for.
"""

from collections.abc import Mapping
from functools import lru_cache
from importlib import import_module

from pfdemod.core.errors import SettingsError
from pfdemod.protocols.framings.framing import Framing
from pfdemod.protocols.framings.several import any_of

_CLASSES = {
    "ax25": "ax25.framing.Ax25",
    "hdlc": "ax25.framing.Hdlc",
    "fx25": "ax25.framing.Fx25",
    "il2p": "il2p.framing.Il2p",
    "ais": "ais.Ais",
    "u482c": "u482c.U482c",
    "ccsds-rs": "ccsds.Ccsds",
    "ccsds-concatenated": "ccsds.Concatenated",
    "ao40": "ao40.Ao40",
    "ao40-short": "ao40.Ao40Short",
    "usp": "usp.Usp",
    "mobitex": "mobitex.Mobitex",
    "packet": "packet.Packet",
}
_DESCRIBED = ("ax100-golay", "ax100-rs", "endurosat", "geoscan", "light-1", "openlst", "reaktor")
NAMES = tuple(sorted((*_CLASSES, *_DESCRIBED)))

_ANY_CCSDS = "frame-size=auto,depth=auto,basis=auto,scrambler=auto,precoding=auto"
# With the modulations on which each is met.
_CANDIDATES = {
    "ais": "fsk",
    "ax25": "afsk fsk bpsk",
    "ax25:scrambler=g3ruh": "afsk fsk bpsk",
    "hdlc": "afsk fsk bpsk",
    "hdlc:scrambler=g3ruh": "afsk fsk bpsk",
    "ax100-golay:scrambler=auto": "fsk",
    "ax100-rs": "fsk",
    "u482c": "afsk fsk",
    f"ccsds-rs:{_ANY_CCSDS}": "fsk bpsk",
    f"ccsds-concatenated:{_ANY_CCSDS},convolutional=auto": "fsk bpsk",
    "ao40": "fsk",
    "ao40-short": "fsk",
    "ao40:nrzi=true": "bpsk",
    "ao40-short:nrzi=true": "bpsk",
    "usp": "fsk",
    "geoscan:frame-size=auto": "fsk",
    "mobitex:variant=auto": "afsk fsk",
    "reaktor": "fsk",
    "light-1": "fsk",
    "endurosat": "fsk",
    "openlst": "fsk",
    "il2p": "afsk fsk",
    "il2p:nrzi=true": "bpsk",
}

FramingLike = str | Framing | Mapping[str, object]  # text, a value, or the table of a TOML description


def candidates(modulation: str | None = None) -> tuple[Framing, ...]:
    """For a blind search: framings that need no option, and between them read all that have a name."""
    texts = [text for text, met in _CANDIDATES.items() if modulation in (None, *met.split())]
    return tuple(map(_parsed, texts))


def framing_of(given: FramingLike) -> Framing:
    return any_of(framings_of(given))


def framings_of(given: FramingLike) -> tuple[Framing, ...]:
    if isinstance(given, Mapping):
        from pfdemod.protocols.framings.packet import described

        return (described(given),)
    if not isinstance(given, str | Framing):
        raise SettingsError(f"framing = {given!r:.60} is not text, such as 'ax25'")
    return tuple(_parsed(text.strip()) for text in str(given).split("+"))


def given_options(text: str) -> dict[str, str]:
    """Those that one framing's text spells out, even at their defaults."""
    pairs = [
        [word.strip() for word in pair.split("=")]
        for pair in text.partition(":")[2].split(",")
        if pair.strip()
    ]
    if any(len(pair) != 2 for pair in pairs) or len(options := dict(pairs)) < len(pairs):
        raise SettingsError("give each option once, as option=value, with commas between them")
    return options


@lru_cache(maxsize=256)
def _parsed(text: str) -> Framing:
    if (name := text.partition(":")[0].strip().lower()) not in NAMES:
        cure = "For a description, give its table." if text.endswith(".toml") else ""
        raise SettingsError(f"framing = {text!r:.60} is not one of {', '.join(NAMES)}. {cure}".strip())
    try:
        return named(name, given_options(text))
    except SettingsError as error:
        raise SettingsError(f"framing {name}: {error}") from None


def named(name: str, options: Mapping[str, object]) -> Framing:
    if name in _DESCRIBED:
        from pfdemod.protocols.framings.packet import built_in

        return built_in(name).with_options(options)
    module, _, title = _CLASSES[name].rpartition(".")
    kind = getattr(import_module(f"{__package__}.{module}"), title)
    framing: Framing = kind(**kind.named_options(options))
    return framing
