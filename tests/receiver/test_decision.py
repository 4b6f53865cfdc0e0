"""Without a sync word the demodulator sees only glimpses of a long stream, and must still tell of it all."""

import numpy as np
from numpy.testing import assert_array_equal

from pfdemod.core.simulation.waveforms import Waveform, modulate
from pfdemod.receiver.link.decision import GLIMPSE, SETTLING
from pfdemod.receiver.receiver import Receiver


def heard(samples, chunks):
    receiver = Receiver(modulation="fsk", baud=9600, sample_rate=48_000, channels=1)
    count = sum(len(receiver.process(chunk).bits) for chunk in np.array_split(samples, chunks))
    return receiver, count


def signal(snr_db, count):
    bits = np.random.default_rng(snr_db).integers(0, 2, count)
    return modulate(Waveform(modulation="fsk", baud=9600, audio=True, snr_db=snr_db), bits)


def test_the_stats_count_every_symbol_however_the_stream_is_cut():
    samples = signal(15, 8 * SETTLING)
    (whole, count), (cut, _) = heard(samples, 1), heard(samples, 37)
    assert whole.stats()["symbols"] == count
    assert whole.demodulator.stats()["symbols"] < 2 * SETTLING + count // 8000 * GLIMPSE
    assert whole.stats() == cut.stats()
    assert_array_equal(whole.demodulator.training()["samples"], cut.demodulator.training()["samples"])
    assert whole.demodulator.picture()


def test_the_implied_accuracy_is_of_the_present():
    strong = signal(20, 4 * SETTLING)
    faded = np.concatenate((strong, signal(6, SETTLING + 4000)))
    assert heard(faded, 1)[0].stats()["p_implied"] < 0.995 < heard(strong, 1)[0].stats()["p_implied"]
