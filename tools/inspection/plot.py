"""`inspect --plot`: the spectrogram with its bursts marked, and the first device's packets as bits."""

import warnings
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.ticker import MaxNLocator

from pfdemod.core.coding.bits import bits_of
from pfdemod.tools.figures import COLOURS, figure
from pfdemod.tools.files.outputs import writing_to
from pfdemod.tools.files.plot import FRAME_COLOUR, Plot
from pfdemod.tools.inspection.lines import Line
from pfdemod.tools.text import counted

MOST_ROWS, MOST_BYTES = 128, 128
SHADES = "#F0F0F0", "#909090", "#CFE6F5", COLOURS[0]  # a 0 and a 1 that never change; and those that do


class BurstPlot(Plot):
    def save_bursts(self, title: str, lines: Sequence[Line]) -> None:
        # A file's name may have letters that the font lacks.
        with (
            writing_to(self._path),
            warnings.catch_warnings(action="ignore", category=UserWarning),
            figure(self._path, 16, 9) as drawing,
        ):
            above, below = drawing.subplots(2)
            above.set_title(title, parse_math=False, loc="left")
            self._draw_spectrogram(above)
            _mark(above, lines)
            _draw_bits(below, lines)


def _mark(axes: Axes, lines: Sequence[Line]) -> None:
    """Just above each burst, which a line on it would hide."""
    bottom, top = axes.get_ylim()
    room = (top - bottom) / 100
    hertz = [
        min((each.burst.carrier or 0) + 1.5 * (each.burst.baud or 0) + room, top - room) for each in lines
    ]
    axes.hlines(
        hertz, [each.start for each in lines], [each.stop for each in lines], FRAME_COLOUR, linewidth=2
    )
    axes.plot([each.start for each in lines], hertz, "|", color=FRAME_COLOUR, markersize=6)
    axes.set_title(f"━ {counted(len(lines), 'burst')}", loc="right", color=FRAME_COLOUR)


def _draw_bits(axes: Axes, lines: Sequence[Line]) -> None:
    own = [each for each in lines if each.device == 1 and each.holds is not False]
    packets = [each.data[:MOST_BYTES] for each in own or lines if each.data][:MOST_ROWS]
    if not packets:
        axes.set_axis_off()
        return
    size = max(map(len, packets))
    bits = np.full((len(packets), 8 * size), np.nan)
    for row, data in zip(bits, packets, strict=True):
        row[: 8 * len(data)] = bits_of(data)
    shades = bits + 2 * (np.nanmin(bits, 0) != np.nanmax(bits, 0))
    extent = 0, size, len(packets) + 0.5, 0.5
    axes.imshow(
        shades, ListedColormap(SHADES), vmin=0, vmax=3, aspect="auto", extent=extent, interpolation="none"
    )
    axes.set_title(
        f"{'Device 1' if own else 'Bursts'}: ones are dark, and bits that change are blue", loc="left"
    )
    axes.set(xlabel="bytes after the sync word" if own else "bytes after any preamble", ylabel="packet")
    axes.set_xticks(range(size), minor=True)
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(False)
    axes.grid(True, "both", "x", color="black", alpha=0.4)
