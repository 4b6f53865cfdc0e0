"""The generator's signals: symbols through a channel, or a radio's oversampled waveform."""

import itertools
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pfdemod.core.arrays import Bits
from pfdemod.core.coding import linecode
from pfdemod.core.simulation.channels import Channel
from pfdemod.core.simulation.sensors import one_round, places
from pfdemod.core.simulation.streams import PAGE, Block, Layout, SymbolStream
from pfdemod.core.simulation.waveforms import Transmitter, Waveform
from pfdemod.protocols.framings.ax25 import hdlc
from pfdemod.tools.generator.frames import numbered_frame

ENDLESS = sys.maxsize


@dataclass(frozen=True)
class Signal:
    blocks: Iterator[Block]
    channels: int
    sample_rate: float | None = None  # None for one sample per symbol


def symbol_signal(channel: Channel, layout: Layout, seed: int, symbols: int, block: int) -> Signal:
    stream = SymbolStream(channel, layout, seed)
    blocks = (stream.read(start, min(block, symbols - start)) for start in range(0, symbols, block))
    return Signal(blocks, channel.channels)


def waveform_signal(waveform: Waveform, bits: Iterator[Bits], seed: int, symbols: int, block: int) -> Signal:
    """`block` is roughly the samples in each block. Where there is a rival, `bits` has its column too."""

    def blocks() -> Iterator[Block]:
        transmitter = Transmitter(waveform, seed)
        step = max(1, round(block / waveform.samples_per_symbol))
        left = symbols
        for batch in bits:
            for piece in np.split(batch[:left], range(step, min(left, len(batch)), step)):
                own, *rival = np.atleast_2d(piece.T)
                yield Block(transmitter.send(own, *rival), own)
            if (left := left - len(batch)) <= 0:
                break
        yield Block(transmitter.flush(), np.empty(0, np.uint8))

    return Signal(blocks(), waveform.channels, waveform.sample_rate)


def sensor_signal(
    seed: int,
    block: int,
    sensors: Sequence[str],
    sample_rate: float = 250_000.0,
    snr_db: float = 30.0,
    packets: int = ENDLESS,
) -> Signal:
    """Each device sends `packets` messages."""
    places(len(sensors), sample_rate)

    def blocks() -> Iterator[Block]:
        gain = None
        for turn in range(packets):
            samples = one_round(sensors, turn, sample_rate, snr_db, seed).view(np.float32).reshape(-1, 2)
            gain = gain or 0.5 / float(np.abs(samples).max())
            for start in range(0, len(samples), block):
                yield Block(samples[start : start + block] * np.float32(gain), np.empty(0, np.uint8))

    return Signal(blocks(), 2, sample_rate)


def plain_bits(layout: Layout, seed: int) -> Iterator[Bits]:
    """Random bits, with the layout's sync word if it has one."""
    for number in itertools.count():
        yield layout.bits(number * PAGE, PAGE, np.random.default_rng([seed, number + 1]))


def packet_bits(packets: int, scrambled: bool) -> Iterator[Bits]:
    """Numbered AX.25 frames between flags, as line symbols."""
    tail = np.empty(0, np.uint8)
    for number in range(1, packets + 1):
        # Coding the last symbols again brings the line coder to the state in which it stopped.
        bits = np.concatenate((linecode.decode(tail, scrambled), hdlc.encode([numbered_frame(number)])))
        symbols = linecode.encode(bits, scrambled)[len(tail) :]
        tail = symbols[-linecode.MEMORY :]
        yield symbols
