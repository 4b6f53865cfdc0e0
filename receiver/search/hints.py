"""Why a search gives no frames."""

from pfdemod.protocols.hints import Hint, HintKind
from pfdemod.receiver.link.hints import NOW
from pfdemod.receiver.mode import Mode
from pfdemod.receiver.output import Signal
from pfdemod.receiver.search.repertoire import Repertoire

STRONG_DB = 10  # an SNR at which any framing would have held

OVERLOADED = Hint(
    HintKind.OVERLOADED,
    "the band is too busy for every signal to get the fullest reading, so weak frames may be lost. "
    "Give --carrier, or use a lower sample rate.",
)


def hint_for(signals: list[Signal], repertoire: Repertoire) -> Hint | None:
    if any(signal.frames for signal in signals):
        signals = [signal for signal in signals if signal.heard_age < NOW]
    signals = [signal for signal in signals if signal.modulation != "carrier"]
    if not signals or any(signal.frames for signal in signals):
        return None
    asked_for = [each.name for each in repertoire.settings.framings]
    if mail := next((each for each in signals if each.framing not in (None, *asked_for)), None):
        return Hint(
            HintKind.UNKNOWN,
            f"the signal is {mail.framing}, which carries other people's messages. They are read only with "
            f"--framing {mail.framing}: check first that the law allows it.",
        )
    ruled_out = [
        each
        for each in signals
        if each.baud and not repertoire.mode(Mode(each.modulation, each.baud)).framings
    ]
    signal = max(
        ruled_out or signals, key=lambda each: (each.heard_age < NOW, bool(each.baud), each.level_db or 0)
    )
    there_is = "there is" if signal.heard_age < NOW else "there was"
    if ruled_out and not repertoire.settings.satellite:
        kind = HintKind.UNDECODED if signal.heard_age < NOW else HintKind.WAS_UNDECODED
        return Hint(
            kind, f"{there_is} a signal that the given flags rule out. Give {signal.flags}, or no flags."
        )
    return Hint(HintKind.UNKNOWN, f"{there_is} a signal, but no frame: {_cause(signal, bool(ruled_out))}.")


def _cause(signal: Signal, is_ruled_out: bool) -> str:
    if is_ruled_out:
        return f"it is none of this satellite's transmitters ({signal.flags})"
    if signal.framing:
        return f"it is {signal.framing}, and idle or too weak"
    if signal.modulation == "ook":
        return "it is keyed on and off, as sensors and remotes are, but it gave no reading"
    weak = "" if (signal.snr_db or signal.level_db or 0) > STRONG_DB else "it is too weak, or "
    if signal.baud:
        return f"{weak}its framing is unknown ({signal.flags})"
    return f"{weak}it is of a kind that pfdemod cannot read"
