"""Tells a stereo file that holds I and Q from one that holds the same audio twice, or on one side only."""

import logging
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pfdemod.core.arrays import Doubles
from pfdemod.core.errors import DataError
from pfdemod.protocols.recordings.options import ReadOptions
from pfdemod.protocols.recordings.recording import Block, Recording, Samples

log = logging.getLogger(__name__)

# How many samples to judge by, after any opening silence. A pipe's first answer has to wait for them.
FILE_LOOKAHEAD, LIVE_LOOKAHEAD = 1 << 20, 1 << 14
# I and Q are about equally strong and unrelated, so their covariance has two like eigenvalues.
MIN_IQ_EIGENVALUE_RATIO = 0.01
MIN_BASEBAND_SHARE = 0.6  # square pulses have 0.77 of their power below half the baud, shaped ones more


def settle_stereo(recording: Recording, options: ReadOptions) -> Recording:
    """The louder side alone if the other adds nothing to it, or if one is asked for; otherwise both."""
    if options.channels != 1 and (options.channels or options.symbols):
        return recording
    opening, blocks = _look_ahead(recording.blocks, LIVE_LOOKAHEAD if recording.live else FILE_LOOKAHEAD)
    covariance = sum((sides @ sides.T for sides in opening), np.zeros((2, 2)))
    side = int(np.argmax(covariance.diagonal()))
    if options.channels is None:
        weak, strong = np.linalg.eigvalsh(covariance)
        if weak >= MIN_IQ_EIGENVALUE_RATIO * strong or _is_tuned_bpsk(
            [sides[side] for sides in opening], recording, options
        ):
            return replace(recording, blocks=blocks)
        log.info("The two sides hold one signal, so it is read as audio. For I/Q, give --channels 2.")
    audio = (Block(np.ascontiguousarray(block.samples[:, side, None])) for block in blocks)
    return replace(recording, blocks=audio, channels=1)


def _is_tuned_bpsk(pieces: list[Doubles], recording: Recording, options: ReadOptions) -> bool:
    """Its I and Q are one signal too. Unlike audio, it has most of its power below half the baud."""
    rate = options.sample_rate or recording.sample_rate
    if not (options.bpsk_baud and rate):
        return False
    below = total = 0.0
    for piece in pieces:
        power = np.abs(np.fft.rfft(piece, norm="ortho")) ** 2
        below += power[np.fft.rfftfreq(len(piece), 1 / rate) < options.bpsk_baud / 2].sum()
        total += power.sum()
    return below > MIN_BASEBAND_SHARE * total


def _look_ahead(blocks: Iterator[Block], wanted: int) -> tuple[list[Doubles], Iterator[Block]]:
    """The opening blocks that are not silent, each (2, n) and less its mean; and all the blocks again."""
    held: list[Samples] = []
    opening, damage = [], None
    try:
        while wanted > 0 and (block := next(blocks, None)):
            samples = block.samples
            if np.array_equal(samples[1:], samples[:-1]):
                # A closed squelch can last for hours: one row stands for the whole block.
                held.append(np.broadcast_to(samples[0].copy(), samples.shape))
                continue
            held.append(samples)
            sides = np.nan_to_num(samples.T.astype(np.float64, order="C"), posinf=0, neginf=0)
            opening.append(sides - sides.mean(axis=1, keepdims=True))
            wanted -= len(samples)
    except DataError as error:
        damage = error

    def replay() -> Iterator[Block]:
        yield from (Block(np.ascontiguousarray(samples)) for samples in held)
        if damage:
            raise damage
        yield from blocks

    return opening, replay()
