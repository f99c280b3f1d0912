"""Tests that need an address other than loopback. `test_namespace.py` runs them, in a network of their own."""

import json
import ssl
import urllib.error
import urllib.request
from importlib.resources import files

import jsonschema
import numpy as np
from browser import chromium, firefox, server
from clips import sign, write_video
from network import ADDRESS
from selenium.webdriver.support.expected_conditions import element_to_be_clickable, text_to_be_present_in_element
from selenium.webdriver.support.ui import WebDriverWait

from stream import load_tracks
from textdet.geometry import intersections, quads_of_boxes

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
    page.select_option("#labels", "none")
    page.wait_for_timeout(500)
    outline = [2, -2]  # it lies outside the box
    return np.abs([np.subtract(*page.evaluate(SPANS)) - outline for _ in range(30)]).max(axis=1)


def downloaded(page, folder, button="#download"):
    with page.expect_download() as download:
        page.click(button)
    download.value.save_as(path := folder / "live.json")
    schema = json.loads(files("stream.exports").joinpath("tracks.schema.json").read_text())
    jsonschema.validate(json.loads(path.read_text()), schema)
    return load_tracks(path)


def test_the_page_lists_the_text_and_follows_a_server_with_another_command(tmp_path):
    first, second = (write_video(tmp_path / name, swaying(0)) for name in ("first.mp4", "second.mp4"))
    with chromium() as page:
        failures = []
        page.on("response", lambda reply: reply.ok or failures.append(reply.url))
        with server(first, "--read") as (link, _):
            page.goto(link)
            page.locator("#lines li", has_text="Open daily").hover()
            assert page.locator("#lines li").all_inner_texts() == ["Market Street", "Open daily"]
            page.click("#toggle")
            page.wait_for_timeout(1000)
            page.click("#toggle")
            page.locator("#count", has_text="4").wait_for()
        with server(second):
            page.locator("#source", has_text="second.mp4").wait_for()
            page.locator("#count", has_text="4").wait_for()
            assert page.locator("#reading").is_hidden()
            new, old = downloaded(page, tmp_path), downloaded(page, tmp_path, "#earlier")
        with server():
            page.get_by_text("Choose a camera").wait_for()
    assert not failures
    assert (old.video["source"], new.video["source"]) == ("first.mp4", "second.mp4")
    assert sorted(track["track"] for track in old.tracks) == [1, 2, 3, 4]  # as on screen, before and after the break
    assert all(track["text_score"] for track in old.tracks)
    assert max(back - lost for lost, back in old.skipped) > 0.9


def test_the_page_fits_a_turned_camera_into_its_recording_and_places_labels_clear_of_words():
    script = """async () => {
      const [{ Recording }, { Placer }] = [await import("/page/recording.js"), await import("/page/labels.js")];
      const recording = new Recording({});
      const word = { track: 1, line: 1, box: [0, 0, 400, 100], quad: [] };
      for (const [n, [width, height]] of [[1280, 720], [720, 1280]].entries()) {
        recording.interrupt(n);
        recording.add({ frame: 0, time: 0, words: [word], lines: [], ended: [], width, height }, 9 * n);
      }
      const corners = [...Array(40).keys()].map((n) => [(n * 83) % 300, (n * 47) % 200]);
      const boxes = corners.map(([x, y]) => [x, y, x + 30, y + 9]);
      const labels = boxes.map((box, id) => ({ id, width: 25, boxes: [box] }));
      const placed = new Placer().place(labels, boxes, 12, [320, 200], 0).map(({ box }) => box);
      return [JSON.parse(recording.frames[1]), boxes, placed];
    }"""
    with server() as (link, _), chromium() as page:
        page.goto(link)
        turned, words, labels = page.evaluate(script)
    assert (turned["time"], turned["words"][0]["box"]) == (9, [437.5, 0, 662.5, 56.25])
    words, labels = (quads_of_boxes(np.array(boxes, float)) for boxes in (words, labels))
    assert len(labels) > 20
    assert (labels == labels.clip(0, (320, 200))).all()
    assert not intersections(labels, words).any()
    assert not np.triu(intersections(labels, labels), 1).any()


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
            saved = downloaded(page, tmp_path)
    assert len(saved.tracks) >= 8
    lost, back = saved.skipped[-1]
    assert back - lost > 0.5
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


def test_firefox_watches_and_sends_and_is_told_why_loopback_fails(tmp_path):
    def await_text(element, text):
        WebDriverWait(page, 60).until(text_to_be_present_in_element(("id", element), text))

    video = write_video(tmp_path / "sign.mp4", swaying(8))
    with firefox() as page:
        with server(video) as (link, _):
            page.get(link)
            await_text("notice", "--host 0.0.0.0")
        with server(video, "--host", ADDRESS, "--read") as (link, _):
            page.get(link)
            await_text("lines", "Open daily")
        with server("--host", ADDRESS) as (link, _):
            page.get(link)
            WebDriverWait(page, 60).until(element_to_be_clickable(("id", "toggle"))).click()
            await_text("rate", "fps")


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
