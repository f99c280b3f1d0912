import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from network import can_isolate, isolated

TESTS = Path(__file__).with_name("in_namespace.py")


@pytest.mark.parametrize(
    ("kind", "programs"),
    [
        ("not beyond_loopback and not firefox", ["chromium"]),
        ("firefox", ["firefox-esr", "geckodriver"]),
        ("beyond_loopback", []),
    ],
)
def test_in_a_network_of_their_own(kind, programs):
    if not can_isolate():
        pytest.skip("needs unshare, iproute2 and the right to make a network namespace")
    if not all(map(shutil.which, programs)):
        pytest.skip(f"needs {' and '.join(programs)}")
    direct = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    command = isolated(sys.executable, "-m", "pytest", "-q", "--tb=short", TESTS, "-k", kind)
    run = subprocess.run(command, env=direct, capture_output=True, text=True, timeout=900)
    assert run.returncode == 0, run.stdout + run.stderr
