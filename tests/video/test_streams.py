"""Network sources, on servers that the tests start on loopback."""

import asyncio
import functools
import http.server
import os
import shutil
import signal
import socket
import subprocess
import threading
import time
from contextlib import ExitStack, closing, contextmanager, suppress

import av
import numpy as np
import pytest
from clips import read_video, sign_frames
from conftest import COMMAND, free_port, wait_until
from test_live import in_loop, served
from viewer import Client

from stream import load_tracks, save_tracks
from stream.video.addresses import shown_name, stem
from stream.video.source import Source
from textdet import TextdetError

needs_mediamtx = pytest.mark.skipif(not shutil.which("mediamtx"), reason="needs mediamtx")


def answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def publish(url, stopped):
    with suppress(av.FFmpegError), av.open(url, "w", format="rtsp", options={"rtsp_transport": "tcp"}) as output:
        stream = output.add_stream("h264", 25, {"tune": "zerolatency", "g": "10"}, width=320, height=192)
        frames, began = sign_frames(), time.monotonic()
        for index in range(10**6):
            frame = av.VideoFrame.from_ndarray(frames[abs(index % 48 - 24)], "rgb24")
            frame.pts = index
            output.mux(stream.encode(frame))
            if stopped.wait(began + index / 25 - time.monotonic()):
                return


def is_playing(url):
    with suppress(TextdetError), closing(Source(url)):
        return True


@contextmanager
def rtsp_server(folder, port):
    (folder / "mediamtx.yml").write_text(f"rtspTransports: [tcp]\nrtspAddress: 127.0.0.1:{port}\npaths:\n  sign:\n")
    only_rtsp = {f"MTX_{name}": "no" for name in ("RTMP", "HLS", "WEBRTC", "SRT", "MOQ")}
    url, stopped = f"rtsp://127.0.0.1:{port}/sign", threading.Event()
    camera = threading.Thread(target=publish, args=(url, stopped))
    with subprocess.Popen(["mediamtx", "mediamtx.yml"], cwd=folder, env=os.environ | only_rtsp) as process:
        try:
            wait_until(lambda: process.poll() or answers(port))
            camera.start()
            wait_until(lambda: process.poll() or is_playing(url))
            yield url
        finally:
            process.kill()
            stopped.set()
            camera.join()


@needs_mediamtx
@in_loop
async def test_a_stream_that_drops_is_reopened_and_viewers_are_told(tmp_path):
    port, stack = free_port(), ExitStack()
    with stack:
        url = stack.enter_context(rtsp_server(tmp_path, port))
        async with served(url) as http, Client(http) as client:
            before = await client.message()
            stack.close()
            await client.message(lambda m: m.get("status") == "reconnecting")
            await asyncio.to_thread(stack.enter_context, rtsp_server(tmp_path, port))
            await client.message(lambda m: m.get("status") == "playing")
            after = await client.message()
    assert after["frame"] > before["frame"] and after["time"] > before["time"] + 0.5


@needs_mediamtx
def test_recording_goes_on_over_a_gap_and_ctrl_c_is_its_normal_end(in_tmp):
    def written():
        return sum(path.read_bytes().count(b"\n") for path in in_tmp.glob(".textdet-*.jsonl"))

    port = free_port()
    with rtsp_server(in_tmp, port) as url:
        assert save_tracks(url, "short.json", end=1).frames in range(15, 27)
        command = [COMMAND, "annotate", f"{url}?key=secret", "--tracks", "sign.jsonl"]
        process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        wait_until(written)
    with process, rtsp_server(in_tmp, port):
        lines = written()
        wait_until(lambda: written() > lines + 70)
        process.send_signal(signal.SIGINT)
        assert "secret" not in process.communicate(timeout=20)[1]
    saved = load_tracks("sign.jsonl")
    assert (process.returncode, saved.complete, saved.video["source"]) == (0, True, url.removesuffix("/sign"))
    assert max(end - start for start, end in saved.skipped) > 0.5
    assert np.allclose(read_video("127.0.0.1.annotated.mp4")[0], [frame["time"] for frame in saved.frames], atol=0.05)


def test_a_file_over_http_is_read_to_its_end(clip, tmp_path):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=clip.parent)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as web:
        threading.Thread(target=web.serve_forever).start()
        try:
            base = f"http://127.0.0.1:{web.server_port}"
            assert save_tracks(f"{base}/{clip.name}", tmp_path / "t.json").frames == 25
            with pytest.raises(TextdetError, match=f"^{base}: .*404"):
                Source(f"{base}/gone.mp4")
        finally:
            web.shutdown()


@pytest.mark.parametrize("scheme", ["rtsp", "rtmp", "http"])
def test_a_dead_source_gives_its_name_and_the_cause_but_no_password(scheme, monkeypatch):
    monkeypatch.setattr("stream.video.opening.NETWORK_TIMEOUT", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        for port, cause in (free_port(), "Connection refused"), (silent.getsockname()[1], "no answer"):
            with pytest.raises(TextdetError, match=f"^{scheme}://127.0.0.1:{port}: {cause}"):
                Source(f"{scheme}://me:secret@127.0.0.1:{port}/live")


@pytest.mark.parametrize(
    ("address", "shown", "name"),
    [
        ("rtmp://host/live/SECRET", "rtmp://host", "host"),
        ("http://host/v.mp4?password=p@SECRET", "http://host", "host"),
        ("rtsp://10.0.0.2:554/user=admin_password=SECRET_channel=1/", "rtsp://10.0.0.2:554", "10.0.0.2"),
        ("https://me:p@SECRET@[fd00::1]:8443/SECRET.m3u8#SECRET", "https://[fd00::1]:8443", "fd00--1"),
        ("rtsp://me:SECRET/half@host/live", "rtsp://...", "stream"),
        ("rtsp://me:[SECRET@host/live", "rtsp://...", "stream"),
        ("http://host;key=SECRET", "http://...", "stream"),
        ("srt://host:9000?passphrase=SECRET", "srt://host:9000", "host"),
    ],
)
def test_an_address_shows_only_its_scheme_host_and_port(address, shown, name):
    assert (shown_name(address), stem(address)) == (shown, name)
