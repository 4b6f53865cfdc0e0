"""Turns the generator's settings into signals, and refuses those that would be ignored."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any

from pfdemod.core.arrays import Bits
from pfdemod.core.errors import SettingsError
from pfdemod.core.simulation.registry import make_channel
from pfdemod.core.simulation.streams import Layout
from pfdemod.core.simulation.waveforms import Waveform
from pfdemod.protocols.framings.ax25.framing import Ax25
from pfdemod.protocols.framings.registry import framing_of
from pfdemod.protocols.framings.several import any_of
from pfdemod.receiver.settings import ReceiverSettings
from pfdemod.tools.generator.bursts import DEFAULT_PAUSE, burst_bits, bursts_of
from pfdemod.tools.generator.frames import CALLSIGN, RIVAL_CALLSIGN, numbered_frame
from pfdemod.tools.generator.signals import (
    ENDLESS,
    Signal,
    packet_bits,
    plain_bits,
    sensor_signal,
    symbol_signal,
    waveform_signal,
)

DEFAULT_CHANNEL = "co-channel"
SYMBOL_RATE = 100_000.0
BLOCK_SECONDS = 0.04
MAX_BLOCK = 16_384

_LAYOUT = [field.name for field in fields(Layout)]
_WAVEFORM = [field.name for field in fields(Waveform)]
_PACKETS = ["framing", "scrambler", "packets", "pause"]
_FLAGS = {"troubles": "trouble"}  # where a flag is not named as its setting is


@dataclass(frozen=True)
class Plan:
    signals: dict[str, Signal]  # by stream name
    rate: float | None  # samples a second; None is flat out


def make_plan(settings: dict[str, Any], *, paced: bool) -> Plan:
    """`settings` holds what was given, under the names of `pfdemod gen`'s flags."""
    rest = dict(settings)
    stream, rate, block = (rest.pop(name, None) for name in ("stream", "rate", "block"))
    seed, symbols = rest.pop("seed", 0), rest.pop("symbols", ENDLESS)
    if rate and not paced:
        raise SettingsError("--rate has no use with --flat-out or --file")
    if "sensors" in rest:
        band = _take(rest, ["sensors", "sample_rate", "snr_db", "packets"])
        _refuse(
            rest | ({} if symbols == ENDLESS else {"symbols": symbols}),
            [*rest, "symbols"],
            "has no use with --sensor",
        )
        signal = sensor_signal(seed, block or MAX_BLOCK, **band)
        return Plan({stream or "sensors": signal}, (rate or signal.sample_rate) if paced else None)
    if "sync" in rest:
        _refuse(rest, ["train", "pilots"], "has no use with --sync, whose stream carries no labels")
    if differential := rest.get("modulation") == "dbpsk":
        if "framing" not in rest:
            raise SettingsError("--modulation dbpsk needs --framing. Random bits are the same in bpsk.")
        rest["modulation"] = "bpsk"
    if "framing" in rest and (own := framing_of(rest["framing"]).met_on):
        rest.setdefault("modulation", own[0][0])
        rest.setdefault("baud", own[0][1])
    waveform = Waveform(**_take(rest, _WAVEFORM)) if "modulation" in rest else None
    if paced and not rate:
        rate = waveform.sample_rate if waveform else SYMBOL_RATE
    block = block or (min(MAX_BLOCK, 1 + int(rate * BLOCK_SECONDS)) if rate else MAX_BLOCK)

    if waveform:
        _check_carrier(waveform)
        bits = _waveform_bits(
            rest, seed, collides=waveform.collision_db is not None, differential=differential
        )
        signals = {str(waveform.modulation): waveform_signal(waveform, bits, seed, symbols, block)}
    else:
        _refuse(rest, _WAVEFORM + _PACKETS, "needs --modulation")
        names, layout = rest.pop("channel", [DEFAULT_CHANNEL]), Layout(**_take(rest, _LAYOUT))
        signals = {
            name: symbol_signal(make_channel(name, **rest), layout, seed, symbols, block) for name in names
        }
    return Plan(signals if stream is None else _renamed(signals, stream), rate)


def _check_carrier(waveform: Waveform) -> None:
    if abs(hertz := waveform.band.centre_hz) > waveform.sample_rate / 2:
        raise SettingsError(
            f"the signal's centre at {hertz:g} Hz would alias. Lower --offset-hz, or raise --sample-rate "
            f"above {2 * abs(hertz):g}."
        )


def _waveform_bits(rest: dict[str, Any], seed: int, *, collides: bool, differential: bool) -> Iterator[Bits]:
    if "framing" in rest:
        bits = _framed_bits(seed, collides, differential, **_take(rest, _PACKETS))
    elif collides:
        raise SettingsError("--collision-db needs --framing")
    else:
        _refuse(rest, _PACKETS, "needs --framing")
        bits = plain_bits(Layout(pilots=0, **_take(rest, ["sync", "frame"])), seed)
    _refuse(rest, ["sync", "frame"], "has no use with --framing")
    _refuse(rest, list(rest), "is for channels of symbols, and has no use with --modulation")
    return bits


def _framed_bits(
    seed: int,
    collides: bool,
    differential: bool,
    framing: str,
    packets: int = ENDLESS,
    scrambler: str | None = None,
    pause: int | None = None,
) -> Iterator[Bits]:
    sent = any_of(ReceiverSettings(framing=framing, scrambler="g3ruh" if scrambler else None).framings)
    sent = sent.on_dbpsk() if differential else sent
    sent.encode([])  # it may be one that can only be received

    def encode(packet: bytes) -> Bits:
        return sent.encode([sent.carrying(packet)])

    is_unbroken = pause is None and not collides
    callsigns = [CALLSIGN, RIVAL_CALLSIGN] if collides else [CALLSIGN]
    frames = ([numbered_frame(number, each) for each in callsigns] for number in range(1, packets + 1))
    pause = pause or DEFAULT_PAUSE
    if not isinstance(sent, Ax25):
        return (encode(own) for own, *_ in frames) if is_unbroken else bursts_of(frames, encode, pause, seed)
    scrambled = sent.scrambler == "g3ruh"
    return (
        packet_bits(packets, scrambled)
        if is_unbroken
        else burst_bits(frames, scrambled=scrambled, pause=pause, seed=seed)
    )


def _renamed(signals: dict[str, Signal], stream: str) -> dict[str, Signal]:
    if len(signals) > 1:
        raise SettingsError("--stream names one stream; several channels are named after themselves")
    return {stream: next(iter(signals.values()))}


def _take(settings: dict[str, Any], names: list[str]) -> dict[str, Any]:
    return {name: settings.pop(name) for name in names if name in settings}


def _refuse(settings: dict[str, Any], names: list[str], reason: str) -> None:
    for name in names:
        if name in settings:
            raise SettingsError(f"--{_FLAGS.get(name, name.replace('_', '-'))} {reason}")
