"""CURVE keys, in ZeroMQ's certificate files.

A daemon is the CURVE server on its inputs as well as its output, whichever side binds. So it holds the
one allow-list, and every other program needs just its own key and the daemon's public one.
"""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import zmq
from zmq.auth.certs import create_certificates, load_certificate

from pfdemod.core.errors import SettingsError

PUBLIC_SUFFIX, SECRET_SUFFIX = ".key", ".key_secret"
ZAP_DOMAIN = "pfdemod"


@dataclass(frozen=True)
class ClientKeys:
    public: bytes
    secret: bytes = field(repr=False)
    server: bytes

    @classmethod
    def load(cls, key: str | Path | None, server_key: str | Path | None) -> "ClientKeys | None":
        """Read our own secret key file and the daemon's public one. With neither, there are no keys."""
        if key is None and server_key is None:
            return None
        if key is None or server_key is None:
            raise SettingsError("key and server-key go together: our secret key, and the daemon's public key")
        return cls(*_read_pair(Path(key)), _read(Path(server_key))[0])

    def secure(self, socket: zmq.Socket[bytes]) -> None:
        socket.curve_publickey, socket.curve_secretkey = self.public, self.secret
        socket.curve_serverkey = self.server


@dataclass(frozen=True)
class ServerKeys:
    secret: bytes = field(repr=False)
    allowed: frozenset[bytes]

    @classmethod
    def load(cls, key: Path | None, allow: Iterable[Path]) -> "ServerKeys | None":
        """Read the daemon's secret key file, and clients' public ones or folders of them."""
        allow = list(allow)
        if key is None and not allow:
            return None
        if key is None or not allow:
            raise SettingsError("key and allow go together: our secret key, and the clients' public keys")
        files = [f for path in allow for f in (path.glob("*" + PUBLIC_SUFFIX) if path.is_dir() else [path])]
        return cls(_read_pair(key)[1], frozenset(_read(file)[0] for file in files))

    def secure(self, socket: zmq.Socket[bytes]) -> None:
        socket.curve_secretkey, socket.curve_server = self.secret, True
        # With these two, a context that has no authenticator admits nobody, in place of everybody.
        socket.zap_domain = ZAP_DOMAIN.encode()
        socket.set(zmq.ZAP_ENFORCE_DOMAIN, 1)


def generate(stem: Path) -> tuple[Path, Path]:
    """Write `<stem>.key`, and `<stem>.key_secret` for its owner's eyes only."""
    public, secret = (Path(f"{stem}{suffix}") for suffix in (PUBLIC_SUFFIX, SECRET_SUFFIX))
    for path in (public, secret):
        if os.path.lexists(path):
            raise SettingsError(f"{path} exists. Choose another name, or give --force.")
    stem.parent.mkdir(parents=True, exist_ok=True)
    secret.touch(mode=0o600, exist_ok=False)  # pyzmq would create it readable by all
    create_certificates(stem.parent, stem.name)
    return public, secret


def _read_pair(path: Path) -> tuple[bytes, bytes]:
    public, secret = _read(path)
    if secret is None:
        raise SettingsError(f"{path} holds only a public key. Give the {SECRET_SUFFIX} file.")
    return public, secret


def _read(path: Path) -> tuple[bytes, bytes | None]:
    try:
        public, secret = load_certificate(path)
        for key in (public, secret or public):
            zmq.curve_public(key)  # refuses all but 40 characters of Z85
    except OSError as error:
        raise SettingsError(f"cannot read the key file {path}: {error.strerror or 'no such file'}") from None
    except (ValueError, IndexError, zmq.ZMQError):
        raise SettingsError(f"{path} is not a CURVE key file. Make one with `pfdemod keygen`.") from None
    return public, secret
