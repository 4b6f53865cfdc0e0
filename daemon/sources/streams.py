"""The streams of one of the daemon's radios: its own, and a second if its stereo holds two radios."""

import time

import numpy as np

from pfdemod.core.errors import DataError
from pfdemod.daemon.service.input import MESSAGE_OVERHEAD_BYTES
from pfdemod.daemon.service.stream import Backlog, Stream
from pfdemod.daemon.service.table import StreamTable
from pfdemod.daemon.sources.radio import Radio
from pfdemod.protocols.messages import Samples
from pfdemod.protocols.recordings.raw import plain
from pfdemod.protocols.recordings.sides import Part, Sides
from pfdemod.protocols.recordings.stereo_judge import Judge


class RadioStreams:
    def __init__(self, radio: Radio, name: str, table: StreamTable[Samples]) -> None:
        self.first = table.get(name)
        self._radio, self._table, self._streams = radio, table, [self.first]
        self._sides = Sides(Judge(radio.sample_rate), radio.sample_rate) if radio.is_stereo else None

    def reserve(self) -> None:
        for stream in self._streams:
            stream.owner, stream.is_reserved = self, True

    def release(self) -> None:
        for stream in self._streams:
            if stream.owner is self:
                stream.sender_gone()
                stream.owner, stream.is_reserved, stream.stall_cause = None, False, None

    def explain_stall(self, cause: str | None) -> None:
        for stream in self._streams:
            stream.stall_cause = cause

    def sender_gone(self) -> None:
        for stream in self._streams:
            stream.sender_gone()

    def give(self, index: int, data: bytearray, arrived: float, backlog: Backlog | None) -> None:
        """`arrived` is by the monotonic clock. Without a backlog to wait in, the samples are dropped."""
        radio = self._radio
        samples = plain(np.frombuffer(data, radio.dtype)).reshape(-1, radio.channels)
        self.explain_stall(None)
        for part in self._sides.split(index, samples) if self._sides else [Part(index, samples)]:
            earlier = (index + len(samples) - part.start - len(part.samples)) / radio.sample_rate
            item = Samples(
                part.start,
                len(part.samples),
                samples.dtype,
                part.samples.shape[1],
                part.samples.ravel().view(np.uint8).data,
                session=id(self),
                sample_rate=radio.sample_rate,
                frequency=radio.frequency,
                arrived_ns=time.time_ns() - round(1e9 * (time.monotonic() - arrived + earlier)),
            )
            try:
                if backlog is None:
                    self._stream_of(part).drop(item)
                else:
                    self._stream_of(part).accept(item, part.samples.nbytes + MESSAGE_OVERHEAD_BYTES, backlog)
            except DataError as error:
                self.first.reject(error)

    def _stream_of(self, part: Part) -> Stream[Samples]:
        if part.is_second and len(self._streams) == 1:
            second = self._table.get(part.stream(self.first.name))
            if second.is_reserved:
                raise DataError(f"its right side needs the stream {second.name!r}, which another radio has")
            self._streams.append(second)
            self.reserve()
        return self._streams[part.is_second]
