"""All the kernels that there are, in parts that share few, so that each can go to another core."""

from collections.abc import Callable
from functools import partial

import numpy as np

from pfdemod.core.combining import warming
from pfdemod.core.compiled.cache import KernelCache
from pfdemod.core.decision import demodulator
from pfdemod.core.decision.settings import Settings
from pfdemod.core.errors import DataError
from pfdemod.protocols.framings.registry import NAMES, framing_of
from pfdemod.receiver import warm_up
from pfdemod.receiver.settings import ReceiverSettings

_RADIOS = [ReceiverSettings(modulation="auto", channels=channels) for channels in (2, 1, 4)]


def compile_part(name: str) -> None:
    PARTS[name]()
    if cause := KernelCache.last_failure:
        raise DataError(f"cannot keep what was compiled: {cause}. NUMBA_CACHE_DIR can name another folder.")


def _for_radios(stage: Callable[[ReceiverSettings], None]) -> None:
    for settings in _RADIOS:
        stage(settings)


def _framings() -> None:
    _for_radios(warm_up.framings)
    for name in NAMES:
        if name != "packet":  # which needs a description. Those that are built in stand for it
            framing_of(name).warm_up()


def _decision() -> None:
    _for_radios(warm_up.decision)
    for options in {}, {"sync": "1ACF", "frame": 64}, {"method": "exact"}, {"method": "knn"}, {"alpha": 1.0}:
        demodulator.warm_up(Settings(**options))
    warming.warm_up()


def _images() -> None:
    from pfdemod.core.gdv import features, names, training

    features.warm_up()
    values = np.random.default_rng(0).uniform(1, 2, (20, len(names.FEATURES)))
    for classifier in "potential", "adaptive-grey":
        training.train(values, ["a", "b"] * 10, range(20), [classifier], ["all"]).model.warm_up()


def _simulation() -> None:
    from pfdemod.core.simulation.posterior import posterior_llr
    from pfdemod.core.simulation.waveforms import Waveform, modulate

    modulate(Waveform(), np.zeros(8, np.uint8))
    posterior_llr(np.zeros((4, 2, 1)), np.ones((1, 1)), np.ones(1), 0)


# First come those that a search calls last, so that cores which help one are ahead of it.
PARTS: dict[str, Callable[[], None]] = {
    "framings": _framings,
    "modems": partial(_for_radios, warm_up.modems),
    "cleaning": partial(_for_radios, warm_up.cleaning),
    "links": partial(_for_radios, warm_up.links),
    "the decision rule": _decision,
    "the search": partial(_for_radios, warm_up.search),
    "GDV images": _images,
    "simulation": _simulation,
}
