"""`--bits-output`: one byte for each bit, as a stock GNU Radio ZMQ SUB Source takes them."""

import zmq

from pfdemod.core.arrays import Bits
from pfdemod.daemon.outlet import Outlet
from pfdemod.daemon.service.logs import events, log


class BitsOutput:
    """A source with a key gets the stream of that name. One without gets the first stream to appear.

    No tag header is ever sent: a source that does not expect one would take it for bits, whereas one that
    misses it stops with an error.
    """

    def __init__(self, context: zmq.Context[zmq.Socket[bytes]], endpoint: str, insecure: bool) -> None:
        self.outlet = Outlet(context, endpoint, insecure=insecure)
        self._unkeyed: str | None = None
        log.info("bits for GNU Radio on %s: use a ZMQ SUB Source of bytes, with pass_tags off", endpoint)

    def send(self, stream: str, bits: Bits) -> None:
        self.outlet.read_subscriptions()
        keys, key = self.outlet.subscriptions, stream.encode()
        self._unkeyed = self._unkeyed or stream
        # ZeroMQ matches by prefix, so a source would also get every message whose key starts with its own.
        listeners = {other for other in keys if key.startswith(other)}
        if b"" in keys and stream == self._unkeyed:
            self.outlet.send([bits.tobytes()])
        if listeners == {key}:
            self.outlet.send([key, bits.tobytes()])
        elif key in keys or (keys and not listeners and stream == self._unkeyed) or self._is_left_out(stream):
            events.warning(
                "stream %r is not reaching a ZMQ SUB Source on bits-output. Give every source the whole name "
                "of its stream as its key, where no name starts with another; or, for one stream, no key.",
                stream,
            )

    def release(self, stream: str) -> None:
        if stream == self._unkeyed:
            self._unkeyed = None

    def _is_left_out(self, stream: str) -> bool:
        return b"" in self.outlet.subscriptions and stream != self._unkeyed
