"""docs/guides/service.md, step by step, in the guest of ../try-in-qemu."""

import json
import socket
import sys
import traceback
from pathlib import Path

import manual
from guest import CLONE, PATIENCE, edit, journal, page, quietly, sh, shown, until

UNIT = "pfdemod@main"
CONFIG = Path("/etc/pfdemod/main.toml")
FRAMES = Path("/var/log/pfdemod-main/frames.jsonl")
SIGNAL = "/srv/signal.cf32"
SLOW_LINES = 2  # of the installation: the venv and pip, which need no running system


def prepare() -> None:
    """In a chroot on the host, at its speed. The guest then finds the dependencies in place."""
    fetch_clone()
    sh("\n".join(manual.blocks("Install")[0].splitlines()[:SLOW_LINES]))
    sh(
        "pfdemod gen --modulation fsk --baud 9600 --framing ax25 --scrambler g3ruh --packets 2 --pause 9600"
        f" --sample-rate 1024000 --offset-hz 125000 --snr-db 25 --file {SIGNAL}"
    )


def install() -> None:
    quietly(f"systemctl disable --now {UNIT} pfdemod-dashboard pfdemod-gdv", check=False)
    quietly("rm -rf /etc/pfdemod /etc/systemd/system/pfdemod* /var/{log,lib}/private/pfdemod-*/*")
    log = journal(UNIT)
    sh(manual.blocks("Install")[0])
    began, ready = (
        int(shown(UNIT, f"{each}TimestampMonotonic")) for each in ("ExecMainStart", "ActiveEnter")
    )
    print(f"Ready after {(ready - began) / 1e6:.0f} s; the limit is {shown(UNIT, 'TimeoutStartUSec')}.")
    print(log())
    assert (shown(UNIT, "ActiveState"), shown(UNIT, "NRestarts")) == ("active", "0")


def radio() -> None:
    until("stalled without its radio", lambda: "uhf: stalled" in shown(UNIT, "StatusText"))
    receive()
    assert all(f"command {each}" in told() for each in ("1: 437500000", "2: 1024000", "4: 300"))
    status, monitor = manual.row("See each stream")
    print(sh(status), sh(f"{monitor} --seconds 3"))
    assert "pfdemod test frame" in sh(f"timeout 5 {manual.row('Read the frames')[0]}", check=False)
    assert "ready" in sh(manual.row("Read the log")[0])
    assert page("api/frames")["kept"]
    with socket.create_connection(("127.0.0.1", 8001), PATIENCE) as kiss:
        assert b"pfdemod test frame" in kiss.recv(4096)


def reload() -> None:
    log, process, good = journal(UNIT), shown(UNIT, "MainPID"), CONFIG.read_text()
    reconfigure(good.replace("gain = 30", "gian = 20"))
    until("the mistake is named", lambda: "reload failed" in log() and "gian" in log())
    reconfigure(good.replace("gain = 30", "gain = 20"))
    until("the radio has its new gain", lambda: "command 4: 200" in told())
    assert "reload failed" in sh(f"journalctl -b -u {UNIT} -p warning")
    assert (shown(UNIT, "ActiveState"), shown(UNIT, "MainPID")) == ("active", process)


def watchdog() -> None:
    log, process, before = journal(UNIT), shown(UNIT, "MainPID"), logged()
    assert "Watchdog timeout" not in quietly(f"journalctl -b -u {UNIT}"), "it bit a sound daemon"
    sh(f"kill -STOP {process}")
    until("the watchdog bites", lambda: "Watchdog timeout" in log())
    until("it runs again", lambda: is_active(UNIT) and shown(UNIT, "MainPID") != process)
    assert "compiling" not in log()
    until("the page has the earlier frames", lambda: page("api/frames")["kept"] >= before > 0)
    until("frames come again", lambda: logged() > before)


def rotation() -> None:
    Path("/etc/logrotate.d/pfdemod").write_text(manual.blocks("Rotating the frame log")[0])
    sh("rm -f /var/lib/logrotate/status\nsystemctl start logrotate")
    for older in "1", "2.gz":
        sh("date -s '+32 days'\nsystemctl start logrotate")
        until(f"there is a frames.jsonl.{older}", Path(f"{FRAMES}.{older}").exists)
        until("frames go to a new file", logged)


def devices() -> None:
    """An emulated sound card is recorded, and a USB tablet is opened as libusb would open a dongle."""
    sh("systemctl stop rtl_tcp; chgrp -R plugdev /dev/bus/usb")  # the group, as rtl-sdr's udev rule gives it
    log, good = journal(UNIT), CONFIG.read_text()
    commands = {
        "sound": ["arecord", "-q", "-D", "plughw:0", "-t", "raw", "-f", "S16_LE", "-r", "48000"],
        "usb": ["sh", "-c", "exec 3<>/dev/bus/usb/001/002 && head -c 96000 /dev/zero && sleep 5"],
    }
    table = '[[inputs]]\ncommand = {}\nstream = "{}"\ndtype = "s16"\nsample-rate = 48000\n'
    reconfigure(good + "".join(table.format(json.dumps(words), name) for name, words in commands.items()))
    until("it sees no devices", lambda: all(stats(name).get("hint_kind") == "no-input" for name in commands))
    edit(UNIT, manual.blocks("USB and sound devices")[0])
    sh(f"systemctl restart {UNIT}")
    for name in commands:
        until(f"{name} gives samples", lambda name=name: stats(name).get("rate"))
    print(log())
    reconfigure(good)


def sensor() -> None:
    """rtl_433 runs inside the unit's sandbox."""
    sh("pfdemod gen --sensor thermometer --packets 1 --sample-rate 250000 --file /srv/sensor.cf32 --force")
    good, table = (
        CONFIG.read_text(),
        'command = ["cat", "/srv/sensor.cf32"]\ndtype = "cf32"\nsample-rate = 250000',
    )
    reconfigure(f"{good}[[inputs]]\n{table}\n")
    until("the thermometer is named", lambda: "Nexus-TH" in FRAMES.read_text())
    reconfigure(good)


def training() -> None:
    """Symbols come in, and a user other than root watches them over a socket in the unit's folder."""
    good, output = CONFIG.read_text(), "ipc:///run/pfdemod-main/results"
    CONFIG.write_text(f'output = "{output}"\n{good}[[inputs]]\nendpoint = "tcp://127.0.0.1:5555"\n')
    sh(f"systemctl restart {UNIT}\npfdemod gen --symbols 20000 --flat-out")
    assert "co-channel" in sh(f"cd /; setpriv --reuid=nobody pfdemod monitor --input {output} --seconds 3")
    CONFIG.write_text(good)
    sh(f"systemctl restart {UNIT}")
    assert trained()


def keys() -> None:
    sh(manual.blocks("Keys")[0])
    edit(UNIT, manual.blocks("Keys")[1])
    CONFIG.write_text(manual.blocks("Keys")[2] + CONFIG.read_text())
    sh(f"systemctl restart {UNIT}")
    assert "uhf" not in sh("pfdemod monitor --seconds 5")
    assert "uhf" in sh(f"{manual.blocks('Keys')[3].strip()} --seconds 5")
    until("its own dashboard needs no key", lambda: stats("uhf"))


def dashboard() -> None:
    settings, lines = manual.blocks("A dashboard of its own")
    CONFIG.write_text(CONFIG.read_text().replace("\ndashboard-port", "\n# dashboard-port"))
    Path("/etc/pfdemod/dashboard.toml").write_text(settings)
    edit("pfdemod-dashboard", lines)
    sh(f"systemctl restart {UNIT}\nsystemctl enable --now pfdemod-dashboard")
    until("it shows the daemon", lambda: stats("uhf"))
    until("it shows the frame log", lambda: page("api/frames")["kept"] >= logged() > 0)


def upgrade() -> None:
    before, windows = FRAMES.read_text(), trained()
    marked = CLONE / "daemon" / "service" / "base.py"
    marked.write_text(marked.read_text().replace('"ready: ', '"ready, upgraded: '))
    log = journal(UNIT)
    sh(manual.blocks("Upgrade")[0])
    assert "ready, upgraded" in log()
    receive()
    assert FRAMES.read_text().startswith(before)
    assert trained() >= windows
    until("the dashboard is back", lambda: stats("uhf"))


def gdv() -> None:
    sh("cp tests/protocols/gdv-model-v1-potential.json model.json")
    sh(manual.blocks("Under systemd", (manual.DOCS / "gdv.md").read_text())[0])
    sh("pfdemod gdv gen --out frames --count 1\npfdemod gdv feed frames")
    assert "frames 4" in sh("pfdemod monitor --input tcp://127.0.0.1:5558 --seconds 3")
    sh("systemctl disable --now pfdemod-gdv")


def stop() -> None:
    sh(f"systemctl stop {UNIT} rtl_tcp")
    assert (shown(UNIT, "Result"), shown(UNIT, "ExecMainStatus")) == ("success", "0")
    sh(manual.row("Forget the training")[0])
    assert logged()
    assert not trained()
    log = journal(UNIT)
    with socket.create_server(("127.0.0.1", 8001)):
        sh(f"systemctl start {UNIT}", check=False)
        until("a taken port is named, again and again", lambda: log().count("8001") > 1)
    assert "8001" in sh(f"journalctl -b -u {UNIT} -p warning -n 5")
    until("it starts once the port is free", lambda: is_active(UNIT))
    sh(f"systemctl disable --now {UNIT}")


STEPS = [
    install,
    radio,
    reload,
    watchdog,
    rotation,
    devices,
    sensor,
    training,
    keys,
    dashboard,
    upgrade,
    gdv,
    stop,
]


def receive() -> None:
    before = logged()
    sh(f"systemd-run -u rtl_tcp /opt/pfdemod/bin/python {CLONE}/systemd/trial/rtl_tcp.py {SIGNAL}")
    until("frames are logged", lambda: logged() > before)


def told() -> str:
    return quietly("journalctl -b -o cat -u rtl_tcp")


def reconfigure(text: str) -> None:
    CONFIG.write_text(text)
    sh(manual.row("Apply a changed")[0])


def logged() -> int:
    return FRAMES.read_text().count("\n") if FRAMES.exists() else 0


def trained() -> set[Path]:
    return set(Path("/var/lib/private/pfdemod-main").glob("*.npz"))


def is_active(unit: str) -> bool:
    return shown(unit, "ActiveState") == "active"


def stats(name: str) -> dict[str, object]:
    return next((each["stats"] for each in page("api/streams")["streams"] if each["name"] == name), {})


def fetch_clone() -> None:
    quietly(f"cd /; rm -rf {CLONE}; cp -a /mnt/pfdemod {CLONE}")


def main(names: list[str]) -> None:
    for step in [globals()[name] for name in names] or STEPS:
        print(f"\n== {step.__name__}")
        step()


if sys.argv[1:]:
    main(sys.argv[1:])
else:
    try:
        fetch_clone()
        main(Path("/mnt/steps").read_text().split())
        Path("/mnt/passed").touch()
        print("\nAll steps passed.")
    except Exception:
        print(traceback.format_exc(), quietly("journalctl -b -n 40 -u 'pfdemod*'"))
    if "STAY" not in Path("/proc/cmdline").read_text():
        quietly("systemctl poweroff")
