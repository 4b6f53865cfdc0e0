"""`pfdemod gen`"""

import math
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from pfdemod.core.errors import SettingsError
from pfdemod.tools.help import Sectioned
from pfdemod.tools.link_options import FRAMING, FRAMING_HELP
from pfdemod.tools.options import (
    FILE,
    SAMPLES,
    STREAM_NAME,
    ClientKeys,
    bind_option,
    client_key_options,
    config_option,
    insecure_option,
)
from pfdemod.tools.overwriting import force_option, guard_outputs

# Spelled out, so that --help does not wait for scipy.
CHANNEL_NAMES = ["published", "gaussian", "jammer", "co-channel", "tone", "impulses", "ook", "two-antennas"]
MEMORY_CHANNEL_NAMES = [
    *("steady-tone", "drifting-tone", "several-tones", "narrow-noise", "echo", "echo-impulses"),
    *("smeared", "clipped", "product", "bursts", "off-frequency"),
]
SENSOR_NAMES = ["thermometer", "remote", "fsk-thermometer"]
TROUBLE_NAMES = (
    "dc, hum, tone, keyed-tone, wandering-tone, sweeping-tone, comb, sparks, crackle, neighbour, voice"
)


class _Number(click.FloatRange):
    name = "float"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        return self.fail(f"{value} is not a number", param, ctx) if math.isnan(number) else number


class _Tones(click.types.StringParamType):
    name = "mark,space"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if isinstance(value, tuple):  # from a config file, and converted already
            return value
        try:
            mark, space = map(float, value.split(","))
        except ValueError:
            self.fail(f"{value!r} is not two frequencies in Hz, such as 1600,1800", param, ctx)
        return mark, space


def _one_of(*names: str) -> click.Choice[str]:
    return click.Choice(names, case_sensitive=False)


_DECIBELS, _HERTZ, _RATE = _Number(-120, 120), _Number(-1e9, 1e9), _Number(1, 1e9)
_SECTIONS = {
    "Usual options": "modulation baud framing scrambler snr-db audio sensor channel packets symbols file",
    "A radio's signal": "sample-rate offset-hz drift-hz-per-s clock-offset rolloff deviation-hz tones pause",
    "Noise and troubles": "seed trouble jammer-db collision-db highpass-hz antennas",
    "Known symbols": "train pilots frame sync labels truth",
    "A channel of symbols": "ebn0-db interference-db phase-deg probability length cycles drift carriers "
    "echo-db delay smear drive a b h r sigma zeta",
    "Publishing": "output stream rate flat-out block key server-key insecure",
}


@click.command("gen", cls=Sectioned, sections=_SECTIONS)
@config_option
@click.option(
    "--channel",
    type=_one_of(*CHANNEL_NAMES, *MEMORY_CHANNEL_NAMES),
    multiple=True,
    help="Send symbols through this channel. Repeat for several streams.  [default: co-channel]",
)
@click.option("--ebn0-db", type=float, help="Eb/N0, for all but the published and jammer channels.")
@click.option("--interference-db", type=float, help="The interference's power over the signal's.")
@click.option("--phase-deg", type=float, help="The interference's direction, or the echo's.")
@click.option("--probability", type=float, help="That an impulse or a burst hits a symbol.")
@click.option("--length", type=float, help="Of a burst of noise, in symbols, on average.")
@click.option("--cycles", type=float, help="The interference's frequency, in cycles a symbol.")
@click.option("--drift", type=float, help="What a tone's --cycles gains with each symbol.")
@click.option("--carriers", type=int, help="How many tones, each 6 dB under the last.")
@click.option("--echo-db", type=float, help="The echo's power over the direct path's.")
@click.option("--delay", type=int, help="Of the echo, in symbols.")
@click.option("--smear", type=float, help="A smeared bit's size on each side of its peak, from 0 to 1.")
@click.option("--drive", type=float, help="How hard the smeared signal is clipped; 0 is not at all.")
@click.option("--a", type=float, help="Published model: the step from 0 to 1 in the first channel.")
@click.option("--b", type=float, help="Published model: the step in the second channel.")
@click.option("--h", type=float, help="Published model: the common noise's gain in the second channel.")
@click.option("--r", type=float, help="Published model: the correlation of the channels' own noise.")
@click.option("--sigma", type=float, help="Published model: the deviation of their own noise.")
@click.option("--zeta", type=float, help="Published model: the common noise's deviation, in sigmas.")
@click.option("--train", type=click.IntRange(0), help="Labelled symbols at the start.  [default: 0]")
@click.option("--pilots", type=click.IntRange(0), help="Labelled symbols in each frame.  [default: 64]")
@click.option("--frame", type=int, help="Symbols in a frame.  [default: 1024]")
@click.option("--sync", help="Start each frame with this hex word, and send no labels.")
@click.option(
    "--modulation", type=_one_of("afsk", "fsk", "bpsk", "dbpsk", "ook"), help="Send a waveform, not symbols."
)
@click.option(
    "--sensor",
    "sensors",
    type=_one_of(*SENSOR_NAMES),
    multiple=True,
    help="Send a band of I/Q with this device in it, every two seconds. Repeat for several.",
)
@click.option("--baud", type=_RATE, help="Symbols a second.  [default: 1200]")
@click.option("--sample-rate", type=_RATE, help="Samples a second.  [default: 48000]")
@click.option("--audio", is_flag=True, default=None, help="One real channel, not I/Q, as plain AFSK is.")
@click.option("--offset-hz", type=_HERTZ, help="The carrier's offset; for BPSK audio, the carrier.")
@click.option("--drift-hz-per-s", type=_HERTZ, help="The carrier's sweep.")
@click.option("--clock-offset", type=float, help="The real baud's excess, as a fraction.")
@click.option("--snr-db", type=_DECIBELS, help="Es/N0 at each antenna.  [default: no noise]")
@click.option("--antennas", type=int, help="1 or 2.  [default: 1]")
@click.option("--jammer-db", type=_DECIBELS, help="A noise jammer, this far above the signal in its band.")
@click.option("--rolloff", type=float, help="Of BPSK's pulse.  [default: 0.35]")
@click.option(
    "--deviation-hz",
    type=_RATE,
    help="Of FSK; or of an FM carrier for AFSK, which is then I/Q.  [default: for FSK, a third of the baud]",
)
@click.option("--tones", type=_Tones(), help="Of AFSK, in Hz.  [default: 1200,2200]")
@click.option(
    "--trouble",
    "troubles",
    metavar="KIND[:DB]",
    multiple=True,
    help=f"Add this, so many dB above the signal. Repeat for several. The kinds: {TROUBLE_NAMES}.",
)
@click.option("--highpass-hz", type=_RATE, help="The corner of the receiver's high-pass filter.")
@click.option("--collision-db", type=_DECIBELS, help="A second station sends at once, this much weaker.")
@click.option("--framing", type=FRAMING, help=f"Send numbered frames, not random bits. {FRAMING_HELP}")
@click.option("--scrambler", type=_one_of("g3ruh"), help="Scramble the frames.")
@click.option(
    "--pause",
    type=click.IntRange(1, 1_000_000),
    help="Send each frame as a burst, about this many symbols after the last.",
)
@click.option("--packets", type=click.IntRange(1), help="End after this many frames.")
@click.option("--symbols", type=click.IntRange(1), help="End after this many symbols.")
@click.option("--seed", type=click.IntRange(0), help="The same seed gives the same signal.  [default: 0]")
@click.option("--rate", type=_RATE, help="Samples a second to send.  [default: 100000, or the sample rate]")
@click.option("--flat-out", is_flag=True, help="As fast as the daemon takes them, and none lost.")
@click.option("--block", type=click.IntRange(1, 1 << 20), help="Samples in a message.  [default: by rate]")
@click.option(
    "--stream", type=STREAM_NAME, help="The stream's name.  [default: the channel's or the modulation's]"
)
@click.option("--file", type=FILE, help="Save as .npy, .csv, .wav, .cf32 or .f32, rather than publish.")
@click.option(
    "--truth", type=FILE, help="With --file: save the bits that were sent, as `decode --out` would."
)
@click.option("--labels", type=FILE, help="With --file: save the labels, for `decode --labels`.")
@force_option
@bind_option(SAMPLES)
@client_key_options
@insecure_option
def command(
    flat_out: bool,
    file: Path | None,
    truth: Path | None,
    labels: Path | None,
    endpoint: str,
    keys: ClientKeys | None,
    insecure: bool,
    **settings: Any,
) -> None:
    """Publish a simulated channel, or save it to a file.

    It sends symbols through --channel, or with --modulation the oversampled waveform that a radio gives.
    """
    from pfdemod.daemon.client import Publisher
    from pfdemod.tools.generator.files import save
    from pfdemod.tools.generator.plan import make_plan
    from pfdemod.tools.generator.publishing import publish

    given = {name: value for name, value in settings.items() if value not in (None, ())}
    plan = make_plan(given, paced=not (flat_out or file))
    if file:
        if len(plan.signals) > 1 or not given.keys() & {"symbols", "packets"}:
            raise SettingsError("--file takes one channel, and a length: give --symbols or --packets")
        guard_outputs(signal=file, truth=truth, labels=labels)
        save(next(iter(plan.signals.values())), file, truth, labels)
    elif truth or labels:
        raise SettingsError("--truth and --labels go with --file")
    else:
        with (
            suppress(KeyboardInterrupt),
            Publisher(endpoint, lossless=flat_out, keys=keys, insecure=insecure) as publisher,
        ):
            publish(publisher, plan.signals, plan.rate)
