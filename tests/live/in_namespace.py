"""Tests that need an address other than loopback. `test_namespace.py` runs them, in a network of their own."""

import json
import ssl
import urllib.error
import urllib.request
from importlib.resources import files

import jsonschema
import numpy as np
from browser import chromium, server
from clips import sign, write_video
from network import ADDRESS

from stream import load_tracks

# The span of the white letters in the video's top row, and of the boxes over them, both on one frame and in its pixels.
SPANS = """() => new Promise((done) => video.requestVideoFrameCallback(() => {
  const span = (source, isInk) => {
    const pen = new OffscreenCanvas(320, 192).getContext("2d");
    pen.drawImage(source, 0, 0, 320, 192);
    const { data } = pen.getImageData(0, 42, 320, 16);
    const inked = [...Array(320 * 16).keys()].filter((n) => isInk(data.subarray(4 * n, 4 * n + 4)));
    const columns = inked.map((n) => n % 320);
    return [Math.min(...columns), Math.max(...columns)];
  };
  done([span(video, ([red]) => red > 160), span(boxes, (pixel) => pixel[3] > 80)]);
}))"""


def swaying(reach):
    return [sign(round(reach * (1 + np.sin(n * 2 * np.pi / 50))))[0] for n in range(50)]


def box_errors(page):
    page.evaluate("() => Object.assign(document.querySelector('main').style, {width: '640px', height: '384px'})")
    page.locator("#count", has_text="4").wait_for()
    page.wait_for_timeout(500)
    return np.abs([np.subtract(*page.evaluate(SPANS)) for _ in range(30)]).max(axis=1)


def test_boxes_land_on_the_very_frame_of_a_source_and_the_page_reconnects(tmp_path):
    video = write_video(tmp_path / "<b>.mp4", swaying(40))  # up to 5 px a frame
    with chromium() as page:
        with server(video) as (link, _):
            page.goto(link)
            assert np.percentile(box_errors(page), 75) <= 4
            assert page.inner_text("#source") == "<b>.mp4"
        page.get_by_text("Trying again").wait_for()
        with server(video):
            page.locator("#count", has_text="4").wait_for()
            with page.expect_download() as download:
                page.click("#download")
            download.value.save_as(tmp_path / "live.json")
    schema = json.loads(files("stream.exports").joinpath("tracks.schema.json").read_text())
    jsonschema.validate(json.loads((tmp_path / "live.json").read_text()), schema)
    saved = load_tracks(tmp_path / "live.json")
    assert len(saved.tracks) >= 8
    assert (np.diff([[frame["frame"], frame["time"]] for frame in saved.frames], axis=0) > 0).all()


def test_boxes_land_on_a_camera_over_https(tmp_path):
    camera = write_video(tmp_path / "camera.y4m", swaying(8), codec="wrapped_avframe")
    with server("--host", ADDRESS) as (link, _), chromium(camera) as page:
        page.goto(link)
        page.click("#toggle")
        assert np.median(box_errors(page)) <= 6
        page.locator("#score").fill("1")
        page.click("#toggle")
        assert page.inner_text("#state") == "Stopped"


def test_a_refused_camera_is_explained():
    with server() as (link, _), chromium() as page:
        page.goto(link)
        page.click("#toggle")
        page.get_by_text("not allowed to use the camera").wait_for()
        assert page.inner_text("#toggle") == "Start"


def test_beyond_loopback_it_takes_https_and_the_token():
    def status(url, **headers):
        try:
            return urllib.request.urlopen(urllib.request.Request(url, headers=headers), context=unchecked).status
        except urllib.error.HTTPError as error:
            return error.code

    unchecked = ssl._create_unverified_context()
    with server("--host", "0.0.0.0") as (link, _):
        base, token = link.split("?token=")
        assert base == f"https://{ADDRESS}:8080/"
        assert [status(url) for url in (link, base, f"{base}info", f"{base}?token=x{token}")] == [200, 401, 401, 401]
        assert status(f"{base}info", Authorization=f"Bearer {token}") == 200
        assert status(link, Host="elsewhere.example") == status(link, Origin="https://elsewhere.example") == 403
