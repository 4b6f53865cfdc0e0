"""Tells stereo that holds I and Q from stereo that holds the same audio twice, or on one side only."""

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
PLAIN_LOOKAHEAD = 1 << 9  # for a pipe with a copy or a dead side: less than the shortest transmission
# I and Q are about equally strong and unrelated, so their covariance has two like eigenvalues.
MIN_IQ_EIGENVALUE_RATIO = 0.01
ROUNDING = 1e-12  # the ratio for a copy or a dead side
LARGEST = 1e100  # of a value that counts, so that sums of squares stay finite
MIN_BASEBAND_SHARE = 0.6  # square pulses have 0.77 of their power below half the baud, shaped ones more


def settle_stereo(recording: Recording, options: ReadOptions) -> Recording:
    """The louder side alone if the other adds nothing to it, or if one is asked for; otherwise both."""
    if options.channels != 1 and (options.channels or options.symbols):
        return recording
    return _settle(recording, options, options.channels == 1, "--channels 2")


def settle_raw_stereo(recording: Recording, options: ReadOptions, iq_dtype: str) -> Recording:
    """Here `channels` says only how the reals are laid out. Two channels of symbols may well be alike,
    so unless a signal is expected, one is dropped only if it is a copy or dead."""
    if options.symbols or options.labels:
        return recording
    ratio = MIN_IQ_EIGENVALUE_RATIO if options.is_signal else ROUNDING
    return _settle(recording, options, False, f"--dtype {iq_dtype}", ratio)


def _settle(
    recording: Recording,
    options: ReadOptions,
    one_side: bool,
    iq_flag: str,
    min_ratio: float = MIN_IQ_EIGENVALUE_RATIO,
) -> Recording:
    opening, blocks = _look_ahead(recording)
    covariance = _covariance(opening)
    side = int(np.argmax(covariance.diagonal()))
    if not one_side:
        if not _is_one_signal(covariance, min_ratio) or _is_tuned_bpsk(
            [sides[side] for sides in opening], recording, options
        ):
            return replace(recording, blocks=blocks)
        log.info("The two sides hold one signal, so it is read as audio. For I/Q, give %s.", iq_flag)
    audio = (replace(block, samples=np.ascontiguousarray(block.samples[:, side, None])) for block in blocks)
    return replace(recording, blocks=audio, channels=1)


def _covariance(opening: list[Doubles]) -> Doubles:
    return sum((sides @ sides.T for sides in opening), np.zeros((2, 2)))


def _is_one_signal(covariance: Doubles, min_ratio: float) -> bool:
    weak, strong = np.linalg.eigvalsh(covariance)
    return bool(weak < min_ratio * strong)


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


def _centred_sides(samples: Samples) -> Doubles:
    with np.errstate(invalid="ignore"):  # a signalling NaN
        sides: Doubles = samples.T.astype(np.float64, order="C")
    sides[~(np.abs(sides) < LARGEST)] = 0
    sides -= sides.mean(axis=1, keepdims=True)
    return sides


def _look_ahead(recording: Recording) -> tuple[list[Doubles], Iterator[Block]]:
    """The opening blocks that are not silent, each (2, n) and less its mean; and all the blocks again."""
    blocks, wanted = recording.blocks, LIVE_LOOKAHEAD if recording.live else FILE_LOOKAHEAD
    held: list[Block] = []
    opening: list[Doubles] = []
    heard, covariance, damage = 0, np.zeros((2, 2)), None
    try:
        while heard < wanted and (block := next(blocks, None)):
            samples = block.samples
            if np.array_equal(samples[1:], samples[:-1]):
                # A closed squelch can last for hours: one row stands for the whole block.
                held.append(replace(block, samples=np.broadcast_to(samples[0].copy(), samples.shape)))
                heard += len(samples) if heard and recording.live else 0
                continue
            held.append(block)
            opening.append(_centred_sides(samples))
            heard += len(samples)
            if recording.live:
                covariance += _covariance(opening[-1:])
                if heard >= PLAIN_LOOKAHEAD and _is_one_signal(covariance, ROUNDING):
                    break
    except DataError as error:
        damage = error

    def replay() -> Iterator[Block]:
        yield from (replace(block, samples=np.ascontiguousarray(block.samples)) for block in held)
        if damage:
            raise damage
        yield from blocks

    return opening, replay()
