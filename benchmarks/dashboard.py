"""How soon the dashboard shows a frame log, by the log's length: `python -m benchmarks.dashboard`.

The log is a busy AIS station's, with as many ships as the page keeps. The peer only parses every line.
"""

import json
import subprocess
import sys
import tempfile
import time
import timeit
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.request import urlopen

from pfdemod.tools.children import free_endpoint, free_port
from pfdemod.tools.dashboard.frames import MAX_FRAMES
from pfdemod.tools.dashboard.heard import MAX_SENDERS

LENGTHS = 10_000, 100_000, 1_000_000
QUESTIONS = "api/frames", "api/frames?filter=211000007", "api/heard"


def line(number: int) -> str:
    mmsi = 211_000_000 + number % MAX_SENDERS
    fields = {"mmsi": mmsi, "lat": 54 + number % 997 / 1000, "lon": 10 + number % 991 / 1000, "msg_type": 1}
    fields |= {"status": "UnderWayUsingEngine", "speed": number % 199 / 10, "course": 123.4, "heading": 120}
    facts = {"stream": "ais", "frame": (((1 << 32 | mmsi) << 2).to_bytes(5) + bytes(16)).hex()}
    facts |= {"utc": datetime.fromtimestamp(1.7e9 + number, UTC).isoformat(), "frequency": 162.025e6}
    facts |= {"framing": "ais", "modulation": "fsk", "baud": 9600.1, "carrier": 25e3, "snr_db": 17.5}
    return json.dumps(facts | {"fields": fields}) + "\n"


def ask(url: str) -> Any:
    with urlopen(url) as answer:
        return json.load(answer)


def measure(log: Path) -> str:
    url = f"http://127.0.0.1:{(port := free_port())}/"
    flags = f"--port={port}", f"--input={free_endpoint()}", f"--frame-log={log}"
    began = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-m", "pfdemod", "dashboard", *flags], stderr=subprocess.DEVNULL
    ) as server:
        try:
            while server.poll() is None:
                with suppress(OSError):
                    if ask(url + "api/frames")["kept"] == MAX_FRAMES:
                        break
                time.sleep(0.05)
            parts = [f"shown after {time.perf_counter() - began:.2f} s"]
            for question in QUESTIONS:
                best = min(timeit.repeat(lambda path=question: ask(url + path), number=1))
                parts.append(f"{question} {1000 * best:.0f} ms")
            return ", ".join(parts)
        finally:
            server.terminate()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "frames.jsonl")
        for length in LENGTHS:
            with log.open("w") as file:
                file.writelines(map(line, range(length)))
            began = time.perf_counter()
            with log.open() as file:
                for each in file:
                    json.loads(each)
            peer = time.perf_counter() - began
            print(f"{length:,} lines: {measure(log)}; parsing them all takes {peer:.2f} s", flush=True)


if __name__ == "__main__":
    main()
