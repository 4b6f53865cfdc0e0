"""Pictures of the decision field. They cost the daemon work, so each is subscribed to only while on show."""

import base64
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.errors import DataError
from pfdemod.daemon.client import Subscriber
from pfdemod.daemon.keys import ClientKeys
from pfdemod.protocols.messages import PictureData, topic
from pfdemod.tools.watch.streams import Key, plain

MAX_WATCHED = 24
LINGER_SECONDS = 5.0  # after a page last asked
FRESH_SECONDS = 10.0
MAX_CELLS = 512 * 512
MAX_POINTS = 1500


@dataclass
class _Watch:
    subscriber: Subscriber
    asked: float
    heard: float = 0.0
    picture: dict[str, Any] | None = None


class Pictures:
    def __init__(self, keys: ClientKeys | None) -> None:
        self._keys = keys
        self._watches: dict[Key, _Watch] = {}

    def latest(self, key: Key, now: float) -> dict[str, Any] | None:
        """The first call subscribes, so later ones have a picture to give."""
        if key not in self._watches:
            if len(self._watches) == MAX_WATCHED:
                return None
            source, name = key
            subscriber = Subscriber(source, topic("picture", name).decode(), keys=self._keys)
            self._watches[key] = _Watch(subscriber, now)
        watch = self._watches[key]
        watch.asked = now
        _catch_up(watch, now)
        return watch.picture if now - watch.heard < FRESH_SECONDS else None

    def drop_unwatched(self, now: float) -> None:
        for key in [key for key, watch in self._watches.items() if now - watch.asked > LINGER_SECONDS]:
            self._watches.pop(key).subscriber.close()

    def close(self) -> None:
        self.drop_unwatched(np.inf)


def _catch_up(watch: _Watch, now: float) -> None:
    newest = None
    for _ in range(100):  # bounded, so that a flood cannot hold up the server
        if (message := watch.subscriber.receive(0)) is None:
            break
        newest = message
    if newest is not None:
        try:
            watch.picture, watch.heard = _for_plotly(newest.picture), now
        except DataError:
            watch.picture = None


def _for_plotly(picture: PictureData) -> dict[str, Any]:
    if picture.llr.size > MAX_CELLS or min(picture.llr.shape) < 2:
        raise DataError(f"a field of {picture.llr.shape} cannot be drawn")
    points, bits = picture.points[-MAX_POINTS:], picture.bits[-MAX_POINTS:]
    return {
        "extent": plain(list(picture.extent)),
        "shape": picture.llr.shape,
        # Exactly 0 is where the field has nothing to say. Its rim is no boundary between the classes.
        "llr": _typed_array(np.where(picture.llr == 0, np.nan, picture.llr)),
        "classes": [
            {"x": _typed_array(x), "y": _typed_array(y)} for x, y in (points[bits == bit].T for bit in (0, 1))
        ],
    }


def _typed_array(values: NDArray[Any]) -> dict[str, str]:
    """The form in which plotly.js takes an array without parsing each number."""
    data = base64.b64encode(values.astype("<f4").tobytes()).decode()
    return {"dtype": "f4", "bdata": data, "shape": ",".join(map(str, values.shape))}
