"""Looks ahead in a stereo recording, so that it is read rightly from its first sample."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pfdemod.core.errors import DataError
from pfdemod.protocols.recordings.options import ReadOptions
from pfdemod.protocols.recordings.recording import Block, Recording
from pfdemod.protocols.recordings.sides import Sides
from pfdemod.protocols.recordings.stereo_judge import ONE_SIGNAL, ROUNDING, Judge, Reading, finite_sides

FILE_LOOKAHEAD = 1 << 20  # samples, after any opening silence. A pipe waits for no more than it must.
MIN_BASEBAND_SHARE = 0.6  # square pulses have 0.77 of their power below half the baud, shaped ones more


def settle_stereo(recording: Recording, options: ReadOptions) -> Recording:
    """One channel, if it is asked for, is the louder side. Two are I/Q, or symbols."""
    if options.channels == 1:
        _, blocks = _look_ahead(recording, judge := Judge(None))
        side = int(judge.louder is Reading.RIGHT)
        audio = (replace(each, samples=np.ascontiguousarray(each.samples[:, side, None])) for each in blocks)
        return replace(recording, blocks=audio, channels=1)
    if options.channels or options.symbols or options.labels:
        return recording
    return _with_sides(recording, options, ONE_SIGNAL)


def settle_raw_stereo(recording: Recording, options: ReadOptions) -> Recording:
    """Here `channels` says only how the reals are laid out. Two channels of symbols may well be alike,
    so unless a signal is expected, one is dropped only if it is a copy or dead."""
    if options.symbols or options.labels:
        return recording
    return _with_sides(recording, options, ONE_SIGNAL if options.is_signal else ROUNDING)


def _with_sides(recording: Recording, options: ReadOptions, one_signal: float) -> Recording:
    rate = options.sample_rate or recording.sample_rate
    held, blocks = _look_ahead(recording, judge := Judge(rate, one_signal))
    recording = replace(recording, blocks=blocks)
    if rate and options.bpsk_baud and _is_baseband(held, options.bpsk_baud / rate):
        return recording
    return replace(
        recording, sides=Sides(judge, rate, judge.verdict, sum(len(each.samples) for each in held))
    )


def _is_baseband(blocks: list[Block], symbols_per_sample: float) -> bool:
    """BPSK that is tuned exactly can lie on one side of I/Q, or alike on both. In audio it has a carrier."""
    below = total = 0.0
    for block in filter(_is_heard, blocks):
        sides = finite_sides(block.samples)
        power = np.abs(np.fft.rfft(sides - sides.mean(axis=1, keepdims=True), norm="ortho")) ** 2
        below += power[:, np.fft.rfftfreq(sides.shape[1]) < symbols_per_sample / 2].sum()
        total += power.sum()
    return below > MIN_BASEBAND_SHARE * total


def _is_heard(block: Block) -> bool:
    return not np.array_equal(block.samples[1:], block.samples[:-1])


def _look_ahead(recording: Recording, judge: Judge) -> tuple[list[Block], Iterator[Block]]:
    """The opening blocks, which the judge has then seen; and all the blocks again."""
    held: list[Block] = []
    damage = None
    try:
        for block in recording.blocks:
            judge.see(samples := block.samples)
            # A closed squelch can last for hours: one row stands for the whole block.
            kept = samples if _is_heard(block) else np.broadcast_to(samples[0].copy(), samples.shape)
            held.append(replace(block, samples=kept))
            if judge.has_heard_enough if recording.live else judge.heard >= FILE_LOOKAHEAD:
                break
    except DataError as error:
        damage = error

    def replay() -> Iterator[Block]:
        yield from (replace(block, samples=np.ascontiguousarray(block.samples)) for block in held)
        if damage:
            raise damage
        yield from recording.blocks

    return held, replay()
