"""A root shell's view of the guest."""

import json
import os
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.request import urlopen

CLONE = Path("/root/pfdemod")
PATIENCE = 600  # seconds


def sh(commands: str, check: bool = True) -> str:
    """Typed in the clone. The path is the one that the manual has its reader export."""
    for line in commands.strip().splitlines():
        print("#", line)
    return quietly(commands, check)


def quietly(commands: str, check: bool = True) -> str:
    done = subprocess.run(
        ["bash", "-ec", commands],
        cwd=CLONE if CLONE.exists() else "/",
        env=os.environ | {"PATH": "/opt/pfdemod/bin:/usr/sbin:/usr/bin", "HOME": "/root"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert not (check and done.returncode), f"status {done.returncode}:\n{done.stdout}"
    return done.stdout


def until(what: str, holds: Callable[[], object]) -> None:
    began = time.monotonic()
    while time.monotonic() < began + PATIENCE:
        with suppress(OSError):
            if holds():
                print(f"{what}, after {time.monotonic() - began:.0f} s")
                return
        time.sleep(3)
    raise TimeoutError(what)


def shown(unit: str, name: str) -> str:
    return quietly(f"systemctl show --value -p {name} {unit}").strip()


def journal(unit: str) -> Callable[[], str]:
    """Gives what the unit has logged since now."""
    since = time.time()
    return lambda: quietly(f"journalctl -b -o cat -u {unit} --since @{since:.6f}")


def edit(unit: str, lines: str) -> None:
    """`systemctl edit` insists on a terminal. The editor adds the lines where a reader would, at the top."""
    Path("/run/lines").write_text(lines)
    print(lines, end="")
    sh(f"SYSTEMD_EDITOR='sed -i 2r/run/lines' script -qec 'systemctl edit {unit}' /dev/null")


def page(path: str) -> Any:
    with urlopen(f"http://127.0.0.1:8556/{path}", timeout=PATIENCE) as answer:
        return json.load(answer)
