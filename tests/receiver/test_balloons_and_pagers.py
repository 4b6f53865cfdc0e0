import numpy as np
import pytest

from pfdemod import Frame, Receiver
from pfdemod.core.detect.emission import Emission
from pfdemod.core.modems.phase.manchester import first_half
from pfdemod.core.simulation.station import SILENT
from pfdemod.core.simulation.waveforms import Transmitter, Waveform
from pfdemod.protocols.framings.registry import framing_of
from pfdemod.receiver.mode import Mode
from pfdemod.receiver.search.ledger import Ledger


def on_the_air(name, packets, pause=0, **waveform):
    """The frames, and the samples."""
    framing = framing_of(name)
    frames = [framing.carrying(each) for each in packets]
    bursts = [np.pad(framing.encode([each]), pause, constant_values=SILENT) for each in frames]
    transmitter = Transmitter(Waveform(modulation="fsk", **waveform), 0)
    symbols = np.concatenate(bursts) if pause else framing.encode(frames)
    return frames, np.concatenate((transmitter.send(symbols), transmitter.flush()))


def heard(samples, rate, **settings):
    receiver = Receiver(sample_rate=rate, channels=samples.shape[1], **settings)
    frames = []
    for part in np.array_split(samples, 5):
        frames += receiver.process(part).frames + receiver.peek()
    return frames + receiver.flush().frames, receiver


def numbers(*limits):
    return [b"%d" % number for number in range(*limits)]


def test_an_rs41_in_a_band_is_remembered_through_its_pauses():
    band = {"sample_rate": 240_000, "offset_hz": -70_000, "deviation_hz": 2400, "snr_db": 14}
    sent, samples = on_the_air("rs41", numbers(2, 8), pause=1500, baud=4800, **band)
    frames, _ = heard(samples, 240_000)
    assert [frame.data for frame in frames] == sent
    assert "temperature_C" in frames[-1].fields


@pytest.mark.parametrize("waveform", [{"audio": True, "snr_db": 6}, {"offset_hz": 9000, "snr_db": 7}])
def test_a_dfm_is_found_at_its_own_baud_and_not_at_half_of_it(waveform):
    sent, samples = on_the_air("dfm", numbers(4), baud=2500, deviation_hz=2400, **waveform)
    frames, receiver = heard(samples, 48_000)
    assert [frame.data for frame in frames] == sent
    assert [(round(each.baud, -2), each.framing) for each in receiver.signals()] == [(2500, "dfm")]


def test_manchester_code_is_told_from_data_and_from_a_preamble():
    bits = np.random.default_rng(0).integers(0, 2, 400)
    coded = np.stack((bits, 1 - bits), axis=1).ravel()
    assert [first_half(each) for each in (coded, coded[1:], bits, np.arange(800) % 2)] == [0, 1, None, None]


@pytest.mark.parametrize(
    ("baud", "waveform"),
    [(512, {"audio": True}), (1200, {"sample_rate": 240_000, "offset_hz": 50_000}), (2400, {})],
)
def test_pages_are_named_by_a_search_and_read_only_when_asked_for(baud, waveform):
    _, samples = on_the_air(
        "pocsag", [b"Z" * 40], pause=300, baud=baud, deviation_hz=4500, snr_db=25, **waveform
    )
    rate = waveform.get("sample_rate", 48_000)
    for narrowed in {}, {"framing": "hdlc"}:
        frames, receiver = heard(samples, rate, **narrowed)
        (signal,) = (each for each in receiver.signals() if each.baud)
        assert (frames, signal.framing, signal.frames, signal.word) == ([], "pocsag", 0, None)
        assert f"--baud {baud} --framing pocsag" in signal.flags
        assert "other people's messages" in receiver.stats()["hint"]
    frames, receiver = heard(samples, rate, framing="pocsag")
    assert [frame.fields["message"] for frame in frames] == ["Z" * 40]
    assert [each.frames for each in receiver.signals() if each.baud] == [1]


@pytest.mark.parametrize(("data", "believed"), [(b"", 0), (b"a page that was asked for", 2)])
def test_two_doubtful_frames_do_not_bear_each_other_out_among_pages(data, believed):
    ledger, mode = Ledger(48_000), Mode("fsk", 1200)
    source = ledger.enter(Emission(0, 48_000))
    ledger.admit(Frame(data, 0, 100, 0, "pocsag", "pocsag", 0, False), mode, source)
    doubtful = [Frame(b"ab", k, k + 100, 0, "hdlc", "hdlc", 0, False, evidence=30) for k in (1000, 2000)]
    assert sum(len(ledger.admit(each, mode, source)) for each in doubtful) == believed
