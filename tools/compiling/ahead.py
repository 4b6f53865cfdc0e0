"""`pfdemod compile`. numba compiles on one thread, so each core gets a process."""

import logging
import time
from concurrent.futures import BrokenExecutor, as_completed
from contextlib import closing

from pfdemod.core.errors import DataError
from pfdemod.tools.compiling.parts import PARTS, compile_part
from pfdemod.tools.compiling.room import room
from pfdemod.tools.pool import Pool
from pfdemod.tools.progress import progress

log = logging.getLogger(__name__)


def compile_all(jobs: int | None) -> None:
    began = time.monotonic()
    with progress.of("compiling"), closing(Pool(min(jobs or room(), len(PARTS)))) as pool:
        names, progress.share = {pool.submit(compile_part, name): name for name in PARTS}, 0
        for number, part in enumerate(as_completed(names), 1):
            try:
                part.result()
            except BrokenExecutor:
                raise DataError("a process died, perhaps for want of memory. Try --jobs 1.") from None
            progress.share = number / len(PARTS)
            log.info("[%d/%d] %s", number, len(PARTS), names[part])
    log.info("All is compiled, after %.0f s.", time.monotonic() - began)
