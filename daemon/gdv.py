"""`pfdemod gdv run`: the service whose streams are GDV frames."""

import asyncio
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from pfdemod.core.errors import DataError
from pfdemod.core.gdv import features
from pfdemod.core.gdv.model import Model, Verdict
from pfdemod.core.gdv.steady import SteadyLabel
from pfdemod.daemon.service.base import Service
from pfdemod.daemon.service.settings import InputSettings, ServiceSettings
from pfdemod.daemon.service.stream import Handler
from pfdemod.protocols import messages
from pfdemod.protocols.formats import Format, NativeFormat
from pfdemod.protocols.gdv.messages import Frame, decode_frame

# A large image file takes long to unpack, so that is done off the loop; one at a time, to bound memory.
_unpacker = ThreadPoolExecutor(1)


@dataclass(frozen=True, kw_only=True)
class GdvSettings(ServiceSettings):
    model: Model
    steady_frames: int


class GdvService(Service[GdvSettings, Frame]):
    name = "gdv"

    def format_of(self, source: InputSettings) -> Format[Frame]:
        return NativeFormat("frames", decode_frame)

    def make_handler(self, stream: str) -> "Labelling":
        return Labelling(stream, self)

    def prepare(self, settings: GdvSettings) -> None:
        features.warm_up()
        settings.model.warm_up()

    def summary(self, stats: Mapping[str, Any]) -> str:
        return ", ".join(filter(None, [stats["state"], stats["steady_label"]]))


class Labelling(Handler[Frame]):
    """One stream: answers each frame with its label, or with the reason why it has none."""

    def __init__(self, stream: str, service: GdvService) -> None:
        self._stream, self._service = stream, service
        self._frames = self._errors = self._unknown = 0
        self._start_afresh()

    async def restart(self, item: Frame) -> None:
        self._start_afresh()

    async def process(self, items: list[Frame]) -> None:
        for frame in items:
            answer = {"index": frame.index, **await self._answer(frame)}
            if frame.time_ns is not None:
                answer["time_ns"] = frame.time_ns
            self._service.outlet.send(messages.encode("gdv", self._stream, answer))

    def stats(self) -> dict[str, Any]:
        last = self._last
        return {
            "kind": "gdv",
            "state": self._state(),
            "frames": self._frames,
            "errors": self._errors,
            "unknown": self._unknown,
            "label": last and last.label,
            "scores": last and last.scores,
            "last_unknown": last and last.unknown,
            "steady_label": self._steady_label,
        }

    def _state(self) -> str:
        if self._steady_label is not None:
            return "locked"
        return "unknown" if self._steady.sees_coronas else "no-signal"

    def _start_afresh(self) -> None:
        self._settings = self._service.settings
        self._steady = SteadyLabel(self._settings.model, self._settings.steady_frames)
        self._last: Verdict | None = None
        self._steady_label: str | None = None

    async def _answer(self, frame: Frame) -> dict[str, Any]:
        if self._settings is not self._service.settings:  # reloaded: another model's scores are no use
            self._start_afresh()
        try:
            pixels = (
                frame.pixels() if frame.shape else await asyncio.wrap_future(_unpacker.submit(frame.pixels))
            )
            measured = features.measure(pixels)
        except DataError as error:
            self._count(None)
            return {"error": str(error)}
        verdict = self._settings.model.classify(measured.values)
        self._count(verdict)
        return verdict.as_fields() | {"steady_label": self._steady_label, "features": measured.features}

    def _count(self, verdict: Verdict | None) -> None:
        self._frames += 1
        self._errors += verdict is None
        self._unknown += verdict is not None and verdict.unknown
        self._last, self._steady_label = verdict, self._steady.update(verdict)
