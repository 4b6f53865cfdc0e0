import itertools
import signal
import time

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal
from processes import PATIENCE, free_endpoint, start, wait_until

from pfdemod import SettingsError, Subscriber
from pfdemod.core.coding import linecode
from pfdemod.core.simulation.channels import CHANNELS, Published, Tone
from pfdemod.core.simulation.station import SILENT
from pfdemod.core.simulation.streams import PAGE, Layout, SymbolStream
from pfdemod.core.simulation.troubles import KINDS
from pfdemod.core.simulation.waveforms import Waveform, modulate
from pfdemod.protocols.framings.ax25 import hdlc
from pfdemod.protocols.framings.ax25.monitor import monitor_line
from pfdemod.tools.commands import decode
from pfdemod.tools.commands.gen import CHANNEL_NAMES, TROUBLE_NAMES, command
from pfdemod.tools.generator.bursts import burst_bits
from pfdemod.tools.generator.frames import numbered_frame
from pfdemod.tools.generator.signals import packet_bits


def gen(flags, *more):
    result = CliRunner().invoke(command, [*flags.split(), *map(str, more)], catch_exceptions=False)
    assert result.exit_code == 0, result.output


def test_every_channel_and_parameter_has_a_flag():
    assert list(CHANNELS) == CHANNEL_NAMES
    assert list(KINDS) == TROUBLE_NAMES.split(", ")
    flags = {flag.name for flag in command.params}
    assert all(vars(channel).keys() <= flags for channel in CHANNELS.values())


def test_a_stream_does_not_depend_on_how_it_is_read():
    def stream(seed=3):
        return SymbolStream(Tone(), Layout(train=100), seed)

    whole = stream().read(0, 3 * PAGE)
    for first, n in (0, 0), (5, 200), (PAGE - 1, 2), (PAGE, PAGE), (7, 2 * PAGE):
        part = stream().read(first, n)
        for name in "samples", "bits", "labels":
            assert_array_equal(getattr(part, name), getattr(whole, name)[first : first + n])
    assert not np.array_equal(whole.bits[:PAGE], whole.bits[PAGE : 2 * PAGE])
    assert not np.array_equal(stream(4).read(0, 99).bits, whole.bits[:99])


def test_flat_out_loses_nothing_to_a_late_subscriber():
    endpoint, n = free_endpoint(), 300_000
    flags = f"--channel published --r -1 --h 5 --seed 9 --train 50 --block 100 --symbols {n} --flat-out"
    with start("gen", *flags.split(), "--stream", "north", "--output", endpoint) as process:
        process.wait_for_log("waiting")
        with Subscriber(endpoint, "samples/north/") as subscriber:
            received = [subscriber.receive(PATIENCE) for _ in range(n // 100)]
        assert process.wait(PATIENCE) == 0
    expected = SymbolStream(Published(r=-1, h=5), Layout(train=50), 9).read(0, n)
    assert [message.header["index"] for message in received] == list(range(0, n, 100))
    assert b"".join(message.payload[0] for message in received) == expected.samples.tobytes()
    assert b"".join(message.payload[1] for message in received) == expected.labels.tobytes()


def test_paced_streams_take_turns_and_never_run_ahead():
    endpoint = free_endpoint()
    flags = "--channel ook --channel two-antennas --sync 1ACFFC1D --rate 1000 --block 100 --symbols 500"
    with start("gen", *flags.split(), "--output", endpoint) as process:
        process.wait_for_log("waiting")
        began = time.time_ns()
        with Subscriber(endpoint, "samples/") as subscriber:
            received = [subscriber.receive(PATIENCE) for _ in range(10)]
    assert [(m.stream, m.header["channels"]) for m in received] == 5 * [("ook", 2), ("two-antennas", 4)]
    assert all(len(message.payload) == 1 for message in received)
    assert received[-1].header["time_ns"] - began >= 0.5e9


def test_every_format_holds_the_same_symbols(tmp_path):
    expected = SymbolStream(Tone(), Layout()).read(0, 20_000)
    for name in "a.npy", "a.CSV", "a.cf32":
        sidecars = ["--truth", tmp_path / "bits.npy", "--labels", tmp_path / "labels.npy"]
        gen("--channel tone --symbols 20000 --file", tmp_path / name, *sidecars)
    table = np.loadtxt(tmp_path / "a.CSV", np.float32, delimiter=",", skiprows=1)
    assert_array_equal(np.load(tmp_path / "a.npy"), expected.samples)
    assert_array_equal(np.fromfile(tmp_path / "a.cf32", "<f4").reshape(-1, 2), expected.samples)
    assert_array_equal(table, np.column_stack((expected.samples, expected.labels)))
    assert_array_equal(np.load(tmp_path / "bits.npy"), expected.bits)
    assert_array_equal(np.load(tmp_path / "labels.npy"), expected.labels)


def test_a_waveform_carries_the_sync_word_whatever_the_block(tmp_path):
    flags = (
        "--modulation bpsk --baud 9600 --antennas 2 --jammer-db 30 --sync F00F --frame 100 --symbols 17000"
    )
    gen(flags, "--file", tmp_path / "a.wav", "--truth", tmp_path / "bits.npy")
    gen(flags, "--file", tmp_path / "a.npy", "--block", 777)
    samples, rate = soundfile.read(tmp_path / "a.wav")
    assert (samples.shape, rate) == ((5 * 17_000, 4), 48_000)
    assert_allclose(samples, np.load(tmp_path / "a.npy"), atol=1e-4)
    heads = np.load(tmp_path / "bits.npy").reshape(-1, 100)[:, :16]
    assert_array_equal(np.packbits(heads, axis=1), [[0xF0, 0x0F]] * 170)


@pytest.mark.parametrize("scrambled", [False, True])
def test_packets_form_one_unbroken_line(scrambled):
    bits = linecode.decode(np.concatenate(list(packet_bits(3, scrambled))), scrambled)
    flags = hdlc.find_flags(bits)
    between = [bits[a + 8 : b] for a, b in itertools.pairwise(flags) if b > a + 8]
    lines = [monitor_line(hdlc.unstuff(each)) for each in between]
    assert lines == [f"N0CALL>CQ:pfdemod test frame {number}" for number in (1, 2, 3)]


def test_bursts_are_whole_frames_between_pauses(tmp_path):
    flags = "--modulation fsk --framing ax25 --packets 9 --pause 200"
    gen(flags, "--file", tmp_path / "a.npy", "--truth", tmp_path / "bits.npy")
    symbols = np.load(tmp_path / "bits.npy")
    runs = np.split(symbols, 1 + np.flatnonzero(np.diff(symbols == SILENT)))
    assert all(100 <= len(pause) <= 300 for pause in runs[2:-1:2])
    frames = [hdlc.unstuff(linecode.decode(burst)[8 * 32 : -8 * 4]) for burst in runs[1::2]]
    assert frames == [numbered_frame(number) for number in range(1, 10)]


def test_a_collision_is_two_callsigns_in_overlapping_bursts(tmp_path):
    flags = "--modulation bpsk --baud 9600 --framing ax25 --scrambler g3ruh --packets 9 --collision-db 8"
    gen(flags, "--block", 333, "--file", tmp_path / "a.npy")
    frames = [[numbered_frame(number, call) for call in ("N0CALL", "N1CALL")] for number in range(1, 10)]
    pairs = list(burst_bits(frames, scrambled=True))
    for on_air in (pair != SILENT for pair in pairs):
        assert on_air.all(axis=1).sum() >= on_air.sum(axis=0).min() / 2
    bits, rival_bits = np.concatenate(pairs).T
    expected = modulate(Waveform(baud=9600, collision_db=8), bits, rival_bits=rival_bits)
    assert_array_equal(np.load(tmp_path / "a.npy"), expected)


@pytest.mark.parametrize("troubles", [["sparks:60"], ["comb:60"], list(KINDS)])
@pytest.mark.parametrize("signal_flags", ["--modulation bpsk", "--modulation afsk"])
def test_a_wav_holds_the_trouble_and_the_signal(signal_flags, troubles, tmp_path):
    flags = f"{signal_flags} --symbols 2000 " + " ".join(f"--trouble {each}" for each in troubles)
    gen(flags, "--file", tmp_path / "a.wav")
    gen(flags, "--file", tmp_path / "a.npy")
    exact = np.load(tmp_path / "a.npy")
    harm = soundfile.read(tmp_path / "a.wav", dtype="int16", always_2d=True)[0] / 32767 - exact
    wave = Waveform(modulation=signal_flags.split()[1], troubles=troubles)
    signal_alone = modulate(wave, np.zeros(2000)).astype(float) - modulate(wave, np.full(2000, SILENT))
    assert abs(exact).max() < 1
    assert np.linalg.norm(harm) < np.linalg.norm(signal_alone) / 3


def test_tones_and_troubles_can_come_from_a_file(tmp_path):
    (tmp_path / "gen.toml").write_text('tones = "1600,1800"\ntrouble = ["hum", "tone:3"]\nhighpass-hz = 99\n')
    files = "--file", tmp_path / "a.npy", "--truth", tmp_path / "bits.npy"
    gen("--modulation afsk --baud 300 --symbols 50 --config", tmp_path / "gen.toml", *files)
    wave = Waveform(
        modulation="afsk", baud=300, tones=(1600, 1800), troubles=["hum", "tone:3"], highpass_hz=99
    )
    assert_array_equal(np.load(tmp_path / "a.npy"), modulate(wave, np.load(tmp_path / "bits.npy")))


def test_settings_can_come_from_a_file(tmp_path):
    (tmp_path / "gen.toml").write_text('channel = "published"\nr = -1\nsymbols = 50\nfile = "a.npy"\n')
    gen("--config", tmp_path / "gen.toml")
    assert_array_equal(
        np.load(tmp_path / "a.npy"), SymbolStream(Published(r=-1), Layout()).read(0, 50).samples
    )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--r 0.5", "the co-channel channel has no r"),
        ("--baud 9600", "--baud needs --modulation"),
        ("--modulation fsk --ebn0-db 3", "--ebn0-db is for channels of symbols"),
        ("--modulation fsk --packets 3", "--packets needs --framing"),
        ("--modulation fsk --framing ax25 --sync F00F", "--sync has no use with --framing"),
        ("--sync F00F --pilots 9", "--pilots has no use with --sync"),
        ("--trouble hum", "--trouble needs --modulation"),
        ("--modulation fsk --trouble rain", "not one of dc, hum"),
        ("--modulation fsk --pause 9", "--pause needs --framing"),
        ("--modulation fsk --collision-db 6", "--collision-db needs --framing"),
        ("--modulation bpsk --offset-hz 40000", "would alias"),
        ("--sync xyz", "not a string of hex digits"),
        ("--pilots 2000", "do not fit in frame"),
        ("--rate 5", "--rate has no use"),
        ("--stream a/b", "cannot name a stream"),
        ("--channel ook --channel tone", "--file takes one channel"),
        ("--file a.mp3", "end it in one of .npy"),
        ("--file a.wav", "WAV needs --modulation"),
        ("--truth a.npy", "must be different files"),
    ],
)
def test_settings_that_cannot_work_are_named(flags, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SettingsError, match=message):
        gen("--symbols 10 --file a.npy " + flags)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("name", "labels"), [("a.npy", "b.npy"), ("a.npy", "b.csv"), ("a.cf32", "b.s8")])
def test_decode_reads_the_files(name, labels, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    gen(f"--channel ook --train 2000 --symbols 20000 --file {name} --truth truth.npy --labels {labels}")
    assert CliRunner().invoke(decode.command, [name, "--labels", labels, "--out", "bits.npy"]).exit_code == 0
    assert np.mean(np.load("bits.npy")[5000:] != np.load("truth.npy")[5000:]) < 0.01


@pytest.mark.parametrize("flags", ["--file a.npy", "--file a.csv", "--modulation fsk --file a.wav"])
def test_a_full_disk_is_named(flags, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / flags.split()[-1]).symlink_to("/dev/full")
    with pytest.raises(OSError, match=r"cannot write a\.\w+: No space left"):
        gen(flags, "--symbols", 5000)


def test_ctrl_c_leaves_a_file_that_loads(tmp_path):
    path = tmp_path / "a.npy"
    with start("gen", "--symbols", 10**8, "--block", 10, "--file", path) as process:
        wait_until(lambda: path.exists() and path.stat().st_size > 1000)
        process.send_signal(signal.SIGINT)
        assert (process.wait(PATIENCE), process.log) == (130, "")
    assert len(np.load(path)) > 50
