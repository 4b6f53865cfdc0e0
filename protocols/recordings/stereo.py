"""Tells a stereo file that holds I and Q from one that holds the same audio twice, or on one side only."""

import logging
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pfdemod.core.errors import DataError
from pfdemod.protocols.recordings.recording import Block, Recording, Samples

log = logging.getLogger(__name__)

# How many samples to judge by, after any opening silence. A pipe's first answer has to wait for them.
FILE_LOOKAHEAD, LIVE_LOOKAHEAD = 1 << 20, 1 << 14
# I and Q are about equally strong and unrelated, so their covariance has two like eigenvalues.
MIN_IQ_EIGENVALUE_RATIO = 0.01


def reduce_stereo(recording: Recording, *, always: bool = False) -> Recording:
    """The louder side alone if the other adds nothing to it (or `always`); otherwise both."""
    covariance, blocks = _look_ahead(recording.blocks, LIVE_LOOKAHEAD if recording.live else FILE_LOOKAHEAD)
    weak, strong = np.linalg.eigvalsh(covariance)
    if not always and weak >= MIN_IQ_EIGENVALUE_RATIO * strong:
        return replace(recording, blocks=blocks)
    if not always:
        log.info("The two sides hold one signal, so it is read as audio. For I/Q, give --channels 2.")
    side = int(np.argmax(covariance.diagonal()))
    audio = (Block(np.ascontiguousarray(block.samples[:, side, None])) for block in blocks)
    return replace(recording, blocks=audio, channels=1)


def _look_ahead(blocks: Iterator[Block], wanted: int) -> tuple[Samples, Iterator[Block]]:
    """The covariance of the opening samples, and all the blocks again."""
    held: list[Samples] = []
    covariance, damage = np.zeros((2, 2)), None
    try:
        while wanted > 0 and (block := next(blocks, None)):
            samples = block.samples
            if np.array_equal(samples[1:], samples[:-1]):
                # A closed squelch can last for hours: one row stands for the whole block.
                held.append(np.broadcast_to(samples[0].copy(), samples.shape))
                continue
            held.append(samples)
            values = np.nan_to_num(samples.T.astype(np.float64, order="C"), posinf=0, neginf=0)
            covariance += len(samples) * np.cov(values, bias=True)
            wanted -= len(samples)
    except DataError as error:
        damage = error

    def replay() -> Iterator[Block]:
        yield from (Block(np.ascontiguousarray(samples)) for samples in held)
        if damage:
            raise damage
        yield from blocks

    return covariance, replay()
