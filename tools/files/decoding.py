"""`pfdemod decode`: each source through a receiver of its own, one after another or on workers."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from pfdemod.core.errors import SettingsError
from pfdemod.core.threads import cores
from pfdemod.daemon.endpoints import is_radio
from pfdemod.protocols.recordings.options import ReadOptions
from pfdemod.protocols.recordings.sources import files_of
from pfdemod.tools.compiling.meanwhile import in_plain_view
from pfdemod.tools.files.folders import recordings_in
from pfdemod.tools.files.job import Job
from pfdemod.tools.files.relay import relay
from pfdemod.tools.files.results import Results, Wanted
from pfdemod.tools.overwriting import guard_outputs
from pfdemod.tools.text import counted

log = logging.getLogger(__name__)


def decode(
    names: Sequence[str],
    given: dict[str, Any],
    reading: ReadOptions,
    wanted: Wanted,
    jobs: int | None,
    scheduler: str | None,
    combine: bool,
) -> int:
    """`given` holds the receiver's settings that the user named. Returns the exit status."""
    sources, folders_are_sound = recordings_in(names, reading)
    is_archive = len(names) > 1 or sources != list(names)
    job = Job.of(given, replace(reading, own_start_wins=is_archive))
    any_live = any(map(_is_live, sources))
    if scheduler and (len(sources) == 1 or any_live):
        raise SettingsError("--scheduler is for several files, and for no pipe or radio")
    if combine and (scheduler or any(map(is_radio, sources))):
        raise SettingsError(
            "decode --combine takes recordings and pipes, on this machine. For radios use run."
        )
    _check_usage(names, sources, job, wanted)
    with ExitStack() as outputs:
        results = Results(wanted, len(sources) if is_archive else None, outputs)
        if job.knows_its_results:
            results.expect(job.settings)
        if sources:
            results.open_sinks(job.settings, is_live=_is_live(sources[0]))
        jobs = min(jobs or cores(), len(sources))
        with in_plain_view("" if any_live else "decoding"):
            if combine:
                from pfdemod.tools.files.combining import decode_together

                statuses = decode_together(job, sources, results, any_live)
            elif scheduler or (jobs > 1 and not any_live):
                statuses = list(_on_workers(job, sources, results, jobs, scheduler))
            else:
                statuses = list(_in_turn(job, sources, results))
    if is_archive and sources and not combine:
        failures = f"; {bad:,} could not be read whole" if (bad := sum(map(bool, statuses))) else ""
        frames = f", {counted(results.frames, 'frame')}" if results.gives_frames else ""
        log.info("In all: %s%s%s", counted(len(sources), "file"), frames, failures)
    return max([*statuses, int(not (folders_are_sound and results.are_all_delivered))])


def _check_usage(names: Sequence[str], sources: Sequence[str], job: Job, wanted: Wanted) -> None:
    labels = job.reading.labels
    if len(sources) > 1 and labels:
        raise SettingsError("labels go with one file")
    if wanted.destinations.sids and not job.settings.satellite:
        raise SettingsError("--sids submits a satellite's frames, so it needs --satellite")
    if wanted.plot:
        from pfdemod.tools.files.plot import check_plot

        check_plot(wanted.plot, names)
    guard_outputs(
        [path for name in (*sources, labels) if name for path in files_of(name)],
        **{kind: getattr(wanted, kind) for kind in ("out", "kiss_out", "llr", "frame_starts", "plot")},
    )


def _is_live(source: str) -> bool:
    """Or at least not to be opened by another process."""
    path = Path(source)
    return (
        source in ("-", "/dev/stdin")
        or is_radio(source)
        or path.parent == Path("/dev/fd")
        or (path.exists() and not path.is_file())
    )


def _in_turn(job: Job, sources: Sequence[str], results: Results) -> Iterator[int]:
    for source in sources:
        results.done += 1
        yield job.run(source, results, relay)


def _on_workers(
    job: Job, sources: Sequence[str], results: Results, jobs: int, scheduler: str | None
) -> Iterator[int]:
    from pfdemod.tools.files.workers import Cluster, Processes, Workers, reports

    workers: Workers = Cluster(job, scheduler) if scheduler else Processes(job, jobs)
    with closing(workers):
        for source, report in reports(workers, sources):
            results.check_readers()
            results.done += 1
            results.advance(1)
            yield report.hand_to(results, source)
