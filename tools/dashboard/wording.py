"""Signals and frames in the page's words. They are made here, so that the filter searches what is shown."""

import math
from collections.abc import Mapping
from typing import Any

from pfdemod.tools.text import counted
from pfdemod.tools.watch.streams import Stream, as_number
from pfdemod.tools.watch.troubles import span

BASE_BAUD = 75  # the usual rates are its doublings
CLOCK_ERROR = 0.01
NOW_SECONDS = 3
NOT_ACRONYMS = ("unknown", "carrier")

Facts = Mapping[str, Any]


def about_frame(record: Facts) -> dict[str, str]:
    corrected, others = record["corrected"], len(record["alternatives"])
    return {
        "time": f"{utc[:10]} {utc[11:19]}Z" if (utc := record["utc"]) else "time unknown",
        "sender": record["sender"] or "",
        "way": _joined(
            record["satellite"] not in (None, record["sender"]) and f"via {record['satellite']}",
            record["inputs"] and f"from {' + '.join(record['inputs'])}",
        ),
        "signal": _joined(_mode(record), _frequency(record) or _offset(record)),
        "quality": _joined(_snr(record), corrected and f"{corrected:,.0f} corrected"),
        "doubt": f"in doubt: {counted(others, 'other reading')}" if others else "",
    }


def about_signal(signal: Facts, stream: Stream, now: float) -> str:
    """Its place is in the units of the waterfall's axis."""
    centre, carrier = stream.number("centre"), as_number(signal.get("carrier"))
    if centre is not None and carrier is not None:
        place = _frequency(signal) or _frequency({"frequency": centre + carrier})
    else:
        place = _joined(_frequency(signal), _offset(signal))
    baud, width, level, frames, age = (
        as_number(signal.get(key)) for key in ("baud", "width", "level_db", "frames", "heard_age")
    )
    # While input has stopped, so has the daemon's count of a signal's age.
    heard = age is not None and stream.has_input(now) and ("now" if age < NOW_SECONDS else f"{span(age)} ago")
    return _joined(
        _mode(signal),
        place,
        width and f"{_hertz(float(f'{width:.2g}'))} wide",
        baud and signal.get("framing", "") is None and "framing unknown",
        isinstance(signal.get("word"), str) and f"recurring word {signal['word']}",
        _snr(signal) or (level is not None and f"{level:z.0f} dB over the noise"),
        frames is not None and (frames or baud) and counted(int(frames), "frame"),
        heard and f"heard {heard}",
    )


def nominal_baud(measured: float) -> float:
    """No clock is exact, but all frames of one link must show one rate."""
    usual: float = BASE_BAUD * 2.0 ** round(math.log2(min(max(measured / BASE_BAUD, 1), 2**20)))
    return usual if abs(measured / usual - 1) < CLOCK_ERROR else float(f"{measured:.3g}")


def _mode(facts: Facts) -> str:
    modulation, framing, baud = facts.get("modulation"), facts.get("framing"), as_number(facts.get("baud"))
    return _joined(
        isinstance(modulation, str) and (modulation if modulation in NOT_ACRONYMS else modulation.upper()),
        baud and f"{nominal_baud(baud):.8g} Bd",
        isinstance(framing, str) and framing,
        between=" ",
    )


def _frequency(facts: Facts) -> str:
    """To the kilohertz, as channels are named."""
    frequency = as_number(facts.get("frequency"))
    return "" if frequency is None else f"{frequency / 1e6:.3f} MHz"


def _offset(facts: Facts) -> str:
    carrier = as_number(facts.get("carrier"))
    return "" if carrier is None else "+" * (carrier >= 1) + _hertz(carrier)


def _hertz(value: float) -> str:
    return f"{value:z.0f} Hz" if abs(value) < 1000 else f"{round(value / 1000, 2):g} kHz"


def _snr(facts: Facts) -> str:
    snr_db = as_number(facts.get("snr_db"))
    return "" if snr_db is None else f"{snr_db:z.1f} dB"


def _joined(*parts: object, between: str = " · ") -> str:
    """Those that are known."""
    return between.join(str(part) for part in parts if part)
