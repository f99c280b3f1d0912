import io
import json
import os
import shutil
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from clips import write_video
from network import can_isolate, isolated
from PIL import Image
from scripted import Shown, write_tracks
from searchable import browsing, make_index

from stream import index_videos
from stream.search.frames import frame_at
from stream.video.source import Source


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    (folder / "secret.mp4").write_text("not a video")
    write_tracks(folder / "secret.tracks.json", [Shown("A file that came later", 0, 1)], "later.mp4")
    index = make_index(folder)
    (folder / "secret.mp4").rename(folder / "later.mp4")
    with browsing(index) as link:
        yield link, folder


def get(url, **headers):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(urllib.request.Request(url, headers=headers)) as response:
            return response.status, response.read()
    except urllib.error.HTTPError as error:
        return error.code, error.read()


def hits(link, query):
    return {hit["name"]: hit for hit in json.loads(get(f"{link}search?q={query}")[1])["hits"]}


def test_hits_lead_to_their_pictures_videos_and_frames(served):
    link, folder = served
    found = hits(link, "open+daily")
    playable, old = found["<b>.mp4"], found["old.avi"]
    assert playable["text"] == ["", "Open daily", " <i>"] and str(folder) not in json.dumps(found)
    assert Image.open(io.BytesIO(get(f"{link}pictures/{playable['picture']['id']}")[1])).format == "WEBP"
    assert get(f"{link}videos/{playable['video']}", Range="bytes=4-11") == (
        206,
        (folder / "<b>.mp4").read_bytes()[4:12],
    )
    assert get(f"{link}videos/{old['video']}")[0] == 415
    assert Image.open(io.BytesIO(get(f"{link}videos/{old['video']}/frame?time=99")[1])).size == (1280, 720)


def test_it_serves_only_videos_of_the_index_and_only_to_its_own_page(served):
    link, folder = served
    later = hits(link, "came+later")["later.mp4"]["video"]
    refusals = {
        **dict.fromkeys(["videos/99", "videos/old.avi", "videos/..%2Fi.db", "i.db", "page/..%2Fserver.py"], 404),
        **dict.fromkeys(["pictures/99", f"videos/{10**30}"], 404),
        **dict.fromkeys([f"videos/{later}", f"videos/{later}/frame", f"search?q={'a' * 1001}"], 422),
        **dict.fromkeys(["search?q=a&limit=x", "videos/1/frame?time=nan", "videos/1/frame?time=-1"], 400),
    }
    for path, expected in refusals.items():
        status, body = get(link + path)
        assert status == expected and str(folder).encode() not in body, path
    assert get(link, Host="elsewhere.example")[0] == get(f"{link}info", Origin="http://elsewhere.example")[0] == 403


def test_it_keeps_up_with_the_index(served):
    link, folder = served
    assert not hits(link, "newcomer")
    index_videos(write_tracks(folder / "new.json", [Shown("A newcomer", 0, 1)]), folder / "i.db")
    (hit,) = hits(link, "newcomer").values()
    assert hit["picture"] is None and get(f"{link}videos/{hit['video']}")[0] == 404


@pytest.mark.parametrize(("name", "codec"), [("a.avi", "mpeg4"), ("a.ts", "libx264"), ("a.mpg", "mpeg2video")])
def test_a_late_frame_is_the_right_one_and_is_not_decoded_from_the_start(tmp_path, name, codec):
    frames = [np.full((48, 64, 3), 40 * (n % 7), np.uint8) for n in range(1000)]
    video = write_video(tmp_path / name, frames, codec=codec, options={"g": "50", "bf": "2"})
    with closing(Source(video)) as source:
        times = [(frame.time + frame.end) / 2 for frame in source.frames()]
    for number in 450, 801, 999:
        for end, is_wanted in (40, lambda: False), (50, lambda: True):  # with a length that differs, it cannot jump
            picture = Image.open(io.BytesIO(frame_at(video, times[number], end, is_wanted)))
            assert np.mean(picture) == pytest.approx(40 * (number % 7), abs=8)


def test_the_page_in_a_network_of_its_own():
    if not (can_isolate() and shutil.which("chromium")):
        pytest.skip("needs Chromium, unshare, iproute2 and the right to make a network namespace")
    direct = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    command = isolated(sys.executable, "-m", "pytest", "-q", "--tb=short", Path(__file__).with_name("in_browser.py"))
    run = subprocess.run(command, env=direct, capture_output=True, text=True, timeout=400)
    assert run.returncode == 0, run.stdout + run.stderr
