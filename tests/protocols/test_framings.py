from copy import deepcopy

import numpy as np
import pytest

from pfdemod import SettingsError
from pfdemod.core.coding.bits import bits_of, hex_bits, signs
from pfdemod.core.coding.linecode import PLAIN
from pfdemod.core.coding.short_codes import GOLAY
from pfdemod.core.coding.sync import Hit
from pfdemod.protocols.framings.body import Body
from pfdemod.protocols.framings.display import frame_text
from pfdemod.protocols.framings.framing import RISK
from pfdemod.protocols.framings.registry import NAMES, candidates, framing_of
from pfdemod.protocols.framings.several import any_of
from pfdemod.tools.generator.frames import numbered_frame

# With an Es/N0, in dB, at which every frame has to come.
FRAMINGS = {
    "aalto-1": 9,
    "ais": 9,
    "ao40": -1,
    "ao40:nrzi=true": 0,
    "ao40-short": -1,
    "ax100-golay": 2,
    "ax100-golay:scrambler=none": 2,
    "ax100-rs": 4,
    "ax25:scrambler=g3ruh": 9,
    "ccsds-concatenated:frame-size=114,basis=conventional,precoding=differential": 0,
    "ccsds-concatenated:frame-size=446,depth=2,convolutional=nasa-dsn": 0,
    "ccsds-rs": 5,
    "ccsds-rs:scrambler=none": 5,
    "ccsds-rs:frame-size=300,depth=3,scrambler=none,precoding=differential": 6,
    "dfm": 1,
    "endurosat": 9,
    "fx25:scrambler=g3ruh": 5,
    "geoscan:frame-size=74": 9,
    "hdlc:scrambler=g3ruh": 9,
    "il2p": 7,
    "il2p:nrzi=true": 7,
    "light-1": 9,
    "lucky-7": 9,
    "mobitex": 7,
    "mobitex:variant=nx": 8,
    "mobitex:variant=beesat-1": 7,
    "mobitex:variant=beesat-9": 8,
    "openlst": 3,
    "reaktor": 9,
    "rs41": 4,
    "u482c": 2,
    "usp": 0,
}
UNSOUGHT = dict.fromkeys(("binar-1", "binar-2", "diy-1", "fossasat", "grizu-263a", "spino"), 9)
UNSOUGHT |= {"3cat-1": 5, "foresail-1": 2, "pocsag": 4, "tt-64": 6}
DESCRIBED = "packet:sync=2DD4,bit-order=lsb,scrambler=pn9,length-offset=4,crc=CRC-32,crc-covers-length=false"


def transmission(text, db=20, count=3):
    framing, rng = framing_of(text), np.random.default_rng(0)
    frames = [framing.carrying(numbered_frame(n)) for n in range(count)]
    sent, variance = framing.encode(frames), 10 ** (-db / 10) / 2
    llr = 2 / variance * (signs(sent) + rng.normal(0, variance**0.5, len(sent)))
    return framing, frames, sent, llr.clip(-14, 14).astype(np.float32)


def read(framing, *chunks):
    reader = framing.reader()
    return [found for chunk in chunks for found in reader.push(chunk)] + reader.flush()


def sure(*bits):
    return 8 * signs(np.concatenate(bits))


def test_every_name_is_tested():
    assert {text.partition(":")[0] for text in [*FRAMINGS, *UNSOUGHT, DESCRIBED]} == set(NAMES)


@pytest.mark.parametrize(
    ("text", "db"), [*FRAMINGS.items(), *UNSOUGHT.items(), (DESCRIBED, 9), ("u482c:send-convolved=true", 0)]
)
def test_frames_come_through_noise_in_either_polarity_however_they_are_cut(text, db):
    framing, frames, sent, llr = transmission(text, db)
    assert str(framing) == text
    assert {framing: 1}[deepcopy(framing_of(text))]
    whole, cut = read(framing, llr), read(framing, *np.array_split(-llr, 97))
    assert [found.data for found in whole] == [found.data for found in cut] == frames
    for found, inverted in zip(whole, cut, strict=True):
        assert (found.symbols == sent[found.start : found.stop]).all()
        assert (inverted.symbols != found.symbols).all()
        assert (28 if text == "diy-1" else 40) < found.evidence == pytest.approx(inverted.evidence, abs=0.1)
        assert found.corrected == np.count_nonzero(found.symbols != (llr[found.start : found.stop] > 0))


@pytest.mark.parametrize("text", FRAMINGS)
def test_a_blind_search_finds_each_frame_once_and_names_its_framing(text):
    _, frames, _, llr = transmission(text)
    found = read(any_of(candidates()), llr)
    assert [each.data for each in found] == frames
    assert {str(each.framing) for each in found} == {text.replace("fx25", "ax25").replace("hdlc", "ax25")}


def test_noise_random_data_and_idle_patterns_give_nothing():
    rng = np.random.default_rng(1)
    idle = [np.resize(hex_bits(pattern), 20_000) for pattern in ("00", "FF", "55", "7E")]
    syncs = [hex_bits(word) for word in ("1ACFFC1D", "930B51DE", "F15E48", "AAAAAA7E")]
    after_syncs = sure(*(part for sync in syncs for pattern in idle[:3] for part in (sync, pattern)))
    for llr in rng.normal(0, 4, 200_000), sure(rng.integers(0, 2, 200_000)), sure(*idle), after_syncs:
        assert read(any_of(candidates()), llr.astype(np.float32)) == []


@pytest.mark.parametrize("wrong_bits", [0, 4])
@pytest.mark.parametrize("gap", [0, 3, 11])
def test_a_false_sync_some_bytes_before_a_true_one_gives_no_frame(gap, wrong_bits):
    framing, frame = framing_of("ccsds-rs"), np.random.default_rng(2).bytes(223)
    false = hex_bits("1ACFFC1D")
    false[:wrong_bits] ^= 1
    llr = sure(false, bits_of(b"\x55" * gap), framing.frame_bits(frame), bits_of(b"\x55" * 40))
    assert [found.data for found in read(framing, llr)] == [frame]


@pytest.mark.parametrize("excess", [1, 4])
def test_a_length_that_is_too_great_puts_no_parity_on_a_frame(excess):
    framing, frame = framing_of("ax100-golay"), bytes(range(1, 61))
    bits = framing.frame_bits(frame)
    bits[32:56] = GOLAY.words[len(frame) + 32 + excess]
    assert [found.data for found in read(framing, sure(bits, hex_bits("A5" * 20)))] in ([], [frame])
    sent = framing_of("ccsds-rs:frame-size=60").encode([frame])
    assert read(framing_of(f"ccsds-rs:frame-size={60 + excess}"), sure(sent)) == []


def test_a_frame_that_the_recording_cuts_short_is_still_read():
    framing, frames, _, llr = transmission("ccsds-rs", count=1)
    (found,) = read(framing, llr[:-200])
    assert (found.data, found.stop) == (frames[0], len(llr) - 200)


def test_mobitex_never_gives_the_bytes_of_a_failed_block():
    _, (frame,), _, llr = transmission("mobitex", count=1)
    llr[-200:-100] *= -1
    assert read(framing_of("mobitex"), llr) == []
    (found,) = read(framing_of("mobitex:partial=true"), llr)
    assert found.data == frame[:-24] + bytes(18) + b"\xaa\x02\0\0\0\xbb"


@pytest.mark.parametrize("text", ["endurosat:length-offset=64", "geoscan:frame-size=300"])
def test_a_packet_that_is_too_short_is_filled_up(text):
    framing, frames, _, llr = transmission(text, count=1)
    assert [found.data for found in read(framing, llr)] == frames


def test_frames_as_text():
    payload = "177KQJ5000G?tO`K>RA1wUbN0TKH"
    message = int("".join(f"{(ord(c) - 48 - 8 * (c > 'W')):06b}" for c in payload), 2).to_bytes(21)
    assert frame_text("ais", message, 161.975e6) == f"!AIVDM,1,1,,A,{payload},0*5F"
    assert [len(line) <= 82 for line in frame_text("ais", bytes(53)).splitlines()] == [True, True]
    assert frame_text("il2p", numbered_frame(1)) == "N0CALL>CQ:pfdemod test frame 1"
    assert frame_text("ax100-rs", b"\x01\xff") == "01ff"


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("ax26", "not one of"),
        ("ax25:size=3", "no option 'size'"),
        ("ccsds-rs:depth", "option=value"),
        ("ccsds-rs:basis=duel", "Give dual, or conventional, or auto"),
        ("ccsds-rs:frame-size=224", "at most 223 times"),
        ("radio.toml", "give its table"),
        ({"sync": "2DD4"}, "needs crc"),
        ("lucky-7:scrambler-start=000", "001 to 1FF"),
        ("lucky-7:scrambler=ccsds", "needs pn9"),
        ("ax100-rs:parity=16", "needs reed-solomon = fx25"),
        ({"sync": 0x2DD4, "crc": "CRC-32"}, "as text"),
        ({"sync": "2DD4", "crc": "CRC-8/SMBUS"}, "8 or more digits"),
        ({"sync": "2DD4", "crc": "CRC-32", "frame-size": 20}, "length = none"),
        ({"sync": "2DD4", "crc": "CRC-32", "max-length": 4}, "no room for data"),
    ],
)
def test_a_framing_that_cannot_work_is_refused_with_the_cause(given, cause):
    with pytest.raises(SettingsError, match=cause):
        framing_of(given)


def test_a_sync_word_that_is_mostly_preamble_is_not_found_in_other_stations_preambles():
    others = [transmission(text)[3] for text in ("geoscan", "ax100-golay", "light-1", "reaktor", "openlst")]
    llr = np.concatenate((*others, sure(hex_bits("AAAAAABE" * 4))))
    assert framing_of("endurosat").search.find(llr) == []


def test_nor_does_it_show_a_signal_by_itself():
    for text, sightings in ("endurosat", 0), ("reaktor", 3):
        framing, frames, _, llr = transmission(text)
        reader = framing.reader()
        assert (len(reader.push(llr)), reader.sightings) == (len(frames), sightings)


def test_a_clear_frame_that_fails_its_crc_gets_one_more_trial_for_its_last_symbol():
    llr = 30 * signs(np.random.default_rng(0).integers(0, 2, 400, np.uint8))
    body = Body(llr, PLAIN, Hit(0, 0, 1.0, 0), RISK, True, False, None)
    as_read, *others = body.trials(0, len(llr), 16)
    assert [np.flatnonzero(each != as_read).tolist() for each in others] == [[len(llr) - 1]]
