import shutil
import subprocess
import sys
from pathlib import Path

TESTS = """
import pytest

@pytest.mark.skip(reason="needs a radio")
def test_expected(): ...

@pytest.mark.skip(reason="needs a program")
def test_marked(): ...

def test_called():
    pytest.skip("needs a program")
"""


def test_only_the_expected_skips_pass(tmp_path):
    shutil.copy(Path(__file__).with_name("conftest.py"), tmp_path)
    (tmp_path / "test_some.py").write_text(TESTS)
    (tmp_path / "test_whole.py").write_text("import pytest\npytest.importorskip('no_such_module')")
    command = [sys.executable, "-m", "pytest", "--continue-on-collection-errors", "--expected-skips=radio"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "1 failed, 1 skipped, 2 errors" in done.stdout
