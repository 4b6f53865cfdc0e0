"""An FM receiver, for FSK and AFSK that arrive as I/Q."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from pfdemod.core.arrays import IQ
from pfdemod.core.dsp.smoothing import local_power, smooth
from pfdemod.core.dsp.spectrum import POWER_STEPS, Spectrum
from pfdemod.core.modems.modem import Symbols
from pfdemod.core.modems.occupancy import Channel, find_channel
from pfdemod.core.modems.remaking import Sent

USUAL_HZ, WIDEST_HZ = 6000, 25_000  # deviations
FLAT, STOP = 0.9, 1.4  # in half widths of the channel
FADED = 0.7  # of the usual power. More would bear more noise, but let a second station break the capture
WIDER = 1.2  # than the usual channel, for a second reading to be worth its while
AUDIBLE = 0.5  # the least power over the noise's at which a burst in the channel could pass FM's threshold


def readings(
    spectrum: Spectrum, baud: float, audio_hz: float, from_audio: Callable[[Spectrum], Symbols]
) -> Iterator[Symbols]:
    """The strongest signal at a usual deviation, and at a wide one, which may as well be two signals.

    A piece of a wide signal can have an open eye with the wrong symbols in it, so the whole goes first.
    """
    usual = find_channel(spectrum, 1 + 2 * USUAL_HZ / baud, noise_share=0.5)
    wide = find_channel(spectrum, 1 + 2 * WIDEST_HZ / baud, noise_share=0.15)
    channels = [usual]
    if wide.half_width > WIDER * max(usual.half_width, audio_hz / baud) and wide.snr > AUDIBLE:
        channels.insert(0 if wide.power > WIDER * usual.power else 1, wide)
    for channel in channels:
        yield _discriminate(spectrum, channel, audio_hz / baud, from_audio)


def occupied(samples: IQ, sent: Sent, narrowest: float) -> float:
    """The half width, in bauds, that holds all of a transmission."""
    start, stop = (int(sent.start + k * sent.period) for k in (sent.certain.start, sent.certain.stop))
    frequencies, power = Spectrum(samples[start:stop], sent.period, keep_offset=True).power
    power = smooth(power, POWER_STEPS // 4)
    return (
        max(float(np.abs(frequencies[power > power.max() / 10] - sent.carrier).max()), narrowest) + narrowest
    )


def _discriminate(
    spectrum: Spectrum, channel: Channel, narrowest: float, from_audio: Callable[[Spectrum], Symbols]
) -> Symbols:
    half_width = max(channel.half_width, narrowest)
    oversampling = 4 * math.ceil(half_width * 1.25)
    band = spectrum.band(channel.centre, FLAT * half_width, STOP * half_width, oversampling)
    turned = band[1:] * band[:-1].conj()
    sizes = np.abs(turned)
    # The phase jumps where the signal fades, or was filled in. Weighing that less spares FM its clicks.
    frequency = np.angle(turned) * np.minimum(sizes / (FADED * local_power(sizes, 32 * oversampling)), 1)
    symbols = from_audio(Spectrum(frequency, oversampling))
    noise = spectrum.noise_in_band(channel.noise, FLAT * half_width, STOP * half_width, oversampling)
    return symbols._replace(
        times=(symbols.times + 0.5) * (spectrum.samples_per_symbol / oversampling),
        carrier=np.full_like(symbols.carrier, channel.centre),
        envelope=(np.abs(band.take(symbols.times.astype(np.intp), mode="clip")) / noise).astype(np.float32),
    )
