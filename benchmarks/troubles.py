"""The share of frames that pfdemod and its peers get under each trouble, on simulated links.

    python -m benchmarks.troubles [--cache FILE] [LINK...]

The table has the mean over the links, and each link's counts go to standard error. A peer's figure is that of
the best program, options and filters for each input. FILE keeps the peers' counts under the input's hash:
delete it after a change to the peers or to the plain filters.
"""

import argparse
import hashlib
import json
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TextIO
from unittest import mock

import numpy as np

from benchmarks import peer_decoders
from benchmarks.plain_filters import blanked, centred, channel, notched
from benchmarks.traffic import CASES, LINKS, TEXT_BYTES, Traffic, applies, is_scrambled, traffic
from pfdemod import Receiver
from pfdemod.core.cleaning.potential import Potential
from pfdemod.core.simulation.waveforms import Waveform

COLUMNS = PEER, FILTERED_PEER, PLAIN, THRESHOLD, OURS = (
    "Best peer",
    "Best peer, behind a notch and a blanker",
    "pfdemod without the potential",
    "With a fixed threshold in its place",
    "pfdemod",
)

FIXED_THRESHOLD = 4  # deviations

Counts = dict[str, int]  # right frames, by column


class PeerCache:
    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._known: dict[str, list[int]] = json.loads(path.read_text()) if path and path.exists() else {}

    def counts(self, sent: Traffic) -> Counts:
        key = hashlib.sha256(sent.samples.tobytes()).hexdigest()
        if key not in self._known:
            self._known[key] = run_peers(sent)
            if self._path:
                self._path.write_text(json.dumps(self._known))
        return dict(zip((PEER, FILTERED_PEER), self._known[key], strict=True))


def run_peers(sent: Traffic) -> list[int]:
    """The most frames that a peer gets by itself, and the most with or without the plain filters."""
    if missing := [name for name in peer_decoders.PROGRAMS if not shutil.which(name)]:
        sys.exit(f"the peers are needed, and these are not installed: {', '.join(missing)}")
    samples = centred(sent.samples, sent.wave) if sent.wave.channels > 1 else sent.samples
    alone = most_frames([samples], sent)
    if alone == len(sent.frames):
        return [alone, alone]
    return [alone, max(alone, most_frames(plainly_cleaned(samples, sent.wave), sent))]


def plainly_cleaned(samples: np.ndarray, wave: Waveform) -> Iterator[np.ndarray]:
    """Each filter can do harm, and no one order suits every trouble."""
    for highest_only in True, False:
        without_peaks = notched(samples, wave, highest_only=highest_only)
        yield channel(blanked(without_peaks), wave)
        yield (narrow := channel(without_peaks, wave))
        yield blanked(narrow)
    yield channel(blanked(samples), wave)
    yield channel(notched(blanked(samples), wave), wave)


def most_frames(inputs: Iterable[np.ndarray], sent: Traffic) -> int:
    most = 0
    for samples in inputs:
        for text in peer_decoders.attempts(samples, sent.wave):
            most = max(most, sum(frame[-TEXT_BYTES:] in text for frame in sent.frames))
            if most == len(sent.frames):
                return most
    return most


def run_ours(sent: Traffic) -> tuple[Counts, int]:
    """The right frames in each of our columns, and the false ones with default settings."""
    found = {OURS: receive(sent.samples, sent.wave)}
    for column, deviations in (PLAIN, np.inf), (THRESHOLD, FIXED_THRESHOLD):
        with in_place_of_the_potential(deviations):
            found[column] = receive(sent.samples, sent.wave)
    return {name: len(frames & sent.frames) for name, frames in found.items()}, len(found[OURS] - sent.frames)


def in_place_of_the_potential(deviations: float) -> AbstractContextManager[object]:
    """A sample is trusted wholly up to this size, and not at all beyond it. All other steps stay."""

    def gains(_: Potential, samples: np.ndarray, levels: np.ndarray) -> np.ndarray:
        return (np.abs(samples) < deviations * levels).astype(np.float32)

    return mock.patch.object(Potential, "gains", gains)


def receive(samples: np.ndarray, wave: Waveform) -> set[bytes]:
    receiver = Receiver(
        sample_rate=wave.sample_rate,
        channels=wave.channels,
        modulation=wave.modulation,
        baud=wave.baud,
        framing="ax25",
        scrambler="g3ruh" if is_scrambled(wave) else None,
    )
    return {frame.data for frame in receiver.process(samples[:, None]).frames + receiver.flush().frames}


def row(case: str, links: list[str], peers: PeerCache) -> list[object]:
    shares, false = [], 0
    for name in links:
        sent = traffic(LINKS[name], case)
        ours, wrong = run_ours(sent)
        counts = [(peers.counts(sent) | ours)[column] for column in COLUMNS]
        print_cells([case, name, len(sent.frames), *counts, wrong], sys.stderr)
        shares.append(np.divide(counts, len(sent.frames)))
        false += wrong
    return [case, len(links), *(f"{share:.0%}" for share in np.mean(shares, axis=0)), false]


def print_cells(cells: Iterable[object], file: TextIO) -> None:
    print("|", " | ".join(map(str, cells)), "|", file=file, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("links", nargs="*", metavar="LINK", help=f"of {', '.join(LINKS)}; by default all")
    parser.add_argument("--cache", type=Path, metavar="FILE", help="keep the peers' counts here")
    given = parser.parse_args()
    if unknown := set(given.links) - set(LINKS):
        parser.error(f"no such link: {', '.join(sorted(unknown))}; choose from {', '.join(LINKS)}")
    peers, rows = PeerCache(given.cache), []
    print_cells(["Trouble", "Link", "Sent", *COLUMNS, "False frames"], sys.stderr)
    for case in CASES:
        if links := [name for name in given.links or LINKS if applies(case, LINKS[name])]:
            rows.append(row(case, links, peers))
    print_cells(["Trouble", "Links", *COLUMNS, "False frames"], sys.stdout)
    print("|---|" + "--:|" * (len(COLUMNS) + 2))
    for cells in rows:
        print_cells(cells, sys.stdout)


if __name__ == "__main__":
    main()
