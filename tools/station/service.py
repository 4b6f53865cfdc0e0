"""The daemon, with its dashboard on the same event loop if one is asked for."""

from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import partial
from typing import cast

import zmq

from pfdemod.daemon.demodulator import DemodulatorService
from pfdemod.daemon.keys import ClientKeys
from pfdemod.daemon.settings import DaemonSettings
from pfdemod.tools.compiling.meanwhile import with_other_cores
from pfdemod.tools.station.config import StationSettings


class Station(DemodulatorService):
    """The dashboard is a subscriber like any other. Where there are keys, it gets a pair for this run."""

    fixed_settings = (
        *DemodulatorService.fixed_settings,
        "dashboard_port",
        "dashboard_host",
        "dashboard_tiles",
        "min_p_star",
    )

    def __init__(self, settings: StationSettings, load_settings: Callable[[], StationSettings]) -> None:
        self._own_keys = zmq.curve_keypair()
        super().__init__(self._with_own_key(settings), lambda: self._with_own_key(load_settings()))

    def prepare(self, settings: DaemonSettings) -> None:
        with with_other_cores():
            super().prepare(settings)

    async def open(self, closing: AsyncExitStack) -> None:
        await super().open(closing)
        settings = cast(StationSettings, self.settings)
        if settings.dashboard_port is None:
            return
        from pfdemod.tools.dashboard.server import serve

        keys = ClientKeys(*self._own_keys, zmq.curve_public(settings.keys.secret)) if settings.keys else None
        output = self.outlet.endpoint.replace("//0.0.0.0:", "//127.0.0.1:").replace("//[::]:", "//[::1]:")
        host, port = settings.dashboard_host, settings.dashboard_port
        serving = partial(serve, [output], host, port, keys, settings.insecure, settings.min_p_star)
        logs = [settings.frame_log] if settings.frame_log else []
        self.spawn(serving(frame_logs=logs, tiles=settings.dashboard_tiles))

    def _with_own_key(self, settings: StationSettings) -> StationSettings:
        keys = settings.keys and replace(settings.keys, allowed=settings.keys.allowed | {self._own_keys[0]})
        return replace(settings, keys=keys)
