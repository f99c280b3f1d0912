"""Cameras of other systems, against a stand-in for FFmpeg's device."""

import errno
from contextlib import closing

import av
import pytest

from stream.video.source import Source
from textdet import TextdetError


class Impatient:
    """Like AVFoundation, it says to try again before each frame. After so many `frames` it says nothing else."""

    def __init__(self, container, frames):
        self._container, self._packets, self._left, self._ready = container, container.demux(), frames, False

    def __getattr__(self, name):
        return getattr(self._container, name)

    def demux(self):
        self._ready = not self._ready and self._left > 0
        if self._ready:
            self._left -= 1
            if (packet := next(self._packets, None)) is None:
                return
            yield packet
        raise av.error.BlockingIOError(errno.EAGAIN, "Resource temporarily unavailable")


@pytest.fixture
def camera(clip, monkeypatch):
    def plug_in(platform, frames=1000):
        def stand_in(*arguments):
            asked.extend(arguments)
            return Impatient(really_open(clip), frames)

        asked, really_open = [], av.open
        monkeypatch.setattr("stream.video.addresses.sys.platform", platform)
        monkeypatch.setattr(av, "open", stand_in)
        return asked

    return plug_in


@pytest.mark.parametrize(
    ("platform", "address", "kind", "rate"),
    [("darwin", "Front", "avfoundation", "30"), ("win32", "video=Front", "dshow", None)],
)
def test_a_camera_is_opened_as_its_system_wants_and_waited_for(camera, platform, address, kind, rate):
    asked = camera(platform)
    with closing(Source("camera:Front")) as source:
        assert len(list(source.frames())) == 25
    assert (asked[0], asked[2], asked[3].get("framerate")) == (address, kind, rate)


def test_a_camera_that_stays_silent_is_given_up(camera, monkeypatch):
    camera("darwin", frames=40)
    monkeypatch.setattr("stream.video.demuxer.NETWORK_TIMEOUT", 0.2)
    with closing(Source("camera:Front")) as source, pytest.raises(TextdetError, match="unavailable"):
        list(source.frames())
