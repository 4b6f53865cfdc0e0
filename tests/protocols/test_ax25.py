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
        (CQ + LAST_SOURCE + b"\x22\xf0numbered", "N0CALL-7>CQ:numbered"),
        (CQ + LAST_SOURCE + b"\x01", "N0CALL-7>CQ:<0x01>"),
        (address("") + address("", last=True) + b"\x03\xf0blank", ">:blank"),
        (CQ + address("A>B:\n", last=True) + b"\x03\xf0", "A<0x3e>B<0x3a><0x0a>>CQ:"),
        (b"short", "?>?:short"),
    ],
)
def test_monitor_line(frame, line):
    assert monitor_line(frame) == line


@settings(derandomize=True, deadline=None)
@given(st.binary(max_size=100))
def test_any_frame_is_one_line_of_printable_ascii(frame):
    line = monitor_line(frame)
    assert line.isascii()
    assert line.isprintable()


def test_kiss_escapes_its_own_bytes():
    assert kiss.encode(b"a\xc0\xdb\xdc") == b"\xc0\x00a\xdb\xdc\xdb\xdd\xdc\xc0"
