"""`decode --plot`: a source's spectrogram, with its signals and frames marked."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.ticker import EngFormatter

from pfdemod.core.dsp.waterfall import HOP, LENGTH, Waterfall
from pfdemod.core.errors import SettingsError
from pfdemod.protocols.recordings.recording import Block
from pfdemod.receiver.link.tuner import Tuner
from pfdemod.receiver.output import Frame, Signal
from pfdemod.tools.figures import figure
from pfdemod.tools.files.outputs import writing_to
from pfdemod.tools.text import counted

FRAME_COLOUR = "#FF5A1F"
MOST_NAMED = 32  # signals, which is what fits in the margin
RANGE_DB = 15, 50  # of the colours: the least and the most


def check_plot(path: Path, sources: Sequence[str]) -> None:
    """Before the long work."""
    if len(sources) > 1 or Path(sources[0]).is_dir():
        raise SettingsError("--plot draws one file")
    if path.suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
        raise SettingsError(f"--plot {path}: give a name that ends in .png, .svg or .pdf")
    if not path.parent.is_dir():
        raise SettingsError(f"--plot {path}: there is no folder {path.parent}")


class Plot:
    """Frames are kept only as finely as the picture shows them, so its memory is bounded too."""

    def __init__(self, path: Path, sample_rate: float | None, channels: int) -> None:
        if not sample_rate or channels not in (1, 2, 4):
            raise SettingsError("--plot draws audio or I/Q, and needs its sample rate")
        self._path, self._rate, self._is_audio = path, sample_rate, channels == 1
        self._input, self._waterfall = Tuner(sample_rate, sample_rate, channels), Waterfall(channels)
        self._marks: set[tuple[int, int, int]] = set()  # first column, last column, bin
        self._span, self._count = 1, 0
        self._last: Frame | None = None

    def add_samples(self, block: Block) -> None:
        self._waterfall.skip(block.lost)
        for floats in self._input.push(block.samples):
            self._waterfall.push(floats)

    def add_frames(self, frames: list[Frame]) -> None:
        if (joined := self._waterfall.span // self._span) > 1:
            self._marks = {(first // joined, last // joined, row) for first, last, row in self._marks}
            self._span = self._waterfall.span
        for frame in frames:
            # Just above the signal, which a line on it would hide.
            hertz = (frame.carrier or 0) + 0.8 * (frame.baud or 0) + self._rate / 400
            first, last = (index // (HOP * self._span) for index in (frame.input_index, frame.input_stop))
            self._marks.add((first, last, min(round(hertz / self._rate * LENGTH), HOP - 4)))
        self._count, self._last = self._count + len(frames), frames[-1] if frames else self._last

    def save(self, title: str, signals: list[Signal]) -> None:
        if not signals and (last := self._last) and last.modulation and last.baud:  # it was told, not found
            signals = [Signal(last.carrier, last.modulation, last.baud, last.framing, None, self._count, "")]
        # A file's name may have letters that the font lacks.
        with (
            writing_to(self._path),
            warnings.catch_warnings(action="ignore", category=UserWarning),
            figure(self._path, 16, 9) as drawing,
        ):
            axes = drawing.subplots()
            axes.set_title(title, parse_math=False, loc="left")
            self._draw_spectrogram(axes)
            self._draw_frames(axes)
            self._name_signals(axes, signals)

    def _draw_spectrogram(self, axes: Axes) -> None:
        levels, top = self._waterfall.decibels(), self._rate / 2
        known = levels[np.isfinite(levels)]
        floor, peak = np.percentile(known, [40, 99.9]) if len(known) else (0, 0)
        seconds, bottom = len(levels) * self._waterfall.span * HOP / self._rate, 0 if self._is_audio else -top
        image = axes.imshow(
            levels.T,
            origin="lower",
            aspect="auto",
            extent=(0, seconds, bottom, top),
            vmin=floor,
            vmax=floor + np.clip(peak - floor, *RANGE_DB),
        )
        axes.figure.colorbar(image, label="dB", location="bottom", fraction=0.02, aspect=60, pad=0.01)
        axes.yaxis.set_major_formatter(EngFormatter("Hz"))
        axes.set(xlabel="seconds", xlim=(0, seconds), ylim=(bottom, top))
        axes.grid(False)

    def _draw_frames(self, axes: Axes) -> None:
        first, last, rows = np.array(sorted(self._marks), float).reshape(-1, 3).T
        seconds, hertz = self._span * HOP / self._rate, rows * self._rate / LENGTH
        axes.hlines(hertz, first * seconds, (last + 1) * seconds, FRAME_COLOUR, linewidth=1.5)
        axes.plot(first * seconds, hertz, "|", color=FRAME_COLOUR, markersize=6)
        axes.set_title(f"━ {counted(self._count, 'frame')}", loc="right", color=FRAME_COLOUR)

    def _name_signals(self, axes: Axes, signals: list[Signal]) -> None:
        """In the right margin, pushed apart where they would overlap."""
        named = sorted(signals, key=lambda signal: -signal.frames)[:MOST_NAMED]
        named.sort(key=lambda signal: signal.carrier or 0)
        bottom, top = axes.get_ylim()
        places = np.array([((signal.carrier or 0) - bottom) / (top - bottom) for signal in named])
        room = np.arange(len(named)) / (MOST_NAMED + 8)
        heights = np.minimum(np.maximum.accumulate(places - room), 1 - room.max(initial=0)) + room
        for signal, place, height in zip(named, places, heights, strict=True):
            outcome = f"{signal.framing}, {counted(signal.frames, 'frame')}" if signal.frames else "no frames"
            axes.annotate(
                f"{signal.modulation} {signal.baud:.0f} baud, {outcome}"
                if signal.baud
                else signal.modulation,
                (1, place),
                (1.025, height),
                xycoords="axes fraction",
                verticalalignment="center",
                parse_math=False,
                arrowprops={"arrowstyle": "-", "relpos": (0, 0.5), "linewidth": 0.7},
            )
