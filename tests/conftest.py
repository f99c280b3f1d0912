import json
import signal
import socket
import sys
import time
from pathlib import Path

import pytest
from clips import sign_frames, write_video

from textdet import Detector

SHARED = Path(__file__).parents[2] / "shared" / "data"
COMMAND = Path(sys.executable).with_name("textdet")

# A shell's background job ignores Ctrl-C, and so would the programs that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_until(condition, seconds=90):
    """Far longer than anything should take: this is no measure of speed."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the data in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def detector():
    return Detector()


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """One second of a drifting sign, with a tone."""
    return write_video(tmp_path_factory.mktemp("clip") / "sign.mp4", sign_frames(), sound="aac")


@pytest.fixture
def in_tmp(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def read_json():
    return lambda path: json.loads(Path(path).read_text())
