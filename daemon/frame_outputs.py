"""Where frames go besides the daemon's own output: KISS clients, the frame log and a KISS file."""

from collections.abc import Callable
from contextlib import AsyncExitStack

from pfdemod.daemon.frame_file import FrameFile
from pfdemod.daemon.kiss_server import KissServer
from pfdemod.daemon.records import Record
from pfdemod.daemon.settings import DaemonSettings
from pfdemod.protocols.kiss import FEND


class FrameOutputs:
    def __init__(self, settings: Callable[[], DaemonSettings]) -> None:
        self._settings = settings
        self._servers: dict[str | None, KissServer] = {}  # by their stream; None stands for all
        self._log: FrameFile | None = None
        self._kiss_file: FrameFile | None = None

    async def open(self, closing: AsyncExitStack) -> None:
        settings = self._settings()
        for stream, port in [(None, settings.kiss_port), *settings.kiss_ports.items()]:
            if port:
                self._servers[stream] = await closing.enter_async_context(
                    KissServer(port, settings.kiss_host)
                )
        if settings.frame_log:
            self._log = FrameFile(settings.frame_log, b"{", b"\n")
            closing.callback(self._log.close)
        if settings.kiss_out:
            self._kiss_file = FrameFile(settings.kiss_out, FEND, FEND)
            closing.callback(self._kiss_file.close)

    def send(self, stream: str, record: Record) -> None:
        if self._log:
            self._log.append(record.json_line(stream=stream))
        if self._kiss_file:
            self._kiss_file.append(record.kiss_entry())
        channel = self._settings().kiss_channels.get(stream, 0 if record.is_for_packet_programs else None)
        if channel is not None and (shared := self._servers.get(None)):
            shared.send(record.frame.data, channel)
        if own := self._servers.get(stream):
            own.send(record.frame.data)

    def health(self) -> dict[str, int]:
        files = [file for file in (self._log, self._kiss_file) if file]
        return {"unwritten_frames": sum(file.unwritten + file.lost for file in files)} if files else {}
