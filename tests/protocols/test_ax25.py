import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pfdemod.protocols import kiss
from pfdemod.protocols.framings.ax25.monitor import monitor_line


def address(name, ssid=0, last=False, repeated=False):
    return bytes(ord(letter) << 1 for letter in name.ljust(6)) + bytes(
        [0x60 | ssid << 1 | last | repeated << 7]
    )


CQ, SOURCE, LAST_SOURCE = address("CQ"), address("N0CALL", 7), address("N0CALL", 7, last=True)
PATH = address("ONE", repeated=True) + address("TWO", 1, repeated=True) + address("WIDE2", 2, last=True)


@pytest.mark.parametrize(
    ("frame", "line"),
    [
        (CQ + LAST_SOURCE + b"\x03\xf0hello", "N0CALL-7>CQ:hello"),
        (CQ + SOURCE + PATH + b"\x03\xf0hi", "N0CALL-7>CQ,ONE,TWO-1*,WIDE2-2:hi"),
        (CQ + LAST_SOURCE + b"\x03\xf0\x1b[2J\r\n\xff", "N0CALL-7>CQ:<0x1b>[2J<0x0d><0x0a><0xff>"),
        (CQ + SOURCE + b"\x03\xf0no last address", "N0CALL-7>CQ:no last address"),
        (CQ + LAST_SOURCE + b"\x03\xf0" + "café 73° 日本".encode(), "N0CALL-7>CQ:café 73° 日本"),
        (CQ + LAST_SOURCE + b"\x03\xf0\xc2\x9b2J\xc3", "N0CALL-7>CQ:<0xc2><0x9b>2J<0xc3>"),
        (CQ + LAST_SOURCE + b"\x03\xf0" + "\u202e".encode(), "N0CALL-7>CQ:<0xe2><0x80><0xae>"),
        (CQ + LAST_SOURCE, "N0CALL-7>CQ:"),
        (address("") + address("", last=True) + b"\x03\xf0blank", ">:blank"),
        (CQ + address("A>B:\n", last=True) + b"\x03\xf0", "A<0x3e>B<0x3a><0x0a>>CQ:"),
        (b"short", "?>?:short"),
    ],
)
def test_monitor_line(frame, line):
    assert monitor_line(frame) == line


COMMAND = address("CQ", repeated=True) + LAST_SOURCE
RESPONSE = CQ + address("N0CALL", 7, last=True, repeated=True)


@pytest.mark.parametrize(
    ("frame", "shown"),
    [
        (COMMAND + b"\x3f", "<SABM C P>"),
        (RESPONSE + b"\x73", "<UA R F>"),
        (COMMAND + b"\x53", "<DISC C P>"),
        (RESPONSE + b"\x0f", "<DM R>"),
        (RESPONSE + b"\xb1", "<RR R F R5>"),
        (RESPONSE + b"\x49", "<REJ R R2>"),
        (COMMAND + b"\x64\xf0numbered", "<I C S2 R3>numbered"),
        (COMMAND + b"\xe3echo", "<TEST C>echo"),
        (CQ + LAST_SOURCE + b"\x3f", "<SABM P/F>"),
        (COMMAND + b"\x03\xf0?", "?"),
        (COMMAND + b"\x07odd", "<0x07>odd"),
    ],
)
def test_control_fields_by_name(frame, shown):
    assert monitor_line(frame) == f"N0CALL-7>CQ:{shown}"


@settings(derandomize=True, deadline=None)
@given(st.binary(max_size=100) | st.text().map(lambda text: COMMAND + b"\x03\xf0" + text.encode()))
def test_any_frame_is_one_printable_line(frame):
    assert re.sub(r"[\s\u200c\u200d]", " ", line := monitor_line(frame)).isprintable()
    assert line.splitlines() == [line]


@pytest.mark.parametrize("text", ["73\u00a0de", "20\u202f°C", "東京\u3000晴", "می\u200cروم", "👩\u200d🚀"])
def test_the_spaces_and_joiners_of_any_script_stay_text(text):
    assert monitor_line(COMMAND + b"\x03\xf0" + text.encode()) == f"N0CALL-7>CQ:{text}"


def test_kiss_escapes_its_own_bytes():
    assert kiss.encode(b"a\xc0\xdb\xdc") == b"\xc0\x00a\xdb\xdc\xdb\xdd\xdc\xc0"
