"""The units, and the daemon's side of what they promise."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

import processes
import pytest
from rig import running, symbols

UNITS = sorted((Path(__file__).parents[2] / "systemd").glob("*.service"))
needs_systemd = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs Debian's systemd")


def analyze(*arguments):
    return subprocess.run(["systemd-analyze", *arguments], capture_output=True, text=True)


@needs_systemd
@pytest.mark.parametrize("unit", UNITS, ids=lambda unit: unit.name)
def test_units_are_valid_and_exposed_no_more_than_2_in_10(unit):
    verified = analyze("verify", unit)
    assert (verified.returncode, verified.stdout + verified.stderr) == (0, "")
    assert analyze("security", "--offline=true", "--threshold=20", unit).returncode == 0


@pytest.mark.parametrize(
    "unit", [unit for unit in UNITS if " run " in unit.read_text()], ids=lambda unit: unit.name
)
def test_the_socket_path_that_an_error_suggests_is_in_the_units_own_folder(unit):
    settings = dict(line.split("=", 1) for line in unit.read_text().splitlines() if "=" in line)
    folder = "/run/" + settings["RuntimeDirectory"].replace("%i", "main")
    result = processes.run("run", "--output", "out", env=os.environ | {"RUNTIME_DIRECTORY": folder})
    assert f"ipc://{folder}/" in result.stderr


def news_until(manager, wanted):
    news = []
    while not any(wanted in line for line in news):
        news += manager.recv(4096).decode().splitlines()
    return news


def test_readiness_watchdog_status_reload_and_stop_reach_a_notify_socket():
    name = f"pfdemod-test-{uuid.uuid4()}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind("\0" + name)
        manager.settimeout(processes.PATIENCE)
        with running(env={"NOTIFY_SOCKET": "@" + name, "WATCHDOG_USEC": "30000000"}) as rig:
            assert "WATCHDOG=1" not in news_until(manager, "READY=1")
            samples, _, labels = symbols(5000)
            rig.decide("north", samples, labels)
            assert "WATCHDOG=1" in news_until(manager, "STATUS=north: locked, P* ")

            rig.process.send_signal(signal.SIGHUP)
            assert "RELOADING=1" in news_until(manager, "READY=1")

            rig.process.terminate()
            news_until(manager, "STOPPING=1")
            assert rig.process.wait() == 0


def test_the_watchdog_starves_while_the_loop_is_stuck(tmp_path):
    config = tmp_path / "pfdemod.toml"
    config.touch()
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        name = f"pfdemod-test-{uuid.uuid4()}"
        manager.bind("\0" + name)
        manager.settimeout(processes.PATIENCE)
        with running("--config", config, env={"NOTIFY_SOCKET": "@" + name, "WATCHDOG_USEC": "600000"}) as rig:
            news_until(manager, "READY=1")
            config.unlink()
            os.mkfifo(config)  # reading it blocks, as a dead file server would
            rig.process.send_signal(signal.SIGHUP)
            news_until(manager, "RELOADING=1")
            manager.settimeout(1)
            with pytest.raises(TimeoutError):
                manager.recv(4096)
            config.write_text("")
            manager.settimeout(processes.PATIENCE)
            news_until(manager, "WATCHDOG=1")


def test_each_kernel_that_is_compiled_extends_the_time_limit():
    script = """
import numba
from pfdemod.daemon.service import compiling
kernel = numba.njit(lambda x: x)
with compiling.announced():
    kernel(1), kernel(2), kernel(1.0)"""
    name = f"pfdemod-test-{uuid.uuid4()}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind("\0" + name)
        subprocess.run(
            [sys.executable, "-c", script], env=os.environ | {"NOTIFY_SOCKET": "@" + name}, check=True
        )
        manager.setblocking(False)
        for number in 1, 2:
            assert (
                manager.recv(4096) == b"STATUS=Compiling function %d\nEXTEND_TIMEOUT_USEC=300000000" % number
            )
        with pytest.raises(BlockingIOError):
            manager.recv(4096)


def test_journal_lines_carry_their_priority():
    script = """
import logging, os
from pfdemod.daemon.service import logs
os.environ["JOURNAL_STREAM"] = f"{os.fstat(2).st_dev}:{os.fstat(2).st_ino}"
logging.basicConfig()
logs.adapt_to_journal()
logs.log.warning("careful")"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).stderr == b"<4>careful\n"


@pytest.mark.skipif(os.geteuid() != 0 or not shutil.which("setpriv"), reason="needs root, to change user")
def test_it_runs_as_an_unprivileged_user_with_a_read_only_install_and_no_home_or_cache():
    # The capability lets it read an interpreter that lives under /root. It can write only its own folder.
    nobody = "--reuid=65534", "--regid=65534", "--clear-groups", "--no-new-privs"
    reading = "--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"
    if subprocess.run(["setpriv", *nobody, *reading, "true"]).returncode:
        pytest.skip("this container does not allow the change of user")
    samples, _, labels = symbols(3000)
    with tempfile.TemporaryDirectory() as own:
        os.chown(own, 65534, 65534)
        env = {"HOME": "/nonexistent", "XDG_CACHE_HOME": "/nonexistent", "NUMBA_CACHE_DIR": ""}
        with running(
            "--state", f"{own}/state", env=env, cwd="/", under=["setpriv", *nobody, *reading]
        ) as rig:
            rig.decide("a", samples, labels)
            assert rig.process.stop() == 0
        assert list(Path(own).glob("state/*.npz"))


@pytest.mark.parametrize("unit", UNITS, ids=lambda unit: unit.name)
def test_units_allow_the_calls_without_which_libzmq_aborts(unit):
    settings = [line for line in unit.read_text().splitlines() if not line.startswith("#")]
    assert not any(line.startswith("SystemCallFilter=~") and "@resources" in line for line in settings)
    binds = "dashboard" not in unit.name
    assert not binds or any("AF_NETLINK" in line for line in settings)
