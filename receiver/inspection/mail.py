"""Pages are other people's mail. Their bursts are listed, but nothing that they hold."""

from dataclasses import replace

from pfdemod.core.coding.bits import hard
from pfdemod.protocols.framings.registry import private_framing_in
from pfdemod.receiver.inspection.burst import Burst
from pfdemod.receiver.sensors.tracks import LEAST_REACH


def without_mail(bursts: list[Burst]) -> list[Burst]:
    """A scrap may be too short to be known for mail, so all that is like such a burst goes with it."""
    known: list[Burst] = []
    for burst in bursts:
        if not _private(burst, known) and (name := _mail_in(burst)):
            known.append(replace(burst, private=name))
    return [
        replace(each, heard=None, private=name) if (name := _private(each, known)) else each
        for each in bursts
    ]


def _mail_in(burst: Burst) -> str | None:
    """Runs of zeros make codewords too, so it must also be keyed as mail is."""
    if not (heard := burst.heard) or not (
        framing := private_framing_in(hard(heard.llr[heard.start : heard.stop]))
    ):
        return None
    usual = (replace(burst, modulation=modulation, baud=baud) for modulation, baud in framing.met_on)
    return framing.name if any(map(burst.is_keyed_like, usual)) else None


def _private(burst: Burst, known: list[Burst]) -> str | None:
    near = (each for each in known if abs((each.carrier or 0) - (burst.carrier or 0)) < LEAST_REACH)
    return next((each.private for each in near if burst.is_keyed_like(each)), None)
