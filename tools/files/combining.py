"""`pfdemod decode --combine`: the sources go through the same moments side by side, into one combiner."""

import logging
import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from pfdemod.core.errors import SettingsError
from pfdemod.daemon.sources.opening import open_source
from pfdemod.protocols.recordings.recording import Block, Recording
from pfdemod.receiver.combining.combiner import Combiner
from pfdemod.receiver.settings import MOST_COMBINED
from pfdemod.tools.files.job import Job, costing_only_itself
from pfdemod.tools.files.listening import Listening
from pfdemod.tools.files.results import Results
from pfdemod.tools.files.summary import combined_summary

log = logging.getLogger(__name__)

TURN_SECONDS = 0.5  # of one source, before another may have its turn


def decode_together(job: Job, sources: Sequence[str], results: Results, is_live: bool) -> list[int]:
    """Returns each source's exit status."""
    if len(sources) > MOST_COMBINED:
        raise SettingsError(f"--combine takes at most {MOST_COMBINED} inputs, and there are {len(sources)}")
    if len(set(sources)) < len(sources):
        raise SettingsError("--combine needs different inputs, and one is named twice")
    # Another thread decodes, so that a signal only ever interrupts the waiting, as in `relay`.
    with ExitStack() as files, ThreadPoolExecutor(1) as decoder:
        together = _Together(Combiner(is_live=is_live), files)
        for source in sources:
            together.open(job, source, results)
        try:
            while together.blocks:
                decoder.submit(together.take, *together.next_block()).result()
        finally:
            decoder.submit(together.finish, results).result()
    return list(together.statuses.values())


class _Together:
    """A source that is bad, or goes bad, costs only itself."""

    def __init__(self, combiner: Combiner, files: ExitStack) -> None:
        self._combiner, self._files, self._listening = combiner, files, dict[str, Listening]()
        self.blocks: dict[str, Iterator[Block]] = {}  # of those that have not ended
        self.statuses: dict[str, int] = {}

    def open(self, job: Job, source: str, results: Results) -> None:
        with self._guarded(source):
            recording = self._files.enter_context(open_source(source, job.reading))
            recording = replace(recording, blocks=_in_turns(recording))
            self._listening[source] = job.listening(source, recording, results, self._combiner)
            self.blocks[source] = self._listening[source].blocks()

    def next_block(self) -> tuple[str, Block | None]:
        source = self._combiner.furthest_behind(self.blocks)
        with self._guarded(source):
            return source, next(self.blocks[source], None)
        return source, None

    def take(self, source: str, block: Block | None) -> None:
        """None is its end."""
        with self._guarded(source):
            if block:
                self._listening[source].take_one(block)
                return
        del self.blocks[source]
        with self._guarded(source):
            self._listening[source].finish()

    def finish(self, results: Results) -> None:
        for source in list(self.blocks):
            self.take(source, None)
        for listening in self._listening.values():
            results.done += 1
            listening.summarise()
        if self._listening:
            log.info("%s", combined_summary(self._combiner.stats()))

    @contextmanager
    def _guarded(self, source: str) -> Iterator[None]:
        with costing_only_itself(source) as outcome:
            yield
        self.statuses[source] = max(self.statuses.get(source, 0), outcome.status)


def _in_turns(recording: Recording) -> Iterator[Block]:
    turn = math.ceil(TURN_SECONDS * (recording.sample_rate or 1))
    for block in recording.blocks:
        for start in range(0, len(block.samples), turn):
            yield Block(block.samples[start : start + turn], lost=0 if start else block.lost)
