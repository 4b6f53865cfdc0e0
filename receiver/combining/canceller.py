"""Two radios' I/Q in, and out comes the first's without the noise that both hear."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import IQ
from pfdemod.core.combining.cancelling import Cancelled, cancelled
from pfdemod.core.combining.locking import BIN_SECONDS, MOST_DRIFT, Lock, delay_of, lag_and_frequency, outline
from pfdemod.receiver.link.tuner import Tuner
from pfdemod.receiver.search.past import Past
from pfdemod.receiver.settings import NARROW_RATE

MOST_RATE = 3.2e6  # a cheap dongle's. Faster inputs would take too much memory
KEPT_SECONDS = 12  # half of which is how far apart two radios may be
PROBE_SECONDS, FIRST_TRY_SECONDS = 1 / 3, 2.0
WINDOW = 2048  # samples, in which two unknown clocks keep step
SHARE = 0.2  # of the power: with less to take, it is not worth it
LOST_SECONDS = 1  # without that, after which the lock is given up
STEADYING = 0.3  # of each error in delay, that is put down to the clock's rate


class Recent:
    """An input's newest I/Q, kept in the type in which it came."""

    def __init__(self, rate: float) -> None:
        self.rate, self._tuner = rate, Tuner(rate, rate, 2)
        self._past, self._origin = Past(rate, KEPT_SECONDS), 0

    @property
    def start(self) -> int:
        return self._origin + self._past.start

    @property
    def stop(self) -> int:
        return self._origin + self._past.stop

    def extend(self, index: int, reals: NDArray[Any]) -> None:
        if index != self.stop:
            self._past, self._origin = Past(self.rate, KEPT_SECONDS), index
        self._past.forget()
        self._past.extend(reals.copy())

    def between(self, start: int, stop: int) -> IQ:
        """Less its mean, which is each radio's own; and zeros for what is not held."""
        out, (first, last) = (
            np.zeros(stop - start, np.complex64),
            (max(start, self.start), min(stop, self.stop)),
        )
        if first < last:
            held = self._tuner.floats(self._past.between(first - self._origin, last - self._origin))
            samples = held.view(np.complex64).ravel()
            out[first - start : last - start] = samples - samples.mean()
        return out


class Canceller:
    """Places count the first's samples."""

    def __init__(self, first: Recent) -> None:
        self._first = self._second = first
        self._block, self._margin = (8192, 256) if first.rate <= NARROW_RATE else (32_768, 1024)
        self.lock: Lock | None = None
        self.share, self.tries, self.is_done = 0.0, 0, False
        self._done = self._cancelled_to = self._tried_at = 0
        self._wait = FIRST_TRY_SECONDS

    def advance(
        self, second: Recent, are_paused: tuple[bool, bool], has_a_frame_at: Callable[[int], bool]
    ) -> Iterator[tuple[int, IQ]]:
        """Each block with its index. Where a frame was read, what they share is the wanted signal."""
        first = self._first
        self.lock, self._second = self.lock if second is self._second else None, second
        waited = first.stop - max(self._tried_at, first.start)
        if not self.lock and waited > (0 if all(are_paused) else self._wait * first.rate):
            self._tried_at, self._wait = first.stop, min(2 * self._wait, KEPT_SECONDS / 2)
            if not has_a_frame_at(middle := (max(first.start, self._done) + first.stop) // 2):
                self._acquire(middle)
            self.tries += not self.lock
        while (lock := self.lock) and (start := max(self._done, first.start)) < first.stop:
            end = start + self._block - self._margin
            have_come = end <= first.stop, lock.span(start, end)[1] <= second.stop
            if not all(map(max, have_come, are_paused)):
                break
            result = self._cancel(lock, start - self._margin, self._block)
            self._done = min(end - self._margin, first.stop)
            if result.share > SHARE:
                self.lock = _corrected(lock, result, (start + self._done) // 2, self._block, STEADYING)
                self.share, self._cancelled_to = result.share, self._done
            elif self._done > self._cancelled_to + LOST_SECONDS * first.rate:
                self.lock, self._wait = None, FIRST_TRY_SECONDS
            yield start, result.rest[self._margin :][: self._done - start]
        self.is_done = are_paused[0] and self._done >= first.stop

    def _acquire(self, middle: int) -> None:
        """And follows the lock back to where it begins, in ever longer strides, which measures the clocks."""
        if not (lock := self._rough_lock(middle)):
            return
        place, stride, earliest = middle, 0, max(self._done, self._first.start)
        while True:
            result = self._cancel(lock, place - WINDOW // 2, WINDOW)
            if result.share < SHARE / 2:
                break
            self.lock = lock = _corrected(lock, result, place, place - middle or 1, float(place < middle))
            if place - WINDOW // 2 <= earliest:
                break
            stride = min(2 * stride or WINDOW, 2 * self._block)
            place = max(place - stride, earliest + WINDOW // 2)
        if self.lock:
            self._done, self._cancelled_to = max(place - WINDOW, earliest), middle

    def _rough_lock(self, middle: int) -> Lock | None:
        first, second = self._first, self._second
        half, step = round(PROBE_SECONDS * first.rate / 2), second.rate / first.rate
        if (
            min(middle - half - first.start, first.stop - middle - half) < 0
            or second.stop - second.start < WINDOW
        ):
            return None
        probe = outline(first.between(middle - half, middle + half), first.rate)
        delay = delay_of(probe, outline(second.between(second.start, second.stop), second.rate))
        if delay is None:
            return None
        lock = Lock(second.start + delay * second.rate - step * (middle - half), step, 0)
        doubt, start = round(2 * BIN_SECONDS * first.rate + MOST_DRIFT * half) + 1, middle - WINDOW // 2
        found = lag_and_frequency(
            first.between(start, start + WINDOW), self._heard(lock, start - doubt, start + WINDOW + doubt)
        )
        return found and Lock(lock.position + step * (found[0] - doubt), step, found[1] / step)

    def _heard(self, lock: Lock, start: int, stop: int) -> IQ:
        return lock.applied(self._second.between(*lock.span(start, stop)), start, stop)

    def _cancel(self, lock: Lock, start: int, count: int) -> Cancelled:
        span = min(self._margin, count // 8)
        return cancelled(
            self._first.between(start, start + count), self._heard(lock, start, start + count), span
        )


def _corrected(lock: Lock, result: Cancelled, at: int, elapsed: int, gain: float) -> Lock:
    """A loop of the second order. `elapsed` is the samples in which the error has grown."""
    error = -result.delay * lock.step
    step = lock.step + gain * error / elapsed
    position = lock.position + error + (lock.step - step) * at
    return Lock(position, step, lock.frequency + result.frequency / step)
