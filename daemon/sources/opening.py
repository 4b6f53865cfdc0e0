"""From what the user named to its samples, whether that is a radio or a recording."""

from contextlib import AbstractContextManager

from pfdemod.daemon.sources.rtl_tcp import read_rtl_tcp
from pfdemod.protocols.recordings.options import ReadOptions
from pfdemod.protocols.recordings.recording import Recording
from pfdemod.protocols.recordings.sources import open_recording


def open_source(source: str, options: ReadOptions) -> AbstractContextManager[Recording]:
    """`source` is a path, `-` for standard input, or `rtl_tcp://HOST:PORT`."""
    return (
        open_recording(source, options, read_rtl_tcp) if is_radio(source) else open_recording(source, options)
    )


def is_radio(source: str) -> bool:
    return source.startswith(("rtl_tcp://", "rtltcp://"))
