"""When a new fit is worth its cost, which is that of deciding about a million symbols."""

from pfdemod.core.decision.window import Window

# A restless channel gets a ration of fits, earned by the symbols that pass.
_MOST_SAVED, _KEPT_FOR_CHANGES = 40.0, 6.0
_SYMBOLS_PER_FIT, _KNOWN_PER_FIT = 8192, 2048
# Under drift the channel keeps its shape, so the same kernel serves for long.
_SYMBOLS_IN_DRIFT, _KNOWN_IN_DRIFT = 1 << 17, 8192
# In a preamble only P* rests on the decisions, so it gets a fit at these sizes alone, while fits are cheap.
_SIZES_IN_PREAMBLE, _LONGEST_PREAMBLE = (8, 48, 400), 10_000


class FitSchedule:
    def __init__(self) -> None:
        self.drifting = self.in_preamble = False
        self._saved = _MOST_SAVED
        self._minority = self._size = 0  # of the window at the last fit
        self._symbols = self._known = 0  # since then

    def count(self, symbols: int, known: int) -> None:
        self._symbols, self._known = self._symbols + symbols, self._known + known
        self._saved = min(self._saved + symbols / _SYMBOLS_PER_FIT + known / _KNOWN_PER_FIT, _MOST_SAVED)

    def due(self, window: Window) -> bool:
        if not self._size:
            return self._saved >= 1
        if self._saved < _KEPT_FOR_CHANGES:
            return False
        if self.drifting:
            return self._symbols >= _SYMBOLS_IN_DRIFT or self._known >= _KNOWN_IN_DRIFT
        size = len(window)
        if 0.7 * window.capacity < size < window.capacity:
            return False  # one on the full window is near
        if self.in_preamble and size <= _LONGEST_PREAMBLE:
            return any(self._size < mark <= size for mark in _SIZES_IN_PREAMBLE)
        filled = size == window.capacity > 1.1 * self._size
        return filled or window.minority >= (2 if size > 64 else 1.4) * self._minority

    def fitted(self, window: Window) -> None:
        self._saved -= 1 + min(len(window), 10_000) / _KNOWN_PER_FIT
        self._minority, self._size = window.minority, len(window)
        self._symbols = self._known = 0
        self.drifting = False

    def changed(self) -> None:
        """The last fit no longer holds."""
        self._minority = self._size = 0
        self.drifting = False
