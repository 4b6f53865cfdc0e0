"""The whole frames of a video, upright. FFmpeg hides damage where it can, so this looks for it."""

from collections.abc import Iterator
from typing import Any, BinaryIO

import av
import numpy as np
from av.container import InputContainer
from PIL import Image

from pfdemod.core.errors import DataError
from pfdemod.core.gdv.frames import Pixels, check_size
from pfdemod.protocols.ffmpeg import open_container

# Plain containers only: FFmpeg would also follow a playlist to other files.
VIDEO_FORMATS = "avi,mov,matroska"

av.logging.set_level(av.logging.ERROR)
av.logging.set_skip_repeated(False)


def read_video(file: BinaryIO) -> Iterator[tuple[int, Pixels]]:
    """Each frame that is whole, with its number. Then a `DataError` if there should have been more."""
    try:
        with av.logging.Capture() as complaints:
            container = open_container(file, VIDEO_FORMATS)
    except (av.FFmpegError, OSError):
        raise DataError("damaged, or not a BMP, PNG, JPEG, TIFF, AVI, MP4, MOV or MKV file") from None
    with container:
        if not container.streams.video:
            raise DataError("the video has no frames")
        if container.streams.video[0].codec_context is None:
            raise DataError("the video is damaged, or its codec is not known")
        video, count = _Video(container, complaints), 0
        for number, frame in video.frames():
            if not count:
                matrix = _display_matrix(frame)
            yield number, _upright(_grey(frame), matrix)
            count += 1
    if video.damaged:
        raise DataError(f"the video is cut short or damaged: only {count:,} of its frames could be read")
    if not count:
        raise DataError("the video has no frames")


class _Video:
    """Frames build on those before them, so what follows damage is passed over, up to the next key frame."""

    def __init__(self, container: InputContainer, complaints: list[tuple[int, str, str]]) -> None:
        self._container, self._stream = container, container.streams.video[0]
        self._stream.codec_context.thread_count = 1  # complaints are heard by thread
        self._stream.codec_context.options = {"err_detect": "crccheck+explode"}
        # Opening a file reads ahead, and so may have met the damage already.
        self.damaged = self._demuxer_made(complaints)

    def frames(self) -> Iterator[tuple[int, av.VideoFrame]]:
        stream = self._stream
        frames_per_tick = float((stream.guessed_rate or 0) * (stream.time_base or 0))
        number, last_place, spoilt = -1, (stream.start_time or 0) * frames_per_tick - 1, False
        for frame in self._decoded():
            place = last_place + 1 if frame.pts is None else frame.pts * frames_per_tick
            # Without damage, a pause is only a camera's uneven pace.
            step = max(1, round(place - last_place)) if self.damaged else 1
            number, last_place = number + step, place
            self.damaged |= frame.is_corrupt
            spoilt = frame.is_corrupt or ((spoilt or step > 1) and not frame.key_frame)
            if not spoilt:
                yield number, frame

    def _decoded(self) -> Iterator[av.VideoFrame]:
        spoilt = False
        for packet in self._packets():
            spoilt = packet.is_corrupt or (spoilt and not packet.is_keyframe)
            frames = None if spoilt else self._decode(packet)
            spoilt = frames is None
            self.damaged |= spoilt
            yield from frames or ()
        yield from self._decode(None) or ()

    def _decode(self, packet: Any) -> list[av.VideoFrame] | None:
        with av.logging.Capture() as complaints:
            try:
                frames = self._stream.decode(packet)
            except av.FFmpegError:
                return None
        # Decoders complain of harmless things too, such as a webcam's private fields.
        return None if any("CRC" in text for _, _, text in complaints) else frames

    def _packets(self) -> Iterator[Any]:
        packets, last, longest = self._container.demux(self._stream), 0, 1
        while True:
            with av.logging.Capture() as complaints:
                try:
                    packet = next(packets, None)
                except av.FFmpegError:
                    packet, self.damaged = None, True
            self.damaged |= self._demuxer_made(complaints)
            if packet is None:
                break
            if packet.size:
                time = packet.dts or 0
                last, longest = time, max(longest, time - last)
                yield packet
        # Of the three, only AVI's demuxer passes over lost frames in silence. Its header gives the length.
        if self._container.format.name == "avi":
            self.damaged |= last + longest < self._stream.frames

    def _demuxer_made(self, complaints: list[tuple[int, str, str]]) -> bool:
        return any(source == self._container.format.name for _, source, _ in complaints)


def _grey(frame: av.VideoFrame) -> Pixels:
    check_size(frame.width, frame.height)
    if frame.format.has_palette:  # FFmpeg's own conversion would round some greys down
        return np.asarray(Image.fromarray(frame.to_ndarray(format="rgb24")).convert("L"))
    if frame.format.components[0].bits > 8:
        return np.asarray(frame.to_ndarray(format="gray16le", dst_color_range="JPEG"), np.uint16)
    return np.asarray(frame.to_ndarray(format="gray", dst_color_range="JPEG"), np.uint8)


def _display_matrix(frame: av.VideoFrame) -> np.ndarray:
    """M, (2, 2): a player shows the pixel (x, y) at (x, y) M."""
    data = frame.side_data.get("DISPLAYMATRIX")
    return np.eye(2) if data is None else np.frombuffer(bytes(data), np.int32).reshape(3, 3)[:2, :2]


def _upright(pixels: Pixels, matrix: np.ndarray) -> Pixels:
    """Mirrored, and turned to the nearest quarter."""
    if abs(matrix[0, 1]) > abs(matrix[0, 0]):
        pixels, matrix = pixels.T, matrix[::-1]
    across, down = np.where(matrix.diagonal() < 0, -1, 1)
    return pixels[::down, ::across]
