"""The dashboard's web server. It only reads: no request changes a daemon."""

import asyncio
import logging
import os
import re
import signal
from collections.abc import Sequence
from contextlib import closing
from importlib.resources import files
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import CollectorRegistry
from prometheus_client.exposition import choose_encoder

from pfdemod.core.errors import SettingsError
from pfdemod.daemon.endpoints import is_loopback
from pfdemod.daemon.keys import ClientKeys
from pfdemod.daemon.service import logs, systemd
from pfdemod.tools.dashboard.board import Board
from pfdemod.tools.dashboard.metrics import BoardCollector

log = logging.getLogger(__name__)

STATIC = Path(__file__).with_name("static")
ASSETS = {
    "/": STATIC / "index.html",
    "/plotly.min.js": Path(str(files("plotly") / "package_data" / "plotly.min.js")),
    **{f"/{path.name}": path for path in STATIC.iterdir()},
}
HEADERS = {
    # The browser itself refuses any outside request. Plotly styles inline and draws the field as a data URL.
    "Content-Security-Policy": (
        "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; base-uri 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


async def serve(
    sources: Sequence[str], host: str, port: int, keys: ClientKeys | None, insecure: bool
) -> None:
    """Until SIGTERM or SIGINT."""
    if not (is_loopback(host) or insecure):
        raise SettingsError(
            f"the dashboard has no login, so on {host!r} anyone on the network could read it. "
            "Keep to 127.0.0.1, behind a reverse proxy or an SSH tunnel, or say --insecure."
        )
    logs.adapt_to_journal()
    stopped = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stopped.set)
    with closing(Board(sources, keys)) as board:
        runner = web.AppRunner(make_app(board, any_host=insecure), access_log=None, shutdown_timeout=0.5)
        await runner.setup()
        try:
            address = await _open(runner, host, port)
            log.info("ready: %s", address)
            systemd.notify("READY=1", f"STATUS=Serving {address}")
            while not stopped.is_set():
                await board.listen(min(0.5, systemd.watchdog_seconds() / 3))
                systemd.notify("WATCHDOG=1")
            systemd.notify("STOPPING=1")
        finally:
            await runner.cleanup()


def make_app(board: Board, any_host: bool) -> web.Application:
    registry = CollectorRegistry()
    registry.register(BoardCollector(board))

    async def asset(request: web.Request) -> web.StreamResponse:
        return web.FileResponse(ASSETS[request.path])

    async def overview(request: web.Request) -> web.Response:
        return web.json_response(board.overview())

    async def detail(request: web.Request) -> web.Response:
        answer = board.detail((request.query.get("source", ""), request.query.get("name", "")))
        if answer is None:
            raise web.HTTPNotFound(text="no such stream")
        return web.json_response(answer)

    async def metrics(request: web.Request) -> web.Response:
        encode, content_type = choose_encoder(request.headers.get("Accept", ""))
        return web.Response(body=encode(registry), headers={"Content-Type": content_type})

    app = web.Application(middlewares=[] if any_host else [_local_names_only])
    answers = {"/api/streams": overview, "/api/stream": detail, "/metrics": metrics}
    app.add_routes(
        web.get(path, handler) for path, handler in (dict.fromkeys(ASSETS, asset) | answers).items()
    )
    app.on_response_prepare.append(_add_headers)
    return app


async def _open(runner: web.AppRunner, host: str, port: int) -> str:
    """Returns the page's address."""
    try:
        await web.TCPSite(runner, host, port).start()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise SettingsError(f"cannot serve on {host}, port {port}: {cause}") from None
    address, port, *_ = runner.addresses[0]
    return f"http://[{address}]:{port}/" if ":" in address else f"http://{address}:{port}/"


@web.middleware
async def _local_names_only(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Or any web site could read the dashboard, by pointing a name of its own at 127.0.0.1."""
    if not is_loopback(re.sub(r":\d+$", "", request.host).lower()):
        raise web.HTTPForbidden(text="Ask for this page as localhost or 127.0.0.1, or say --insecure.")
    return await handler(request)


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)
