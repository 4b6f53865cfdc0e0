"""The framings by name, and their text form: `name:option=value,option=value`, or several joined by `+`.

Light to import: a framing's module is loaded when it is asked for.
"""

from collections.abc import Mapping
from functools import cache, lru_cache
from importlib import import_module

from pfdemod.core.arrays import Bits
from pfdemod.core.errors import SettingsError
from pfdemod.protocols import outside
from pfdemod.protocols.framings.framing import Framing
from pfdemod.protocols.framings.several import any_of

NEAR = 0.06  # to a baud

# These say themselves where they are met, as do those of other packages.
_FAMILIES = {
    "dfm": "sondes.dfm.Dfm",
    "pocsag": "pocsag.framing.Pocsag",
    "rs41": "sondes.rs41.Rs41",
}
_CLASSES = _FAMILIES | {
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
_DESCRIBED = (
    "3cat-1", "aalto-1", "ax100-golay", "ax100-rs", "binar-1", "binar-2", "diy-1", "endurosat", "foresail-1",
    "fossasat", "geoscan", "grizu-263a", "light-1", "lucky-7", "openlst", "reaktor", "spino", "tt-64",
)  # fmt: skip
NAMES = tuple(sorted((*_CLASSES, *_DESCRIBED)))

_ANY_CCSDS = "frame-size=auto,depth=auto,basis=auto,scrambler=auto,precoding=auto"
# With the modulations on which each is met, at any baud.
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
    "aalto-1": "fsk",
    "lucky-7": "fsk",
    "il2p": "afsk fsk",
    "il2p:nrzi=true": "bpsk",
}

FramingLike = str | Framing | Mapping[str, object]  # text, a value, or the table of a TOML description


def candidates(modulation: str | None = None, baud: float | None = None) -> tuple[Framing, ...]:
    """For a blind search: framings that need no option, and between them read all but the rarest."""
    texts = [text for text, met in _CANDIDATES.items() if modulation in (None, *met.split())]
    near = (
        each.unasked()
        for each in _families()
        for name, usual in each.met_on
        if modulation in (None, name) and abs((baud or usual) / usual - 1) < NEAR
    )
    return (*map(_parsed, texts), *dict.fromkeys(near))


def met_on(modulation: str) -> list[tuple[float, Framing]]:
    """The bauds that framings name as their own."""
    return [(baud, each) for each in _families() for name, baud in each.met_on if name == modulation]


def private_framing_in(bits: Bits) -> Framing | None:
    """That of other people's mail, if these symbols hold any. Nothing of them may then be shown unasked."""
    return next((each for each in _families() if each.has_mail_in(bits)), None)


@cache
def _families() -> tuple[Framing, ...]:
    return (*map(_parsed, _FAMILIES), *_outside().values())


def _outside() -> dict[str, Framing]:
    return outside.added(Framing, NAMES)  # type: ignore[type-abstract]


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
    if (name := text.partition(":")[0].strip().lower()) not in NAMES and name not in _outside():
        cure = "For a description, give its table." if text.endswith(".toml") else ""
        names = ", ".join((*NAMES, *_outside()))
        raise SettingsError(f"framing = {text!r:.60} is not one of {names}. {cure}".strip())
    try:
        return named(name, given_options(text))
    except SettingsError as error:
        raise SettingsError(f"framing {name}: {error}") from None


def named(name: str, options: Mapping[str, object]) -> Framing:
    if name in _DESCRIBED:
        from pfdemod.protocols.framings.packet import built_in

        return built_in(name).with_options(options)
    if name not in _CLASSES:
        return _outside()[name].with_options(options)
    module, _, title = _CLASSES[name].rpartition(".")
    kind = getattr(import_module(f"{__package__}.{module}"), title)
    framing: Framing = kind(**kind.named_options(options))
    return framing
