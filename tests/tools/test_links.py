"""Coded links as a user meets them, and against gr-satellites and direwolf."""

import json
import logging
import os
import re
import shutil
import subprocess
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

from pfdemod import Receiver, SettingsError
from pfdemod.protocols import satyaml
from pfdemod.protocols.framings.options import key_of, options_of
from pfdemod.protocols.framings.registry import NAMES, framing_of
from pfdemod.tools import satellites
from pfdemod.tools.commands import decode, gen
from pfdemod.tools.commands.satellites import command as list_satellites
from pfdemod.tools.generator.frames import numbered_frame

FSK = "--modulation fsk --baud 9600"
# Debian's gr-satellites still asks GNU Radio for names that version 3.10 has moved.
GR_SATELLITES = """
import runpy, sys
from gnuradio import blocks, gr, pdu
for name in "byte_t", "float_t", "complex_t":
    setattr(blocks, name, getattr(gr.types, name))
for name in "pdu_to_tagged_stream", "tagged_stream_to_pdu", "pdu_set", "pdu_filter", "pdu_remove":
    setattr(blocks, name, getattr(pdu, name))
sys.argv.pop(0)
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    caplog.set_level(logging.INFO, "pfdemod")


def make(flags, file="made.wav"):
    done = CliRunner().invoke(gen.command, f"{flags} --file {file}", catch_exceptions=False)
    assert done.exit_code == 0, done.output


def decoded(flags):
    lines = CliRunner().invoke(decode.command, f"{flags} --json", catch_exceptions=False).stdout
    return [json.loads(line) for line in lines.splitlines()]


def sent(framing, count):
    return [framing_of(framing).carrying(numbered_frame(n + 1)).hex() for n in range(count)]


def describe(**transmitters):
    listed = {label: {"frequency": 435e6, "data": ["frames"], **keys} for label, keys in transmitters.items()}
    document = {"name": "Test-1", "norad": 99999, "data": {"frames": "unknown"}, "transmitters": listed}
    Path("test.yml").write_text(json.dumps(document))


def link(framing, modulation="FSK", baudrate=9600, **keys):
    keys = {key.replace("_", " "): value for key, value in keys.items()}
    return {"modulation": modulation, "baudrate": baudrate, "framing": framing, **keys}


@pytest.mark.parametrize("name", sorted(set(NAMES) - {"packet"}))
def test_decode_reads_the_bursts_that_gen_makes(name):
    make(f"{FSK} --audio --snr-db 18 --framing {name} --packets 2 --pause 500")
    assert [line["frame"] for line in decoded(f"made.wav {FSK} --framing {name}")] == sent(name, 2)


def test_a_description_beside_a_config_file():
    Path("etc").mkdir()
    Path("etc/radio.toml").write_text('sync = "2DD4"\nlength-offset = 2\ncrc = "CRC-16/XMODEM"\n')
    Path("etc/config.toml").write_text('framing = "radio.toml"')
    make(f"{FSK} --framing etc/radio.toml --packets 2 --snr-db 20")
    lines = decoded(f"made.wav {FSK} --config etc/config.toml")
    assert [line["text"] for line in lines] == sent("ax25", 2)
    assert lines[0]["framing_full"] == "packet:sync=2DD4,length-offset=2,crc=CRC-16/XMODEM"


def test_all_of_a_satellite_s_transmitters_are_tried_and_the_others_named(caplog, monkeypatch):
    describe(
        a=link("AX100 ASM+Golay"),
        b=link("AX.25 G3RUH"),
        twin=link("AX100 ASM+Golay", baudrate=9610),
        slow=link("AO-40 FEC short", "DBPSK", 2400),
        odd=link("S-NET"),
    )
    make(f"{FSK} --audio --snr-db 20 --framing ax100-golay --packets 2", "a.wav")
    make(f"{FSK} --audio --snr-db 20 --framing ax25:scrambler=g3ruh --packets 2", "b.wav")
    make(
        "--modulation dbpsk --baud 2400 --audio --offset-hz 6000 --snr-db 9 --framing ao40-short --packets 1",
        "c.wav",
    )
    soundfile.write("all.wav", np.concatenate([soundfile.read(f"{name}.wav")[0] for name in "abc"]), 48_000)
    monkeypatch.setenv(satellites.FOLDERS, ".")
    found = [line["framing_full"] for line in decoded("all.wav --satellite 99999")]
    assert sorted(found) == ["ao40-short:nrzi=true", *["ax100-golay"] * 2, *["ax25:scrambler=g3ruh"] * 2]
    assert "'odd': the framing 'S-NET' is not supported" in caplog.text
    assert len(decoded("all.wav --satellite test.yml --baud 2400")) == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"a: [", "not valid YAML"),
        (b"[" * 2_000, "not valid YAML"),
        (b"- 1", "not SatYAML"),
        (b"name: x", "needs `transmitters`"),
        (b"transmitters: {up: {modulation: FSK, framing: USP}}", "'up': it needs a baudrate"),
    ],
)
def test_bad_satyaml_is_refused_with_the_cause(text, cause):
    with pytest.raises(SettingsError, match=cause):
        satyaml.parse(text)


def test_a_weak_coded_link_is_locked_and_a_wrong_option_is_hinted_at():
    make("--modulation bpsk --baud 1200 --sample-rate 9600 --snr-db 2 --framing ao40 --packets 4", "made.npy")
    samples = np.load("made.npy")
    receiver = Receiver(sample_rate=9600, modulation="bpsk", baud=1200, framing="ao40")
    frames = receiver.process(samples).frames
    stats = receiver.stats()
    assert len(frames) >= 3
    assert all(frame.corrected > 50 and not frame.repaired for frame in frames)
    assert (stats["state"], stats["hint"], stats["p_star_n"]) == ("locked", None, 64 * len(frames))
    assert 0.9 < stats["p_star"] < 0.995

    make(
        "--modulation bpsk --baud 1200 --sample-rate 9600 --snr-db 12 --framing ccsds-rs --packets 5",
        "made.npy",
    )
    receiver = Receiver(sample_rate=9600, modulation="bpsk", baud=1200, framing="ccsds-rs:frame-size=100")
    assert receiver.process(np.load("made.npy")).frames == []
    assert "a sync word but no whole frame" in receiver.stats()["hint"]


def test_satellites_are_listed_with_what_is_taken_and_why_the_rest_is_not(monkeypatch):
    describe(a=link("FORESAIL-1"), odd=link("S-NET"))
    Path("broken.yml").write_text("[")
    monkeypatch.setattr(satellites, "_folders", lambda: [Path()])
    done = CliRunner().invoke(list_satellites, [], catch_exceptions=False)
    assert [line[:58] for line in done.stdout.splitlines()] == [
        "broken: none",
        "  not read: it is not valid YAML: while parsing a flow nod",
        "Test-1 (99999): fsk 9600 foresail-1",
        "  not 'odd': the framing 'S-NET' is not supported: it need",
    ]
    listed = json.loads(
        CliRunner().invoke(list_satellites, ["99999", "--json"], catch_exceptions=False).stdout
    )
    assert (listed["taken"][0]["framing"], len(listed["not_taken"])) == ("foresail-1", 1)


def test_the_manual_names_every_framing_and_option():
    text = "".join(
        (Path(__file__).parents[2] / f"docs/reference/{page}.md").read_text()
        for page in ("links", "descriptions")
    )
    options = {key_of(key) for name in set(NAMES) - {"packet"} for key in options_of(framing_of(name))}
    assert [word for word in (*NAMES, *options) if f"`{word}" not in text] == []


def heard_by_gr_satellites(audio, wanted):
    """When its input ends it drops the frames that are still queued, so the input is held open for them."""
    program = ["/usr/bin/python3", "-c", GR_SATELLITES, shutil.which("gr_satellites"), "test.yml"]
    settings = {"GR_SATELLITES_SUBMIT_TLM": "0", "GR_CONF_LOG_LOG_LEVEL": "off", "HOME": str(Path.cwd())}
    printed, deadline, heard = Path("printed.txt"), time.monotonic() + 60, Counter()
    with (
        printed.open("w") as out,
        subprocess.Popen(
            [*program, "--rawfile", "/dev/stdin", "--samp_rate", "48000", "--hexdump"],
            stdin=subprocess.PIPE,
            stdout=out,
            env=os.environ | settings,
        ) as peer,
    ):
        peer.stdin.write(audio.astype(np.float32).tobytes())
        while wanted - heard and time.monotonic() < deadline:
            time.sleep(0.1)
            heard = Counter(
                "".join(re.findall(r"(?m)^[0-9a-f]{4}: ([0-9a-f ]+)$", dump)).replace(" ", "")
                for dump in re.split(r"(?m)^(?=0000: )", printed.read_text())
            )
    return heard


@needs("gr_satellites")
def test_gr_satellites_decodes_what_gen_makes():
    """All in one file and one run, since it is slow to start. It may lose a first frame or a last."""
    links = {
        "ax100-golay": link("AX100 ASM+Golay"),
        "ax100-rs": link("AX100 Reed Solomon"),
        "u482c:send-convolved=true": link("U482C"),
        "reaktor": link("Reaktor Hello World"),
        "usp": link("USP"),
        "ao40:crc=true": link("AO-40 FEC CRC-16-ARC"),
        "ao40-short": link("AO-40 FEC short"),
        "ccsds-rs:frame-size=200,depth=2": link(
            "CCSDS Reed-Solomon", frame_size=200, RS_basis="dual", RS_interleaving=2
        ),
        "ccsds-concatenated:frame-size=114,precoding=differential,convolutional=nasa-dsn": link(
            "CCSDS Concatenated",
            frame_size=114,
            RS_basis="dual",
            precoding="differential",
            convolutional="NASA-DSN",
        ),
    }
    describe(**{f"link {n}": keys for n, keys in enumerate(links.values())})
    parts = []
    for framing in links:
        make(f"{FSK} --audio --snr-db 30 --framing {framing} --packets 4")
        parts.append(soundfile.read("made.wav")[0])
    audio = np.concatenate([*parts, np.random.default_rng(0).normal(0, 0.1, 96_000)])
    wanted = Counter(sent(framing, 3)[2] for framing in links)
    assert wanted - heard_by_gr_satellites(audio, wanted) == Counter()


@needs("atest")
@pytest.mark.parametrize(
    ("flags", "baud", "sign"),
    [
        ("--modulation afsk --framing fx25:send-parity=32", "1200", "FX.25"),
        (f"{FSK} --audio --framing fx25 --scrambler g3ruh", "9600", "FX.25"),
        (f"{FSK} --audio --framing ais", "AIS", "!AIVDM"),
    ],
)
def test_direwolf_decodes_what_gen_makes(flags, baud, sign):
    make(f"{flags} --snr-db 30 --packets 3")
    text = subprocess.run(["atest", "-B", baud, "-dx", "made.wav"], capture_output=True).stdout.decode(
        "latin-1"
    )
    assert "3 packets decoded" in text
    assert sign in text


@needs("gen_packets")
@pytest.mark.parametrize("parity", [16, 64])
def test_fx25_from_direwolf_survives_dropouts(parity):
    Path("frames.txt").write_text("".join(f"N0CALL>CQ:frame {n} of a noisy pass\n" for n in range(6)))
    subprocess.run(
        f"gen_packets -r 48000 -X {parity} -o made.wav frames.txt".split(), check=True, capture_output=True
    )
    audio, rate = soundfile.read("made.wav")
    audio[np.arange(len(audio)) / rate % 0.3 < 0.01] = 0
    soundfile.write("made.wav", audio, rate)
    lines = decoded("made.wav --modulation afsk --baud 1200 --framing ax25")
    assert [line["text"].removesuffix("<0x0a>") for line in lines] == Path(
        "frames.txt"
    ).read_text().splitlines()
