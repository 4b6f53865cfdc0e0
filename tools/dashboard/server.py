"""The dashboard's web server. It only reads: no request changes a daemon."""

import asyncio
import logging
import math
import os
import re
from collections.abc import Callable, Sequence
from contextlib import aclosing, suppress
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import CollectorRegistry
from prometheus_client.exposition import choose_encoder

from pfdemod.core.errors import SettingsError
from pfdemod.daemon.endpoints import is_loopback
from pfdemod.daemon.keys import ClientKeys
from pfdemod.tools.dashboard.board import Board
from pfdemod.tools.dashboard.downloads import as_csv, as_json_lines
from pfdemod.tools.dashboard.metrics import StationCollector
from pfdemod.tools.dashboard.tiles import Tiles

log = logging.getLogger(__name__)

STATIC = Path(__file__).with_name("static")
LEAFLET = Path(str(files("xstatic.pkg.leaflet") / "data"))
ASSETS = {
    "/": STATIC / "index.html",
    "/plotly.min.js": Path(str(files("plotly") / "package_data" / "plotly.min.js")),
    **{f"/{name}": LEAFLET / name for name in ("leaflet.js", "leaflet.css")},
    **{f"/{path.name}": path for path in STATIC.iterdir()},
}
DOWNLOADS = {"/frames.csv": (as_csv, "text/csv"), "/frames.jsonl": (as_json_lines, "application/jsonl")}
MAX_FILTER = 200  # characters
HEADERS = {"X-Content-Type-Options": "nosniff", "Cache-Control": "no-cache"}
# The browser itself refuses any outside request. Plotly styles inline and draws the field as a data URL.
# Images come last, since the tiles' host is added to them.
POLICY = "default-src 'self'; base-uri 'none'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:"


async def serve(
    sources: Sequence[str],
    host: str,
    port: int,
    keys: ClientKeys | None,
    insecure: bool,
    min_p_star: float,
    on_ready: Callable[[str], None] = lambda url: None,
    *,
    frame_logs: Sequence[Path] = (),
    tiles: Tiles | None = None,
) -> None:
    """Until cancelled. It leaves signals and systemd to its caller."""
    if not (is_loopback(host) or insecure):
        raise SettingsError(
            f"the dashboard has no login, so on {host!r} anyone on the network could read it. "
            "Keep to 127.0.0.1, behind a reverse proxy or an SSH tunnel, or say --insecure."
        )
    async with aclosing(Board(sources, keys, min_p_star)) as board:
        runner = web.AppRunner(make_app(board, insecure, tiles), access_log=None, shutdown_timeout=0.5)
        await runner.setup()
        try:
            url = await _open(runner, host, port)
            log.info("ready: %s", url)
            on_ready(url)
            await asyncio.gather(board.listen(), board.recall(frame_logs))
        finally:
            await runner.cleanup()


def make_app(board: Board, any_host: bool, tiles: Tiles | None) -> web.Application:
    registry = CollectorRegistry()
    registry.register(StationCollector(board.station))

    async def asset(request: web.Request) -> web.StreamResponse:
        return web.FileResponse(ASSETS[request.path])

    async def overview(request: web.Request) -> web.Response:
        return web.json_response(board.overview())

    async def detail(request: web.Request) -> web.Response:
        key = request.query.get("source", ""), request.query.get("name", "")
        answer = board.detail(key, _number(request, "after", 0))
        if answer is None:
            raise web.HTTPNotFound(text="no such stream")
        return web.json_response(answer)

    async def frames(request: web.Request) -> web.Response:
        after, until = _number(request, "after", 0), _number(request, "until", math.inf)
        return web.json_response(board.newest_frames(_filter(request), after, until))

    async def heard(request: web.Request) -> web.Response:
        chosen, version = request.query.get("chosen", ""), _number(request, "version", 0)
        return web.json_response(board.heard(_filter(request), chosen, version))

    async def map_tiles(request: web.Request) -> web.Response:
        return web.json_response(tiles and asdict(tiles))

    async def download(request: web.Request) -> web.Response:
        write, content_type = DOWNLOADS[request.path]
        records = board.records(_filter(request), _number(request, "until", math.inf))
        body = await asyncio.to_thread(write, records)
        return web.Response(
            body=body, content_type=content_type, headers={"Content-Disposition": "attachment"}
        )

    async def metrics(request: web.Request) -> web.Response:
        encode, content_type = choose_encoder(request.headers.get("Accept", ""))
        return web.Response(body=encode(registry), headers={"Content-Type": content_type})

    async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
        policy = f"{POLICY} {tiles.origin}" if tiles else POLICY
        response.headers.update(HEADERS | {"Content-Security-Policy": policy})

    app = web.Application(middlewares=[] if any_host else [_local_names_only])
    handlers: dict[str, Handler] = {
        **dict.fromkeys(ASSETS, asset),
        **dict.fromkeys(DOWNLOADS, download),
        "/api/streams": overview,
        "/api/stream": detail,
        "/api/frames": frames,
        "/api/heard": heard,
        "/api/tiles": map_tiles,
        "/metrics": metrics,
    }
    app.add_routes(web.get(path, handler) for path, handler in handlers.items())
    app.on_response_prepare.append(add_headers)
    return app


def _filter(request: web.Request) -> str:
    if len(words := request.query.get("filter", "")) > MAX_FILTER:
        raise web.HTTPBadRequest(text=f"a filter may have {MAX_FILTER} characters")
    return words


def _number(request: web.Request, name: str, default: float) -> float:
    with suppress(ValueError):
        if not math.isnan(number := float(request.query.get(name, default))):
            return number
    raise web.HTTPBadRequest(text=f"{name} must be a number")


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
