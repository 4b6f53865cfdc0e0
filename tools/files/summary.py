"""What `decode` says of a source once it is done."""

from typing import Any

from pfdemod.tools.text import counted, shown


def summary(stats: dict[str, Any], undecided: int) -> str:
    """`undecided` counts the symbols that were written as 0 for want of a decision."""
    frames = counted(stats["frames"], "frame") if "frames" in stats else stats["state"]
    if "signals" in stats:
        found = "".join(f"\n  {_found(each)}" for each in stats["signals"])
        return frames + (found or ", and no signal was found")
    parts = [frames, f"{stats['symbols']:,} symbols"]
    if accuracy := _accuracy(stats):
        parts.append(accuracy)
    elif "baud" not in stats:  # a radio seldom has any, so there it is no news
        parts.append("no known symbols to measure P* on")
    if stats.get("invalid"):
        parts.append(f"{stats['invalid']:,} not finite")
    if undecided:
        parts.append(f"{undecided:,} undecided and written as 0")
    return ", ".join(parts + _signal(stats))


def combined_summary(stats: dict[str, Any]) -> str:
    lines = [
        f"Together: {counted(stats['frames'], 'frame')}, {stats['joint_frames']:,} that no input gave alone"
    ]
    lines[0] += "" if stats["p_star"] is None else f", P* {stats['p_star']:.4f}"
    forms = {
        "p_star": "P* {:.4f}",
        "offset": "its clock {:+z.3f} s from the first's",
        "cancelled_db": "{:.0f} dB of shared noise cancelled",
    }
    for name, each in stats["inputs"].items():
        known = (form.format(each[key]) for key, form in forms.items() if each[key] is not None)
        lines.append(", ".join((f"  {shown(name)}: {each['frames']:,} alone", *known)))
    return "\n".join(lines)


def _found(signal: dict[str, Any]) -> str:
    carrier, flags, modulation = signal["carrier"], signal["flags"], signal["modulation"]
    place = "" if carrier is None else f" at {carrier:z,.0f} Hz"
    if not signal["baud"]:
        width = f", {signal['width']:,.0f} Hz wide" if signal["width"] and modulation != "carrier" else ""
        level = "" if signal["level_db"] is None else f", {signal['level_db']:z.0f} dB over the noise"
        return f"{modulation}{place}{width}{level}"
    word = f", where {signal['word']} keeps recurring" if signal["word"] else ""
    content = (
        f"{counted(signal['frames'], 'frame')} of {signal['framing']}" if signal["frames"] else "no frame"
    )
    heard = f"{modulation} {signal['baud']:.0f} baud{place}, SNR {signal['snr_db']:z.1f} dB"
    return f"{heard}: {content}{word} ({flags})"


def _signal(stats: dict[str, Any]) -> list[str]:
    parts = []
    if stats.get("baud"):
        carrier = "" if stats["carrier"] is None else f" at {stats['carrier']:z.0f} Hz"
        parts.append(f"last heard {stats['baud']:.0f} baud{carrier} with an SNR of {stats['snr_db']:.1f} dB")
    if cleaned := stats.get("cleaned_seconds"):
        parts.append(
            "removed " + " and ".join(f"{kind} for {seconds:.1f} s" for kind, seconds in cleaned.items())
        )
    if stats.get("uncovered"):
        parts.append(f"{stats['uncovered']:,} found beneath other frames")
    return parts


def _accuracy(stats: dict[str, Any]) -> str | None:
    if stats["p_star"] is None:
        last = stats["p_star_last"]
        return None if last is None else f"P* {last:.4f} while it was heard"
    interval = ""
    if stats.get("p_star_low") is not None:
        interval = f" ({stats['p_star_low']:.4f} to {stats['p_star_high']:.4f})"
    return f"P* {stats['p_star']:.4f}{interval} on the last {stats['p_star_n']:,} known"
