"""A real dashboard on a free port, for tests."""

import re
from contextlib import contextmanager
from urllib.request import ProxyHandler, Request, build_opener

from processes import PATIENCE, start
from prometheus_client.parser import text_string_to_metric_families


@contextmanager
def dashboard(*arguments, port=0, **options):
    with start("dashboard", "--port", port, *arguments, **options) as process:
        process.wait_for_log("ready")
        yield re.search(r"http://\S+/", process.log)[0]
        assert process.stop() == 0
        assert "Traceback" not in process.log


def get(url, **headers):
    with build_opener(ProxyHandler({})).open(Request(url, headers=headers), timeout=PATIENCE) as response:
        return response.read().decode()


def metric(url, name, **labels):
    families = text_string_to_metric_families(get(url + "metrics"))
    samples = (sample for family in families for sample in family.samples)
    return next((s.value for s in samples if s.name == name and labels.items() <= s.labels.items()), None)
