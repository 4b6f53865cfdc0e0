"""Stations in a simulated band, and decoders that are told what each sends."""

from dataclasses import replace

import numpy as np

from pfdemod.core.simulation.waveforms import Waveform
from pfdemod.receiver.band import Band
from pfdemod.receiver.output import nothing
from pfdemod.receiver.receiver import Receiver
from pfdemod.receiver.settings import ReceiverSettings
from pfdemod.tools.generator.bursts import burst_bits
from pfdemod.tools.generator.frames import ui_frame


def send(scene, hertz, count=4, start=0, pause=600, **wave):
    """FSK at 9600 baud unless said otherwise. Returns the frames, which name their frequency."""
    frames = [ui_frame(b"frame %d from %d Hz, after %g s" % (n, hertz, start)) for n in range(count)]
    bits = np.concatenate(list(burst_bits([[each] for each in frames], scrambled=True, pause=pause)))[:, 0]
    wave = {"modulation": "fsk", "baud": 9600, "snr_db": 20} | wave
    scene.add_station(Waveform(**wave, sample_rate=scene.sample_rate, offset_hz=hertz), bits, start)
    return frames


class Told(Receiver):
    lead = None


def told_band(rate, index=0, carrier=None, **link):
    """Every channel is taken for the same link."""
    link = {"modulation": "fsk", "baud": 9600, "framing": "ax25", "scrambler": "g3ruh"} | link
    settings = ReceiverSettings(sample_rate=rate, channels=2, carrier=carrier)
    return Band(settings, index, lambda given, _: Told(**vars(replace(given, **link))))


def decoded(band, samples):
    return band.process(samples, None).frames + band.flush().frames


class Idle:
    """A decoder that only counts the seconds that it is given."""

    state = "no-signal"

    def __init__(self, settings, index):
        self.rate, self.seconds = settings.sample_rate, 0

    def process(self, samples, labels):
        self.seconds += len(samples) / self.rate
        return nothing(0, 0)

    def flush(self):
        return nothing(0, 0)

    def skip(self, n):
        pass

    def signals(self):
        return []


def idle_band(rate):
    """A band, and the list of the decoders that it opens."""
    opened = []

    def make(settings, index):
        opened.append(Idle(settings, index))
        return opened[-1]

    return Band(ReceiverSettings(sample_rate=rate, channels=2), 0, make), opened
