import subprocess
import sys

import pytest
from processes import PATIENCE, wait_until

from pfdemod import SettingsError
from pfdemod.daemon import frame_file
from pfdemod.daemon.frame_file import FrameFile


@pytest.fixture(autouse=True)
def wait_for_a_slow_disk(monkeypatch):
    monkeypatch.setattr(frame_file, "PARTING_SECONDS", PATIENCE)


def log_at(path):
    return FrameFile(path, b"{", b"\n")


def test_a_torn_line_does_not_spoil_the_next(tmp_path):
    (path := tmp_path / "log").write_bytes(b'{"a": 1}\n{"a"')
    log = log_at(path)
    log.append(b'{"a": 3}\n')
    log.close()
    assert path.read_bytes() == b'{"a": 1}\n{"a"\n{"a": 3}\n'


@pytest.mark.parametrize("rotate", [lambda path: path.rename(f"{path}.1"), lambda path: path.write_text("")])
def test_both_ways_of_logrotate(tmp_path, rotate):
    log = log_at(path := tmp_path / "log")
    log.append(b"{1}\n")
    wait_until(path.read_bytes)
    rotate(path)
    log.append(b"{2}\n")
    log.close()
    assert path.read_bytes() == b"{2}\n"


def test_a_full_disk_leaves_whole_lines_and_the_rest_follow_once_there_is_room(tmp_path):
    script = """
import pathlib, resource, time
from pfdemod.daemon import frame_file
from pfdemod.daemon.frame_file import FrameFile
frame_file.PARTING_SECONDS = 50
path = pathlib.Path("log")
path.write_bytes(b"{0}\\n")
log, limits = FrameFile(path, b"{", b"\\n"), resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (6, limits[1]))
log.append(b"{1}\\n")
log.append(b"{2}\\n")
while not log.unwritten:
    time.sleep(0.01)
print(path.read_bytes(), log.unwritten)
resource.setrlimit(resource.RLIMIT_FSIZE, limits)
log.close()"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, timeout=60
    )
    assert done.stdout == "b'{0}\\n' 2\n"
    assert "Frames wait in memory" in done.stderr
    assert (tmp_path / "log").read_bytes() == b"{0}\n{1}\n{2}\n"


def test_what_waits_is_limited_and_the_rest_is_counted(tmp_path, monkeypatch):
    monkeypatch.setattr(frame_file, "MAX_WAITING_BYTES", 8)
    (path := tmp_path / "log").symlink_to("/dev/full")
    log = log_at(path)
    for _ in range(5):
        log.append(b"{1}\n")
    assert (wait_until(lambda: log.unwritten), log.lost) == (2, 3)
    log.close()


def test_a_wrong_place_is_refused_at_the_start(tmp_path):
    (tmp_path / "pass.wav").write_bytes(b"RIFF")
    for name, cause in ("pass.wav", "something other than frames"), ("none/log", "No such file"):
        with pytest.raises(SettingsError, match=cause):
            log_at(tmp_path / name)
