"""What frames say, and who sent them. The APRS packets are those of the specification's examples."""

import json

import msgpack
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from packets import SHIP, ui

from pfdemod.protocols.content import telemetry
from pfdemod.protocols.content.fields import fields_of
from pfdemod.protocols.content.senders import sender_of
from pfdemod.protocols.framings.display import fields_text

HOME = {"lat": 49 + 3.5 / 60, "lon": -72 - 1.75 / 60}


def bits(*fields):
    """From values and their widths."""
    text = "".join(f"{value % (1 << width):0{width}b}" for value, width in fields)
    return int(text + "0" * (-len(text) % 8), 2).to_bytes((len(text) + 7) // 8)


def six_bit(text):
    return [(ord(letter) & 63, 6) for letter in text]


def test_a_ship_s_position():
    fields = fields_of("ais", SHIP)
    assert list(fields)[:3] == ["mmsi", "lat", "lon"]
    wanted = {"mmsi": 305323000, "lat": 47.996025, "lon": -6.233335, "speed": 12.2, "heading": 32}
    assert wanted.items() <= fields.items()


def test_what_a_ship_marks_as_not_available_is_left_out():
    nowhere = (181 * 600_000, 28), (91 * 600_000, 27), (3600, 12), (511, 9), (60, 6), (0, 25)
    report = bits((1, 6), (0, 2), (7, 30), (15, 4), (-128, 8), (1023, 10), (0, 1), *nowhere)
    assert fields_of("ais", report) == {"mmsi": 7, "msg_type": 1, "accuracy": False}


def test_a_ship_s_name():
    report = bits((24, 6), (0, 2), (7, 30), (0, 2), *six_bit("SEA GULL".ljust(20, "@")))
    fields = fields_of("ais", report)
    assert sender_of({"framing": "ais", "fields": fields}, report) == ("ship", "000000007", "SEA GULL")


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("A1B>CQ:!4903.50N/07201.75W-home\r", {**HOME, "source": "A1B", "symbol": "/-", "comment": "home"}),
        ("A1B-9>APRS,WIDE1-1:@092345z4903.50N/07201.75W>088/036/A=001000", {"alt": 304.8, "speed": 36}),
        ("A1B>APRS:=/5L!!<*e7>7P[", {"lat": 49.5, "lon": -72.75, "course": 88, "speed": 36.2}),
        ("A1B>APRS:=/5L!!<*e7OS]S", {"alt": 3049.4}),
        ("A1B>APRS:!/5L!!<*e7O sT/A=001000 up", {"alt": 304.8, "comment": "up"}),
        ('A1B>S32UVT:`(_fn"Oj/"4T}', {"lat": 33.427333, "lon": -112.129, "alt": 61, "speed": 20}),
        ("A1B>APRS:$GPGGA,102705,5157.9762,N,00029.3256,W,1,04,2.0,75.7,M,47.6,M,,*62", {"alt": 75.6}),
        ("A1B>APRS:;LEADER   _092345z4903.50N/07201.75W>", {**HOME, "name": "LEADER", "alive": False}),
        ("A1B>APRS:)AID #2!4903.50N/07201.75WA", {**HOME, "name": "AID #2"}),
        ("A1B>APRS:!4903.50N/07201.75W_220/004g005t077h50", {"temperature_C": 25, "wind_avg_m_s": 1.8}),
        ("A1B>APRS:_10090556c220s004g005t-04r100b09900", {"temperature_C": -20, "rain_1h_mm": 25.4}),
        ("A1B>APRS::WU2Z     :Grüße{003", {"addressee": "WU2Z", "message": "Grüße"}),
        ("A1B>APRS:>Net Control", {"status": "Net Control"}),
        ("A1B>APRS:T#005,199,000,255,073,123,01101001", {"sequence": "005", "digital": "01101001"}),
        ("A1B>APRS:}W3X>APRS,TCPIP,A1B*:!4903.50N/07201.75W-", {"source": "W3X", "relayed_by": "A1B"}),
    ],
)
def test_aprs(line, wanted):
    fields = fields_of("ax25", ui(line))
    assert {key: fields.get(key) for key in wanted} == pytest.approx(wanted, abs=1e-5)


@pytest.mark.parametrize(
    "text",
    [
        "!49O3.50N/07201.75W-home t100",
        "!/hello this is a beacon",
        "=Welcome_to_the_node",
        "!0000.00N/00000.00W-",
        "!/5L!!<*e7>7P[\x01\x02",
        "plain words",
    ],
)
def test_what_only_resembles_a_position_gives_no_fields(text, caplog):
    assert fields_of("ax25", ui(f"A1B>APRS:{text}")) is None
    assert not caplog.records


def test_telemetry_is_read_by_the_decoder_that_has_the_satellite_s_name():
    assert telemetry.parser_for(["No such satellite"]) is None
    parse = telemetry.parser_for(["OK0SAT", "LUCKY-7"])
    beacon = bytes(6) + b"OK0SATLUCKY7" + bytes(4) + bytes([80, 256 - 5]) + bytes(11)
    assert {"battery_voltage": 80, "mcu_temperature": -5}.items() <= fields_of("hdlc", beacon, parse).items()
    assert fields_of("hdlc", b"\1", parse) is None


def test_fields_fit_both_json_and_msgpack():
    odd = {"nan": float("nan"), "raw": b"\1", "vast": 2**70, "list": [float("inf"), 1], "thing": object()}
    assert fields_of("usp", b"", lambda _: odd) == {"raw": "01", "vast": str(2**70), "list": [None, 1]}


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.sampled_from("!=/@`;):>_}$T"), st.text(max_size=40), st.binary(max_size=60))
def test_any_content_is_safe_to_send_and_to_show(kind, text, data):
    for framing, frame in ("ax25", ui(f"A1B>S32UVT:{kind}{text}")), ("ais", data), ("ax25", data):
        fields = fields_of(framing, frame) or {}
        assert json.loads(json.dumps(fields, allow_nan=False)) == msgpack.unpackb(msgpack.packb(fields))
        assert fields_text(fields).isprintable()
        assert abs(fields.get("lat", 0)) <= 90
        sender = sender_of({"framing": framing, "fields": fields}, frame)
        assert sender is None or sender.id.isprintable()


ISS = {"satellite": "ISS", "norad": 25544}


@pytest.mark.parametrize(
    ("facts", "line", "sender"),
    [
        ({}, "A1B-7>CQ:hello", ("station", "A1B-7", None)),
        ({}, "A1B>APRS:;LEADER   *092345z4903.50N/07201.75W>", ("object", "LEADER", None)),
        ({}, "A1B>APRS:}W3X>APRS,TCPIP:>here", ("station", "W3X", None)),
        (ISS, "RS0ISS>CQ:hello", ("satellite", "25544", "ISS")),
        (ISS, "A1B>CQ,RS0ISS:!4903.50N/07201.75W-", ("station", "A1B", None)),
    ],
)
def test_who_sent_a_packet(facts, line, sender):
    frame = ui(line)
    assert sender_of({"framing": "ax25", "fields": fields_of("ax25", frame), **facts}, frame) == sender


@pytest.mark.parametrize(
    ("framing", "fields", "sender"),
    [
        ("pulses", {"model": "Nexus-TH", "id": 181, "channel": 2}, ("sensor", "Nexus-TH/2/181", None)),
        ("rs41", {"serial": "S1234567"}, ("sonde", "S1234567", None)),
        ("pocsag", {"address": 1234}, ("pager", "1234", None)),
        ("pulses", None, None),
        ("hdlc", ["no map"], None),
    ],
)
def test_who_sent_any_other_frame(framing, fields, sender):
    assert sender_of({"framing": framing, "fields": fields}, b"\1\2") == sender
