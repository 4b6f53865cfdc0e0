"""Where sockets may be opened, and opening them with errors that name the cure."""

import ipaddress
import os
import re
import socket as os_socket
from pathlib import Path

import zmq

from pfdemod.core.errors import SettingsError

SAMPLES, RESULTS = "tcp://127.0.0.1:5555", "tcp://127.0.0.1:5556"
GDV_FRAMES, GDV_RESULTS = "tcp://127.0.0.1:5557", "tcp://127.0.0.1:5558"

_ENDPOINT = re.compile(r"tcp://(?P<host>\S+):(?P<port>\d{1,5}|\*)|ipc://.+")


def check_endpoint(endpoint: str) -> str:
    match = _ENDPOINT.fullmatch(endpoint)
    if not match or (match["port"] not in (None, "*") and int(match["port"]) > 65_535):
        raise SettingsError(
            f"{endpoint!r} is not an endpoint, such as {SAMPLES} or ipc://{_socket_folder()}/out"
        )
    return endpoint


def is_radio(source: str) -> bool:
    return source.startswith(("rtl_tcp://", "rtltcp://", "udp://"))


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host in ("localhost", "lo")


def is_local(endpoint: str) -> bool:
    host = _host(endpoint)
    return host is None or is_loopback(host)


def bind(socket: zmq.Socket[bytes], endpoint: str, *, insecure: bool = False) -> None:
    """Bind. Beyond this machine that takes keys on the socket, or `insecure`."""
    if _host(endpoint) is None:
        _check_path_is_free(Path(endpoint.removeprefix("ipc://")))
    elif not (is_local(endpoint) or insecure or socket.mechanism == zmq.CURVE):
        raise SettingsError(
            f"{endpoint} would be open to anyone on the network. Bind 127.0.0.1, "
            "use keys (see `pfdemod keygen`), or say --insecure."
        )
    socket.ipv6 = "[" in endpoint
    try:
        # libzmq looks up no names when it binds.
        socket.bind(endpoint.replace("tcp://localhost:", "tcp://127.0.0.1:"))
    except zmq.ZMQError as error:
        cure = ". Stop the program that holds it, or choose another." if error.errno == zmq.EADDRINUSE else ""
        raise SettingsError(f"cannot bind {endpoint}: {zmq.strerror(error.errno or 0)}{cure}") from None


def connect(socket: zmq.Socket[bytes], endpoint: str) -> None:
    if _host(endpoint) == "*":
        raise SettingsError(f"cannot connect to {endpoint}: name the host, such as 127.0.0.1, in place of *")
    socket.ipv6 = "[" in endpoint
    try:
        socket.connect(endpoint)
    except zmq.ZMQError as error:
        raise SettingsError(f"cannot connect to {endpoint}: {zmq.strerror(error.errno or 0)}") from None


def _socket_folder() -> str:
    """One that this process may write in: its unit's, or its user's."""
    return os.environ.get("RUNTIME_DIRECTORY") or os.environ.get("XDG_RUNTIME_DIR") or "/tmp"


def _host(endpoint: str) -> str | None:
    """None for a path."""
    match = _ENDPOINT.fullmatch(check_endpoint(endpoint))
    return match["host"] if match else None


def _check_path_is_free(path: Path) -> None:
    """libzmq would delete a file of that name, or take the path from a running program."""
    if not path.exists():
        return
    if not path.is_socket():
        raise SettingsError(f"cannot bind ipc://{path}: it is a file, not a socket. Choose another path.")
    with os_socket.socket(os_socket.AF_UNIX) as probe:
        if probe.connect_ex(str(path)) == 0:
            raise SettingsError(f"cannot bind ipc://{path}: another program is using it")
