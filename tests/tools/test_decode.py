import json
import logging
import re
import signal
import socket
from subprocess import PIPE

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal
from processes import PATIENCE, free_port, run, start, wait_until
from transmissions import FRAMES, FSK_FLAGS, as_cu8, rtl_tcp, transmit, two_radios

from pfdemod import Demodulator, SettingsError
from pfdemod.core.simulation.waveforms import Transmitter, Waveform
from pfdemod.protocols import kiss
from pfdemod.protocols.recordings import stereo
from pfdemod.tools.commands.decode import command
from pfdemod.tools.generator.signals import packet_bits

LINES = [f"N0CALL-7>CQ:frame {n} of the pass" for n in range(10)]


@pytest.fixture
def decode(tmp_path, monkeypatch, caplog):
    """In this process, which saves a second of imports each time."""
    monkeypatch.chdir(tmp_path)
    caplog.set_level(logging.INFO, "pfdemod")
    return lambda *arguments: CliRunner().invoke(command, arguments, catch_exceptions=False)


@pytest.fixture
def wav(tmp_path):
    soundfile.write(tmp_path / "pass.wav", transmit(audio=True), 48_000)
    return tmp_path / "pass.wav"


@pytest.fixture
def symbols(tmp_path):
    """What the library decides for `symbols.npy` and `pilots.npy`."""
    rng = np.random.default_rng(0)
    bits = rng.integers(0, 2, 70_003)
    samples = (rng.normal(0, 0.3, (len(bits), 2)) + bits[:, None]).astype(np.float32)
    labels = np.where(np.arange(len(bits)) % 8 == 0, bits, -1)
    np.save(tmp_path / "symbols.npy", samples)
    np.save(tmp_path / "pilots.npy", labels)
    return Demodulator().process(samples, labels)


@pytest.mark.parametrize(
    ("flags", "load"),
    [
        (["-o", "bits.npy"], np.load),
        (["-o", "bits.txt"], np.loadtxt),
        (["-o", "bits.bin"], lambda name: np.fromfile(name, np.uint8)),
        (["--format", "packed", "-o", "bits"], lambda name: np.unpackbits(np.fromfile(name, np.uint8))[:-5]),
    ],
)
def test_bits_are_the_librarys(decode, symbols, caplog, flags, load):
    assert decode("symbols.npy", "--labels", "pilots.npy", *flags).exit_code == 0
    assert_array_equal(load(flags[-1]), symbols.bits)
    assert "70,003 symbols, P* 0.9" in caplog.text


@pytest.mark.parametrize(
    ("name", "load"),
    [("l.npy", np.load), ("l.csv", np.loadtxt), ("l.f32", lambda name: np.fromfile(name, "<f4"))],
)
def test_llr_beside_bits_on_standard_output(decode, symbols, name, load):
    result = decode("symbols.npy", "--labels", "pilots.npy", "--llr", name)
    assert_array_equal(np.array(result.stdout.split(), int), symbols.bits)
    assert_allclose(load(name), symbols.llr, rtol=1e-5)


def test_a_table_and_raw_symbols_give_the_same_bits(decode, symbols):
    np.savetxt("symbols.csv", np.column_stack((np.load("symbols.npy"), np.load("pilots.npy"))), "%.9g", ",")
    np.load("symbols.npy").tofile("symbols.bin")
    for source in ["symbols.csv"], ["symbols.bin", "--dtype", "f32", "--labels", "pilots.npy"]:
        stats = json.loads(decode(*source, "--json", "-o", "bits.npy").stdout)
        assert (stats["file"], stats["symbols"]) == (source[0], 70_003)
        assert_array_equal(np.load("bits.npy"), symbols.bits)


def test_a_sync_word_is_placed_among_the_bits_or_missed_with_a_hint(decode, caplog):
    rng = np.random.default_rng(0)
    frames = rng.integers(0, 2, (700, 256))
    frames[:, :32] = np.unpackbits(np.frombuffer(bytes.fromhex("1ACFFC1D"), np.uint8))
    bits = frames.ravel()[100:]
    np.save("x.npy", rng.normal(0, 0.05, (len(bits), 2)) + bits[:, None])
    result = decode("x.npy", "--sync", "1ACFFC1D", "--frame", "256", "--frame-starts", "starts.txt")
    starts = np.loadtxt("starts.txt", int)
    assert_array_equal(starts[-600:], np.arange(156, len(bits), 256)[-600:])
    assert_array_equal(np.array(result.stdout.split(), int)[starts[-600] :], bits[starts[-600] :])
    assert "undecided and written as 0" in caplog.text
    decode("x.npy", "--sync", "1ACFFC1D", "--frame", "250")
    assert "sync word was not found" in caplog.text


def test_frames_as_monitor_lines_with_settings_from_a_file(decode, wav):
    wav.with_name("fsk.toml").write_text(
        'modulation = "fsk"\nbaud = 9600\nframing = "ax25"\nscrambler = "g3ruh"'
    )
    assert decode("pass.wav", "--config", "fsk.toml").stdout.splitlines() == LINES


def test_each_file_stands_alone_and_a_bad_one_costs_only_itself(decode, wav, caplog):
    soundfile.write("stereo.flac", np.tile(transmit(audio=True, sample_rate=44_100), 2), 44_100)
    wav.with_name("bad.wav").write_bytes(wav.read_bytes()[:20])
    result = decode("pass.wav", "bad.wav", "missing.wav", "stereo.flac", *FSK_FLAGS, "--json")
    found = [json.loads(line) for line in result.stdout.splitlines()]
    expected = [(name, frame.hex()) for name in ("pass.wav", "stereo.flac") for frame in FRAMES]
    assert [(each["file"], each["frame"]) for each in found] == expected
    assert found[0]["time"] == pytest.approx(60 * 8 / 9600, abs=0.002)
    assert result.exit_code == 1
    assert "bad.wav: its WAV header" in caplog.text
    assert "missing.wav: No such file" in caplog.text


@pytest.mark.parametrize("audio", [False, True])
def test_bpsk_on_its_carrier_is_told_from_two_copies_of_audio(decode, audio):
    wave = Waveform(baud=9600, snr_db=35, audio=audio, offset_hz=12_000 * audio)
    samples = Transmitter(wave, 0).send(np.concatenate(list(packet_bits(5, scrambled=False))))
    soundfile.write("pass.wav", np.tile(samples, (1, 1 + audio)), 48_000)
    assert (
        "frame 4" in decode("pass.wav", "--modulation", "bpsk", "--baud", "9600", "--framing", "ax25").stdout
    )


@pytest.mark.parametrize(("lead_seconds", "flags"), [(0, []), (3, FSK_FLAGS)], ids=["at once", "later"])
def test_a_radio_on_each_side_gives_the_frames_of_both(decode, caplog, monkeypatch, lead_seconds, flags):
    monkeypatch.setattr(stereo, "FILE_LOOKAHEAD", 1)
    soundfile.write("pass.wav", two_radios(lead_seconds), 48_000)
    found = [json.loads(line) for line in decode("pass.wav", "--json", *flags).stdout.splitlines()]
    assert [each["text"] for each in sorted(found, key=lambda each: each["time"])] == LINES
    assert min(each["time"] for each in found) == pytest.approx(lead_seconds + 60 * 8 / 9600, abs=0.002)
    assert "10 frames" in caplog.text


def test_a_transmission_that_both_radios_heard_is_one_frame(decode):
    sides = two_radios()
    sides[:, 0] += sides[:, 1] * (np.arange(len(sides)) > 0.7 * len(sides))
    soundfile.write("pass.wav", sides, 48_000)
    assert sorted(decode("pass.wav", *FSK_FLAGS).stdout.splitlines()) == LINES


@pytest.mark.parametrize("flags", [[], ["--framing", "ax25"], ["--modulation", "fsk"]])
def test_what_is_left_out_is_searched_for(decode, wav, flags):
    assert decode("pass.wav", *flags).stdout.splitlines() == LINES


@pytest.mark.parametrize("flags", [[], ["--framing", "ax25"]])
def test_a_search_has_no_llr_values(decode, wav, caplog, flags):
    assert decode("pass.wav", "--llr", "llr.npy", *flags).exit_code == 2
    assert "For --llr give --modulation and --baud" in caplog.text


@pytest.mark.parametrize("words", ["a.cu8", "a.cu8 --framing ax25", "a.bin --dtype cu8"])
def test_a_radios_bytes_with_no_rate_ask_for_that_alone(decode, tmp_path, caplog, words):
    (tmp_path / words.split()[0]).write_bytes(as_cu8(transmit()))
    assert decode(*words.split()).exit_code == 2
    assert caplog.messages[-1].endswith("it does not state its sample rate: give --sample-rate")


def test_a_full_disk_ends_it_at_the_first_file(decode, wav, caplog):
    with pytest.raises(OSError, match="cannot write /dev/full: No space left"):
        decode("pass.wav", "pass.wav", *FSK_FLAGS, "-o", "/dev/full")
    assert not caplog.text


def test_the_other_half_of_a_sigmf_pair_is_an_input_too(decode, tmp_path):
    (tmp_path / "a.sigmf-data").write_bytes(b"samples")
    with pytest.raises(SettingsError, match="is an input"):
        decode("a.sigmf-meta", "--blind", "-o", "a.sigmf-data")


def test_no_frames_is_no_error_and_gets_a_hint(decode, wav, caplog):
    result = decode("pass.wav", *FSK_FLAGS[:-2])
    assert (result.exit_code, result.stdout) == (0, "")
    assert "--scrambler g3ruh" in caplog.text


@pytest.mark.parametrize(("flags", "cure"), [([], "--blind"), (FSK_FLAGS, "--sample-rate")])
def test_a_missing_setting_is_named_and_spares_the_output(decode, symbols, tmp_path, caplog, flags, cure):
    (tmp_path / "old").write_text("results")
    assert decode("symbols.npy", "-o", "old", "--force", *flags).exit_code == 2
    assert cure in caplog.text
    assert (tmp_path / "old").read_text() == "results"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["-o", "pass.wav"], "is an input"),
        (["-o", "x", "--llr", "x"], "mixed"),
        (["--format", "npy"], "--out"),
        (["--kiss-port", "0"], "--framing"),
        (["pass.wav"], "one file"),
        (["--framing", "ax25", "--kiss-port", "0", "--scheduler", "x"], "several files"),
    ],
)
def test_bad_usage(decode, wav, flags, cause):
    with pytest.raises(SettingsError, match=cause):
        decode("pass.wav", "--blind", *flags)


def test_rtl_tcp_is_tuned_and_its_loss_is_an_error(decode, caplog):
    with rtl_tcp(as_cu8(transmit(sample_rate=240_000, offset_hz=900)), commands=4) as (address, heard):
        tuning = ["--frequency", "437.5e6", "--sample-rate", "240000", "--gain", "19.7"]
        result = decode(address, *tuning, *FSK_FLAGS)
    assert heard == [(2, 240_000), (1, 437_500_000), (3, 1), (4, 197)]
    assert result.stdout.splitlines() == LINES
    assert result.exit_code == 1
    assert "closed the connection" in caplog.text


def test_another_kind_of_server_is_named(decode, caplog):
    with rtl_tcp(b"", commands=0, greeting=b"HTTP/1.1 400 Bad Request") as (address, _):
        assert decode(address, *FSK_FLAGS).exit_code == 1
    assert "not rtl_tcp" in caplog.text


PIPED = "decode", "-", "--dtype", "cu8", "--sample-rate", 240_000, *FSK_FLAGS


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_pipe_that_pauses_gets_its_frames_and_a_signal_its_last_bits(ending, tmp_path):
    samples = transmit(sample_rate=240_000)
    with start(*PIPED, "--llr", tmp_path / "llr.npy", stdin=PIPE) as decoder:
        decoder.stdin.write(as_cu8(samples))
        decoder.stdin.flush()
        wait_until(lambda: decoder.output.splitlines() == LINES, "every frame")
        decoder.send_signal(ending)
        assert decoder.wait(PATIENCE) == 128 + ending
        assert "-: 10 frames" in decoder.log
        assert decoder.output.splitlines() == LINES
    assert len(np.load(tmp_path / "llr.npy")) > len(samples) / 25 - 200  # less what the pipe may still hold


def test_it_ends_when_its_reader_has_gone_though_no_frame_comes():
    with start(*PIPED, stdin=PIPE, stdout=PIPE) as decoder:
        decoder.stdin.write(bytes(4096))
        decoder.stdin.flush()
        decoder.stdout.close()
        assert decoder.wait(PATIENCE) == 0


def test_a_closed_output_pipe_ends_it_quietly(symbols, tmp_path):
    with start("decode", tmp_path / "symbols.npy", "--blind", stdout=PIPE) as decoder:
        decoder.stdout.close()
        assert (decoder.wait(PATIENCE), decoder.log) == (0, "")


def test_a_bad_setting_gives_status_2_and_no_traceback(wav):
    result = run("decode", wav, "--baud", "-1")
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "baud" in result.stderr


def test_kiss_waits_for_a_client_and_gives_it_every_frame(wav):
    port = free_port()
    with start("decode", wav, *FSK_FLAGS, "--kiss-port", port) as decoder:
        decoder.wait_for_log("Waiting for a KISS client")
        with (
            socket.create_connection(("127.0.0.1", port), PATIENCE) as client,
            client.makefile("rb") as stream,
        ):
            assert stream.read() == b"".join(map(kiss.encode, FRAMES))
        assert decoder.wait(PATIENCE) == 0


def test_the_summary_and_the_lines_say_what_was_heard_and_removed(tmp_path):
    recording = tmp_path / "whistle.wav"
    samples = transmit(modulation="bpsk", offset_hz=700, troubles=["tone"])
    soundfile.write(recording, samples, 48_000, "FLOAT")
    done = run("decode", recording, *FSK_FLAGS, "--modulation", "bpsk", "--json")
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert [bytes.fromhex(line["frame"]) for line in lines] == FRAMES
    assert [line["carrier"] for line in lines] == pytest.approx([700] * len(FRAMES), abs=10)
    assert re.search(r"last heard 9[56]\d\d baud at [67]\d\d Hz .* removed tone for \d", done.stderr)
