"""Admits the CURVE clients on the allow-list."""

import zmq
from zmq.auth.thread import ThreadAuthenticator

from pfdemod.daemon.keys import ZAP_DOMAIN
from pfdemod.daemon.service.logs import rejections


class Gate:
    def __init__(self, context: zmq.Context[zmq.Socket[bytes]], allowed: frozenset[bytes]) -> None:
        self.allowed = allowed
        self.refused = 0
        self._authenticator = ThreadAuthenticator(context)
        self._authenticator.configure_curve_callback(ZAP_DOMAIN, self)
        self._authenticator.start()

    def callback(self, domain: str, key: bytes) -> bool:
        """pyzmq's name for the question: may this client in?"""
        if key not in self.allowed:
            self.refused += 1
            rejections.warning("refused a client: its key %s is not on the allow-list", key.decode())
        return key in self.allowed

    def close(self) -> None:
        self._authenticator.stop()
