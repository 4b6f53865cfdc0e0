import numpy as np
import pytest
from numpy.testing import assert_array_equal

from pfdemod.core.errors import DataError
from pfdemod.protocols.recordings.options import ReadOptions
from pfdemod.protocols.recordings.sources import open_recording

SAMPLES, LABELS = [[1.5, -2.0], [0.25, 3.0], [-4.0, 0.001]], [1, -1, 0]
CLEAN = "y1,y2,label\n1.5,-2,1\n0.25,3,\n-4,1e-3,0\n"


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "table.csv").write_bytes(text.encode(encoding))
        with open_recording(str(tmp_path / "table.csv"), ReadOptions(**options)) as recording:
            blocks = list(recording.blocks)
        labels = np.concatenate([block.labels for block in blocks]) if recording.labelled else None
        return np.concatenate([block.samples for block in blocks]), labels

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.upper(),
        CLEAN.partition("\n")[2],
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("\n", "\n,,\n"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", "  "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("3,\n", "3\n"),
        CLEAN.replace("label\n", "label\nV,V,-\n"),
        ",0,1,2\n0,1.5,-2,1\n1,0.25,3,-1\n2,-4,0.001,0\n",
        "a,b,known,remark\n1.5,-2,1,good\n0.25,3,,\n-4,0.001,0,\n",
        "Bench run 7\n\n" + CLEAN,
        "# " + CLEAN + "# the end\n",
        ',y1,y2,label\n0,1.5,-2,1.0\n1,0.25,3,NaN\n2,-4,"0,001",0.0\n',
        "time,I,Q,bit\n12:00,1.5,-2,TRUE\n12:01,0.25,3,NA\n12:02,-4,.001,FALSE\n",
        "Sample,Time (s),t_us,I,Q,bit\n0,0.0,0,1.5,-2,1\n1,0.1,5,0.25,3,\n2,0.2,9,-4,.001,0\n",
        "time,I,Q,bit\n12:00,1.5,-2,1\n#12:01,7,7,1\n12:02,0.25,3,\n12:03,-4,.001,0\n",
        'y1,y2,label,note\n1.5,-2,1,"open\n0.25,3,-1,b\n-4,0.001,0,c\n',
        CLEAN.replace("\n0.25", "\n\ufeffy1,y2,label\n0.25"),
        'Label,Y2,Y1,note\n1,-2,1.5,"a, b"\n,3,0.25,c\n0,0.001,-4,d\n',
    ],
)
def test_as_people_save_them(read, text):
    samples, labels = read(text)
    assert_array_equal(samples, SAMPLES)
    assert_array_equal(labels, LABELS)


def test_without_a_header_the_last_column_is_a_label_only_if_it_looks_like_one(read):
    assert read("1,2,3\n4,5,0\n")[1] is None
    assert read("1,2,1\n4,5,0\n", channels=3)[1] is None
    assert_array_equal(read("1.5,1\n4,0\n")[1], [1, 0])


@pytest.mark.parametrize("text", [",0,1\n0,1.5,2.5\n", "0,1\n1.5,2.5\n"])
def test_the_numbered_header_of_a_joined_file_is_no_symbol(read, text):
    assert_array_equal(read(2 * text)[0], [[1.5, 2.5]] * 2)


def test_a_spreadsheet_error_keeps_its_place(read):
    assert_array_equal(read("y1,y2\n#VALUE!,2\n3,4\n")[0], [[np.nan, 2], [3, 4]])


def test_a_long_table_keeps_every_row_and_counts_its_lines(read):
    text = "y1,y2,label\r\n" + "".join(f"{n},0.5,{n % 2}\r\n" for n in range(100_000))
    assert_array_equal(read(text)[0][:, 0], np.arange(100_000))
    with pytest.raises(DataError, match="line 100002: 'x'"):
        read(text + "x,1,1")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN + "1,2,3\n", "line 5: the label '3'"),
        (CLEAN + "1,two,1\n", "line 5: 'two'"),
        (CLEAN + "1\n", "line 5 has 1 values"),
        ("about 2,1\n1.5,2\n", "line 1: 'about 2'"),
        ("984;1.581\n-2.004;12\n", "thousands"),
        ("y1,y2,label\n", "no row of numbers"),
        ("1," * 100_000, "one symbol to a line"),
        ("1.5," * 2000, "2,000 columns"),
    ],
    ids=range(8),
)
def test_a_bad_table_names_the_line(read, text, cause):
    with pytest.raises(DataError, match=cause):
        read(text)


def test_another_encoding_is_named(read):
    with pytest.raises(DataError, match="UTF-8"):
        read(CLEAN, "utf-16")
