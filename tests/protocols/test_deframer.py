import numpy as np
import pytest

from pfdemod.core.coding import linecode
from pfdemod.protocols.framings.ax25 import hdlc
from pfdemod.protocols.framings.ax25.idle_flags import IdleFlags
from pfdemod.protocols.framings.framing import RISK
from pfdemod.protocols.framings.registry import framing_of

FRAMES = [np.random.default_rng(seed).bytes(60) for seed in range(300)]
either_coding = pytest.mark.parametrize("scrambled", [False, True])


def deframer_for(scrambled, repair=False):
    return framing_of("ax25:scrambler=g3ruh" if scrambled else "ax25").reader(RISK * repair)


def line(frames, scrambled, flags=4):
    return 2 * linecode.encode(hdlc.encode(frames, flags), scrambled).astype(np.float32) - 1


def noisy_llr(levels, deviation):
    noise = np.random.default_rng(0).normal(0, deviation, len(levels))
    return (2 * (levels + noise) / deviation**2).astype(np.float32)


def summary(frames):
    return [(frame.data, frame.start, frame.corrected > 0) for frame in frames]


@either_coding
def test_frames_come_with_their_place_and_their_symbols(scrambled):
    levels = line(FRAMES[:3], scrambled)
    frames = deframer_for(scrambled).push(-levels)
    assert [frame.data for frame in frames] == FRAMES[:3]
    assert frames[0].start == 32
    assert all((frame.symbols == (levels[frame.start : frame.stop] < 0)).all() for frame in frames)


def test_frames_may_share_a_flag_and_be_as_long_as_the_limit():
    frames = [b"\xff" * hdlc.MAX_BYTES, FRAMES[0], bytes(hdlc.MIN_BYTES)]
    assert [frame.data for frame in deframer_for(False).push(line(frames, False, flags=1))] == frames


@pytest.mark.parametrize("size", [1, 7, 600])
def test_chunking_changes_nothing(size):
    llr = noisy_llr(line(FRAMES[:12], True), 0.34)
    whole = summary(deframer_for(True, repair=True).push(llr))
    deframer = deframer_for(True, repair=True)
    assert summary(f for at in range(0, len(llr), size) for f in deframer.push(llr[at : at + size])) == whole
    assert {repaired for *_, repaired in whole} == {False, True}


@either_coding
@pytest.mark.parametrize("place", [28, 40, 301])
def test_a_doubtful_symbol_is_repaired_and_the_frame_marked(scrambled, place):
    llr = 20 * line(FRAMES[:1], scrambled)
    llr[place] *= -0.05
    assert deframer_for(scrambled).push(llr) == []
    assert summary(deframer_for(scrambled, repair=True).push(llr)) == [(FRAMES[0], 32, True)]


@pytest.mark.parametrize("deviation", [0.33, 0.38, 0.45, 2])
def test_repair_gives_the_crc_no_more_chances_to_be_fooled_than_one_for_each_damaged_frame(
    deviation, monkeypatch
):
    """A chance is a wrong frame put to the CRC. Those within two symbols of the truth cannot pass."""
    levels = line(FRAMES, False)
    llr = noisy_llr(levels, deviation)
    damaged = len(FRAMES) - len(deframer_for(False).push(llr))
    truths = [np.unpackbits(np.frombuffer(frame, np.uint8), bitorder="little") for frame in FRAMES]
    checked, crc = [], hdlc._crc
    monkeypatch.setattr(hdlc, "_crc", lambda bits: checked.append(bits) or crc(bits))
    found = [frame.data for frame in deframer_for(False, repair=True).push(llr)]

    def symbols_from_truth(bits):
        wrong_bits = (bits[:480] != truths).sum(1).min() if len(bits) == 496 else 99
        return wrong_bits / 2

    assert set(found) <= set(FRAMES)
    assert sum(symbols_from_truth(bits) > 2 for bits in checked) <= damaged
    if deviation < 0.35:
        assert len(FRAMES) - len(found) < damaged / 2


@either_coding
def test_idle_flags_measure_the_true_error_rate(scrambled):
    levels = line([], scrambled, flags=60_000)
    wrong = np.random.default_rng(0).random(len(levels)) < 0.01
    symbols = ((levels > 0) ^ wrong).view(np.uint8)
    right = IdleFlags(scrambled).push(symbols)
    assert 1 - right.mean() == pytest.approx(0.01, rel=0.06)
    flags = IdleFlags(scrambled)
    assert (np.concatenate([flags.push(part) for part in np.array_split(symbols, 3001)]) == right).all()


def test_frames_and_noise_hold_no_known_symbols():
    assert len(IdleFlags(True).push((line(FRAMES, True) > 0).view(np.uint8))) == 0
    assert len(IdleFlags(False).push(np.random.default_rng(0).integers(0, 2, 1_000_000, np.uint8))) == 0


@pytest.mark.parametrize("scrambler", ["none", "g3ruh"])
@pytest.mark.parametrize("polarity", [1, -1])
def test_a_frame_tells_the_flags_that_were_sent_around_it(scrambler, polarity):
    framing = framing_of(f"ax25:scrambler={scrambler}")
    llr = polarity * (2 * framing.encode(FRAMES[:1]).astype(np.float32) - 1)
    (found,) = framing.reader().push(llr)
    assert (framing.with_idle(found, 100) == (llr[found.start - 100 : found.stop + 100] > 0)).all()
