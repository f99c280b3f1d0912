"""The server and a browser, started for a test or a benchmark. Use them only inside `network.isolated`."""

import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright
from selenium import webdriver

QUIET = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"


@contextmanager
def server(*arguments):
    """Its link and its process."""
    command = [Path(sys.executable).with_name("textdet"), "serve", "--quiet", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip(), process
        finally:
            process.terminate()


@contextmanager
def chromium(camera=None, **context):
    """A page that fails on any error of its scripts. `camera` is a .y4m file that it may use without asking."""
    flags = [*QUIET.split(), "--use-fake-device-for-media-stream"]
    flags += (
        ["--use-fake-ui-for-media-stream", f"--use-file-for-fake-video-capture={camera}"]
        if camera
        else ["--deny-permission-prompts"]
    )
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page, errors = browser.new_page(ignore_https_errors=True, **context), []
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert not errors
        browser.close()


def firefox():
    """With a made-up camera that it may use without asking. Playwright drives only its own build."""
    options = webdriver.FirefoxOptions()
    options.binary_location, options.accept_insecure_certs = shutil.which("firefox-esr"), True
    options.add_argument("-headless")
    for name in "streams.fake", "permission.disabled":
        options.set_preference(f"media.navigator.{name}", True)
    return webdriver.Firefox(options, webdriver.FirefoxService(shutil.which("geckodriver")))
