"""Lines of a frame log, for testing the programs that read one."""

import json
from datetime import UTC, datetime

from scripted_daemon import FACTS, PACKET


def logged(time, frame=PACKET, **facts):
    utc = time and datetime.fromtimestamp(time, UTC).isoformat()
    return {"stream": "rx", "frame": frame.hex(), "utc": utc} | FACTS | facts


def ship(time, mmsi=211_000_001, **fields):
    frame = ((1 << 32 | mmsi) << 2).to_bytes(5) + bytes(16)
    return logged(time, frame, framing="ais", fields={"mmsi": mmsi} | fields)


def thermometer(time, celsius):
    fields = {"model": "Nexus-TH", "id": 7, "channel": 1, "humidity": 45, "temperature_C": celsius}
    return logged(time, b"\1\2", framing="pulses", fields=fields)


def write_log(path, *lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path
