"""What a capable user puts in front of a decoder with a few lines of scipy. Samples are 1-D: I/Q or audio."""

import numpy as np
from scipy import fft, ndimage, signal

from pfdemod.core.simulation.waveforms import Waveform

RESOLUTION_HZ = 3.0
PEAK_OVER_FLOOR = 6.0
HIGHEST_SHARE, SKIRT_BINS = 0.015, 2
# Gaussian noise passes these multiples of its median size about once in 30,000 samples.
IQ_LIMIT, AUDIO_LIMIT = 3.9, 6.2


def notched(samples: np.ndarray, wave: Waveform, *, highest_only: bool = False) -> np.ndarray:
    """Without the peaks of the Welch spectrum. `highest_only` spares AFSK's own lines."""
    bins = round(wave.sample_rate / RESOLUTION_HZ)
    _, power = signal.welch(
        samples, window="blackmanharris", nperseg=bins, detrend=False, return_onesided=False
    )
    floor = ndimage.median_filter(power, round(wave.baud / 2 / RESOLUTION_HZ), mode="wrap")
    peaks = power > PEAK_OVER_FLOOR * floor
    if highest_only:
        highest = peaks & (power > HIGHEST_SHARE * power.max())
        peaks &= ndimage.maximum_filter1d(highest, 2 * SKIRT_BINS + 1, mode="wrap")
    if not peaks.any():
        return samples
    spectrum = fft.fft(samples, fft.next_fast_len(len(samples) + bins))
    spectrum[peaks[np.rint(bins * fft.fftfreq(len(spectrum))).astype(int)]] = 0
    rest = fft.ifft(spectrum)[: len(samples)]
    return rest if np.iscomplexobj(samples) else rest.real


def blanked(samples: np.ndarray) -> np.ndarray:
    """Zero where a sample is far above the median size, and on either side of it."""
    sizes = np.abs(samples)
    limit = (IQ_LIMIT if np.iscomplexobj(samples) else AUDIO_LIMIT) * np.median(sizes)
    return np.where(ndimage.binary_dilation(sizes > limit), 0, samples)


def centred(iq: np.ndarray, wave: Waveform) -> np.ndarray:
    return iq * np.exp(-2j * np.pi * wave.offset_hz / wave.sample_rate * np.arange(len(iq)))


def channel(samples: np.ndarray, wave: Waveform) -> np.ndarray:
    """Only the signal's band. I/Q must be centred already."""
    band = wave.band
    if np.iscomplexobj(samples):
        edges, passes_zero = [max(band.half_width_hz, 0.75 * wave.baud)], True
    elif wave.modulation == "fsk":
        edges, passes_zero = [0.75 * wave.baud], True
    else:
        edges, passes_zero = [band.inside(-1), band.inside(1)], False
    length = 2 * round(12 * wave.samples_per_symbol) + 1
    taps = signal.firwin(length, edges, pass_zero=passes_zero, fs=wave.sample_rate)
    return signal.oaconvolve(samples, taps, "same")


def discriminated(iq: np.ndarray) -> np.ndarray:
    return np.angle(iq[1:] * iq[:-1].conj())
