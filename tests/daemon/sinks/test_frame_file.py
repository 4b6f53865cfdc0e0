import subprocess
import sys

import pytest
from processes import PATIENCE

from pfdemod import SettingsError
from pfdemod.daemon.sinks.frame_file import FrameFile


def log_at(path):
    return FrameFile(path, b"{", b"\n")


def test_a_torn_line_does_not_spoil_the_next(tmp_path):
    (path := tmp_path / "log").write_bytes(b'{"a": 1}\n{"a"')
    log_at(path).deliver([b'{"a": 3}\n'])
    assert path.read_bytes() == b'{"a": 1}\n{"a"\n{"a": 3}\n'


@pytest.mark.parametrize("rotate", [lambda path: path.rename(f"{path}.1"), lambda path: path.write_text("")])
def test_both_ways_of_logrotate(tmp_path, rotate):
    log = log_at(path := tmp_path / "log")
    log.deliver([b"{1}\n"])
    rotate(path)
    log.deliver([b"{2}\n"])
    assert path.read_bytes() == b"{2}\n"


def test_a_full_disk_leaves_whole_lines_and_the_rest_follow_once_there_is_room(tmp_path):
    script = """
import pathlib, resource, time
from pfdemod.daemon.sinks.courier import Courier
from pfdemod.daemon.sinks.frame_file import FrameFile
path = pathlib.Path("log")
path.write_bytes(b"{0}\\n")
log, limits = Courier(FrameFile(path, b"{", b"\\n")), resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (6, limits[1]))
log.put(b"{1}\\n")
log.put(b"{2}\\n")
while not log.tally().waiting:
    time.sleep(0.01)
print(path.read_bytes(), log.tally().waiting)
resource.setrlimit(resource.RLIMIT_FSIZE, limits)
log.finish(50)
log.join()"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, timeout=PATIENCE
    )
    assert done.stdout == "b'{0}\\n' 2\n"
    assert "Frames wait in memory" in done.stderr
    assert (tmp_path / "log").read_bytes() == b"{0}\n{1}\n{2}\n"


def test_a_wrong_place_is_refused_at_the_start(tmp_path):
    (tmp_path / "pass.wav").write_bytes(b"RIFF")
    for name, cause in ("pass.wav", "something other than frames"), ("none/log", "No such file"):
        with pytest.raises(SettingsError, match=cause):
            log_at(tmp_path / name)
