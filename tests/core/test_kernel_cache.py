import subprocess
import sys
import tomllib
from pathlib import Path
from types import ModuleType

import numba
import numpy as np
import pytest

from pfdemod.core.compiled.fingerprint import fingerprint

SOURCES = {
    "constants": """
import numpy as np
GAIN, OFFSET, UNUSED = 2.0, 1.0, 7
TAPS = np.zeros(5000)
TAPS[2500] = 3
""",
    "helpers": """
from pfdemod.core.jit import inline_kernel, kernel, summing_kernel
from constants import TAPS

@inline_kernel
def tap(index=2500):
    return TAPS[index]

@kernel
def helper(x):
    return x + tap() + 10
""",
    "kernels": """
from pfdemod.core.jit import kernel
import constants
from constants import GAIN
from helpers import helper

@kernel
def outer(x):
    return sum([GAIN * helper(x) for _ in range(1)]) + constants.OFFSET

@kernel
def small(x):
    return GAIN * x
""",
}


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Runs the sources afresh, with one edit, as a new process would."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))

    def load(old="", new=""):
        assert any(old in source for source in SOURCES.values())
        for name, source in SOURCES.items():
            path, module = tmp_path / f"{name}.py", ModuleType(name)
            path.write_text(source.replace(old, new))
            monkeypatch.setitem(sys.modules, name, module)
            exec(compile(path.read_text(), path, "exec"), vars(module))
        return module

    return load


def was_cached(kernel):
    return not kernel.stats.cache_misses


@pytest.mark.parametrize(
    ("old", "new", "stale"),
    [
        ("= 2.0,", "= 2.5,", True),
        ("= 2.0,", "= 2,", True),
        ("1.0, 7", "1.5, 7", True),
        ("] = 3", "] = 4", True),
        ("+ 10", "+ 11", True),
        ("x + tap", "x - tap", True),
        ("index=2500", "index=0", True),
        ("@kernel\ndef helper", "@summing_kernel\ndef helper", True),
        ("1.0, 7", "1.0, 8", False),
        ("GAIN * x", "GAIN + x", False),
        ("@kernel", "# A comment moves the lines.\n@kernel", False),
    ],
)
def test_a_kernel_is_stale_when_and_only_when_something_that_it_uses_changes(load, old, new, stale):
    assert (fingerprint(load().outer) != fingerprint(load(old, new).outer)) == stale


def test_an_edit_in_another_file_changes_the_result_and_leaves_no_litter(load, tmp_path):
    assert load().small(3.0) == 6
    again = load().small
    assert (again(3.0), was_cached(again)) == (6, True)
    assert load("= 2.0,", "= 5.0,").small(3.0) == 15
    assert len(list(tmp_path.glob("cache/*/*"))) == 1


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda data: data[:-100], lambda data: data[:600] + bytes(512) + data[1112:]],
    ids=["empty", "cut", "a block of zeros"],
)
def test_a_damaged_entry_is_replaced(load, tmp_path, damage):
    load().small(3.0)
    [entry] = tmp_path.glob("cache/*/*")
    entry.write_bytes(damage(entry.read_bytes()))
    for cached in False, True:
        small = load().small
        assert (small(3.0), was_cached(small)) == (6, cached)


def test_a_full_disk_costs_only_the_caching(load, tmp_path):
    load().small(3.0)
    load("= 2.0,", "= 5.0,")
    script = """
import resource, kernels
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
print(kernels.small(3.0))
"""
    environment = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    done = subprocess.run(
        [sys.executable, "-Bc", script], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == ("15.0\n", "")
    assert len(list(tmp_path.glob("cache/*/*"))) == 1
    assert load("= 2.0,", "= 5.0,").small(3.0) == 15


def test_loading_a_kernel_leaves_numba_s_library_of_functions_unimported(load, tmp_path):
    assert load("GAIN * x", "x.argmax()").small(np.arange(3.0)) == 2
    script = """
import sys, numpy, kernels
print(kernels.small(numpy.arange(4.0)), "numba.np.arraymath" in sys.modules)
"""
    environment = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    assert (
        subprocess.check_output([sys.executable, "-Bc", script], cwd=tmp_path, env=environment)
        == b"3 False\n"
    )


def test_every_kernel_has_the_same_fingerprint_in_every_process():
    """Or it would be compiled at every start."""
    script = """
import importlib, pkgutil, pfdemod
from numba.extending import is_jitted
from pfdemod.core.compiled.fingerprint import fingerprint
for layer in "core", "protocols", "receiver":
    package = importlib.import_module(f"pfdemod.{layer}")
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        for kernel in filter(is_jitted, vars(importlib.import_module(module.name)).values()):
            print(module.name, kernel.__name__, fingerprint(kernel).hex())
"""
    first, second = (
        subprocess.check_output([sys.executable, "-c", script], env={"PYTHONHASHSEED": seed}).splitlines()
        for seed in "12"
    )
    assert len(first) > 50
    assert first == second


def test_no_install_gets_a_later_numba_than_the_tested_one():
    root = Path(__file__).parents[2]
    locked = tomllib.loads((root / "uv.lock").read_text())["package"]
    major, minor, _ = next(each["version"] for each in locked if each["name"] == "numba").split(".")
    allowed = tomllib.loads((root / "pyproject.toml").read_text())["project"]["dependencies"]
    assert next(each for each in allowed if each.startswith("numba")).endswith(f",<{major}.{int(minor) + 1}")
