"""The page in Chromium. `test_browsing.py` runs these, in a network of their own."""

import pytest
from browser import chromium
from network import ADDRESS
from searchable import browsing, make_index

# The drawn box in the video's pixels, by where it lies on the screen, and how bright the picture is inside it.
BOX = """(id) => {
  const [shown, drawn] = [document.getElementById(id), document.querySelector("#outline rect")];
  const [stage, box] = [shown.getBoundingClientRect(), drawn.getBoundingClientRect()];
  const scale = Math.min(stage.width / 1280, stage.height / 720);
  const [left, top] = [stage.x + stage.width / 2 - 640 * scale, stage.y + stage.height / 2 - 360 * scale];
  const pen = new OffscreenCanvas(1280, 720).getContext("2d");
  pen.drawImage(shown, 0, 0, 1280, 720);
  const sides = [box.left - left, box.top - top, box.right - left, box.bottom - top].map((side) => side / scale);
  return [sides, pen.getImageData(sides[0] + 35, (sides[1] + sides[3]) / 2, 1, 1).data[0]];
}"""


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    return make_index(tmp_path_factory.mktemp("videos"))


def assert_box_is_on_the_text(page, element):
    sides, brightness = page.evaluate(BOX, element)
    assert sides == pytest.approx([300, 200, 510, 230], abs=15) and brightness > 200


@pytest.mark.parametrize(("host", "width", "height"), [("127.0.0.1", 1280, 800), (ADDRESS, 375, 667)])
def test_search_and_play(index, host, width, height):
    with browsing(index, "--host", host) as link, chromium(viewport={"width": width, "height": height}) as page:
        page.goto(link)
        page.fill("#query", "<b>zebra")
        page.get_by_text("Nothing on screen says “<b>zebra”").wait_for()
        page.fill("#query", "open daily")
        page.get_by_text("2 hits in 2 videos").wait_for()
        assert page.locator(".hit .said").all_inner_texts() == ["Open daily <i>"] * 2
        page.locator(".hit img").first.evaluate("(picture) => picture.decode()")

        page.evaluate("video.addEventListener('playing', () => video.pause(), { once: true })")
        page.locator(".hit", has_text="<b>.mp4").click()
        page.locator("#outline").wait_for()
        assert 2 <= page.evaluate("video.currentTime") < 3
        assert_box_is_on_the_text(page, "video")
        page.evaluate("video.currentTime = 4.8; video.play()")
        page.locator("#outline").wait_for(state="hidden")

        page.locator(".hit", has_text="old.avi").click()
        page.get_by_text("cannot play the video").wait_for()
        page.evaluate("frame.decode()")
        assert_box_is_on_the_text(page, "frame")
        assert page.evaluate("document.documentElement.scrollWidth") == width

        page.click("#close")
        assert page.is_hidden("#player")
        page.reload()
        page.get_by_text("2 hits in 2 videos").wait_for()
        if host == ADDRESS:
            assert link.startswith("https://")
            for path in "", "search?q=open", "pictures/1", "videos/1", "videos/1/frame":
                assert page.goto(link.partition("?")[0] + path).status == 401
