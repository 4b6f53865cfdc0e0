"""Many files at once: on this machine's cores, or on a Dask cluster. Reports come in the files' order."""

import logging
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Protocol

from pfdemod.core.errors import DataError, SettingsError
from pfdemod.protocols.recordings.file_names import named_origin
from pfdemod.tools.files.job import Job
from pfdemod.tools.files.report import Report, report_on
from pfdemod.tools.pool import Pool
from pfdemod.tools.text import shown

# Files that may be under way or done beyond the one whose turn it is. So a long file holds up no worker, and
# the reports of a large archive do not pile up.
AHEAD = 1024
CONNECT_SECONDS = 10


class Workers(Protocol):
    def submit(self, source: str) -> Future[Report]: ...
    def report(self, source: str, future: Future[Report]) -> Report: ...
    def close(self) -> None: ...


def reports(workers: Workers, sources: Sequence[str]) -> Iterator[tuple[str, Report]]:
    submitted = ((source, workers.submit(source)) for source in sources)
    waiting = deque(islice(submitted, AHEAD))
    while waiting:
        source, future = waiting.popleft()
        yield source, workers.report(source, future)
        waiting.extend(islice(submitted, 1))


class Processes:
    """One that dies takes its pool down, and all that was not done. Those files are submitted again."""

    def __init__(self, job: Job, count: int) -> None:
        self._job, self._count = job, count
        self._pool = Pool(count)
        self._again: dict[Future[Report], Future[Report]] = {}  # the latest try for each first one
        self._sources: dict[Future[Report], str] = {}

    def submit(self, source: str) -> Future[Report]:
        future = self._try(source)
        self._sources[future], self._again[future] = source, future
        return future

    def report(self, source: str, future: Future[Report]) -> Report:
        del self._sources[future]
        with suppress(BrokenExecutor):
            return self._again.pop(future).result()
        self._renew()
        try:
            report = self._try(source).result()  # alone, so that a second death is this file's doing
        except BrokenExecutor:
            report = _deadly(source)
            self._renew()
        for first, latest in self._again.items():
            if not latest.done() or latest.exception():
                self._again[first] = self._try(self._sources[first])
        return report

    def close(self) -> None:
        self._pool.close()

    def _try(self, source: str) -> Future[Report]:
        return self._pool.submit(report_on, self._job, source, source)

    def _renew(self) -> None:
        self.close()
        self._pool = Pool(self._count)


class Cluster:
    """Its workers must have pfdemod, and the files at the same paths. Dask redoes a dead worker's files."""

    def __init__(self, job: Job, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise SettingsError("--scheduler needs Dask: pip install 'pfdemod[dask]'") from None
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise SettingsError(f"no Dask scheduler answers at {address}: {error}") from None
        if not self._client.nthreads():
            logging.getLogger(__name__).info("Waiting for workers to join %s", address)
        self._job, self._address = job, address
        self._priority = 0

    def submit(self, source: str) -> Future[Report]:
        self._priority -= 1
        # A worker has its own folder and time zone.
        path = Path(source).absolute()
        job = replace(self._job, reading=replace(self._job.reading, named_origin=named_origin(path)))
        future: Future[Report] = self._client.submit(
            report_on, job, source, str(path), pure=False, priority=self._priority
        )
        return future

    def report(self, source: str, future: Future[Report]) -> Report:
        from distributed import KilledWorker

        try:
            return future.result()
        except KilledWorker:
            return _deadly(source)
        except Exception as error:
            raise DataError(f"the cluster at {self._address} failed, at {shown(source)}: {error!r}") from None

    def close(self) -> None:
        self._client.close()


def _deadly(source: str) -> Report:
    line = f"Error: {shown(source)}: each worker that took it died, perhaps for want of memory"
    return Report(status=1, lines=[(logging.ERROR, line)])
