"""Follows a page of the manual as its reader would, but with free ports and stand-ins on this machine."""

import os
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

from processes import PATIENCE, PFDEMOD, Process, free_port

ROOT = Path(__file__).parent.parent
PROGRAM = re.compile(r"(?:^|(?<=\| ))(?:uv run )?pfdemod ")
HOSTS = r"127\.0\.0\.1|homeassistant\.local|aggregator\.example"
DEFAULT_ADDRESSES = {  # a command that the pattern matches would use them unasked
    r"pfdemod run(?!.*--(config|input) )": "--input tcp://127.0.0.1:5555",
    r"pfdemod run": "--output tcp://127.0.0.1:5556",
    r"pfdemod (feed|gen(?!.*--file))": "--output tcp://127.0.0.1:5555",
    r"pfdemod monitor(?!.*--input)": "--input tcp://127.0.0.1:5556",
    r"pfdemod gdv run": "--input tcp://127.0.0.1:5557 --output tcp://127.0.0.1:5558",
    r"pfdemod gdv feed": "--output tcp://127.0.0.1:5557",
}


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def commands(text):
    """The lines that call pfdemod."""
    lines = "".join(blocks(text, "sh")).replace("\\\n", " ").splitlines()
    return [line for line in lines if PROGRAM.search(line)]


class Reader(ExitStack):
    """By the end of its `with` block, it must have run every command and seen every line of output.

    It reads the page up to the words `until`, and works in the current folder.
    """

    def __init__(self, page, until=None):
        super().__init__()
        self.text = (ROOT / page).read_text().partition(until or "\0")[0]
        self.ports = defaultdict(free_port)  # in place of the page's
        self.stand_ins = {}  # in place of its addresses without a port
        self._untried, self._printed, self._processes = commands(self.text), "", []
        self._promised = "".join(blocks(self.text, "text")).splitlines()

    def __exit__(self, error_type, *rest):
        printed = self._printed + "".join(each.output + each.log for each in self._processes)
        super().__exit__(error_type, *rest)
        if error_type is None:
            assert self._untried == []
            assert [line for line in self._promised if line not in printed] == [], printed
            assert "Traceback" not in printed

    def run(self, word, status=0):
        """Runs the next command that holds `word`, and returns all that it prints."""
        return self._finish(self._command(word), status)

    def run_python(self):
        (program,) = blocks(self.text, "python")
        return self._finish([sys.executable, "-c", self._local(program)], 0)

    def start(self, word):
        """Likewise, but in another terminal."""
        self._processes.append(self.enter_context(Process(self._command(word))))
        return self._processes[-1]

    def start_daemon(self, word="run"):
        """Also saves the files that the page says to save."""
        for name, text in re.findall(r"this\s+as\s+`(\S+)`:\s+```toml\n(.*?)```", self.text, re.DOTALL):
            Path(name).write_text(self._local(text))
        daemon = self.start(word)
        daemon.wait_for_log("ready")
        return daemon

    def leave(self, word):
        self._untried.remove(line := next(line for line in self._untried if word in line))
        return line

    def _command(self, word):
        line = self.leave(word)
        flags = [flags for pattern, flags in DEFAULT_ADDRESSES.items() if re.search(pattern, line)]
        line = PROGRAM.sub(shlex.join(PFDEMOD) + " ", self._local(" ".join((line, *flags))))
        return ["env", f"PATH={Path.cwd()}:{os.environ['PATH']}", "bash", "-o", "pipefail", "-c", line]

    def _finish(self, command, status):
        done = subprocess.run(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=PATIENCE
        )
        assert done.returncode == status, done.stdout
        self._printed += done.stdout
        return done.stdout

    def _local(self, text):
        text = re.sub(rf"(?:{HOSTS}):(\d+)", lambda found: f"127.0.0.1:{self.ports[int(found[1])]}", text)
        text = re.sub(r"(?<=-port = )\d+", lambda found: str(self.ports[int(found[0])]), text)
        for address, stand_in in self.stand_ins.items():
            text = text.replace(address, stand_in)
        assert re.findall(r"://(?!(?:\w+@)?127\.0\.0\.1:\d)\S*", text) == [], "that would leave this machine"
        return text
