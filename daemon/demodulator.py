"""`pfdemod run`: the service whose streams are demodulators."""

import asyncio
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AsyncExitStack
from typing import Any, cast

from pfdemod.core.combining import warming
from pfdemod.daemon import demodulating
from pfdemod.daemon.answers import Outputs
from pfdemod.daemon.bits_output import BitsOutput
from pfdemod.daemon.demodulating import Demodulating, Surroundings
from pfdemod.daemon.naming import unnamed_bursts
from pfdemod.daemon.outlet import PARTING_MS
from pfdemod.daemon.radio_input import RadioInput
from pfdemod.daemon.service.base import Service
from pfdemod.daemon.service.input import AnyInput
from pfdemod.daemon.service.settings import InputSettings
from pfdemod.daemon.settings import DaemonSettings, RadioInputSettings, SampleInput
from pfdemod.daemon.sinks.sinks import Sinks
from pfdemod.daemon.state import StateFolder
from pfdemod.protocols import messages
from pfdemod.protocols.formats import Format
from pfdemod.protocols.messages import Samples

PICTURE_SECONDS = 0.5
PICTURE_SHARE = 0.05  # of the time, however many streams there are


class DemodulatorService(Service[DaemonSettings, Samples]):
    name = "demodulator"
    fixed_settings = (
        *Service.fixed_settings,
        "state",
        "combine",
        "groups",
        "bits_output",
        "kiss_port",
        "kiss_ports",
        "kiss_host",
        "kiss_out",
        "frame_log",
        "nmea",
        "mqtt",
        "sids",
    )

    def __init__(self, settings: DaemonSettings, load_settings: Callable[[], DaemonSettings]) -> None:
        super().__init__(settings, load_settings)
        self._sinks = Sinks(lambda: self.settings, station=settings.output.rpartition(":")[2].lstrip("/"))
        self._around = Surroundings(lambda: self.settings, Outputs(self.outlet, send_frame=self._sinks.send))

    def format_of(self, source: InputSettings) -> Format[Samples]:
        return cast(SampleInput, source).message_format()

    def make_input(self, source: InputSettings, settings: DaemonSettings) -> AnyInput:
        if isinstance(source, RadioInputSettings):
            return RadioInput(source, settings.limits, self.streams)
        return super().make_input(source, settings)

    def health(self) -> Mapping[str, Any]:
        unnamed = unnamed_bursts()
        return self._sinks.health() | ({"unnamed_bursts": unnamed} if unnamed else {})

    def make_handler(self, stream: str) -> Demodulating:
        return Demodulating(stream, self._around)

    def prepare(self, settings: DaemonSettings) -> None:
        for receiver in settings.receivers:
            demodulating.prepare(receiver)
        if settings.combine or settings.groups:
            warming.warm_up()

    async def open(self, closing: AsyncExitStack) -> None:
        settings, around = self.settings, self._around
        if settings.state:
            around.state = StateFolder(settings.state, owner=settings.output)
            closing.callback(around.state.close)
            self.spawn(self._save_now_and_then(around.state))
        if settings.bits_output:
            around.outputs.bits = BitsOutput(self.context, settings.bits_output, settings.insecure)
            closing.callback(around.outputs.bits.outlet.close, PARTING_MS)
        closing.callback(self._sinks.close)
        self._sinks.open()
        self.spawn(self._publish_pictures())

    def summary(self, stats: Mapping[str, Any]) -> str:
        if "frames" in stats:
            return f"{stats['state']}, {stats['frames']:,} frame{'s' * (stats['frames'] != 1)}"
        p_star = stats.get("p_star")
        return str(stats["state"]) if p_star is None else f"{stats['state']}, P* {p_star:.4f}"

    def _handlers(self) -> Iterator[tuple[str, Demodulating]]:
        """A stream may be retired while the caller is at an earlier one."""
        return (
            (each.name, cast(Demodulating, each.handler)) for each in self.streams if each in self.streams
        )

    async def _save_now_and_then(self, state: StateFolder) -> None:
        while True:
            await asyncio.sleep(self.settings.save_seconds)
            for _, handler in self._handlers():
                if handler.unsaved:
                    await handler.save()
                    await state.settle()  # one copy of a window at a time, however slow the disk
            state.prune()

    async def _publish_pictures(self) -> None:
        while True:
            await asyncio.sleep(PICTURE_SECONDS)
            for stream, handler in self._handlers():
                if self.outlet.wants(messages.topic("picture", stream)):
                    start = time.monotonic()
                    if frames := await handler.picture():
                        self.outlet.send(frames)
                    await asyncio.sleep(min((time.monotonic() - start) / PICTURE_SHARE, PICTURE_SECONDS))
