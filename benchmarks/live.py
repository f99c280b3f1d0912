"""The live server: frame rates, delays, and what it holds over time. Clients share the machine with it.

    python benchmarks/live.py VIDEO [viewers|camera|churn|soak]...

It runs in a network namespace of its own, and needs Chromium for `camera`. `soak` takes ten minutes.
"""

import asyncio
import os
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import AsyncExitStack
from pathlib import Path

import aiohttp
import numpy as np
import psutil

from stream.cli.terminal import print_table

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from browser import chromium, server
from network import isolated
from viewer import Client

SECONDS, CONNECTIONS, SOAK_SECONDS = 15, 1000, 600

Rows = Iterator[tuple[str, object]]


async def _watch(link: str, count: int, seconds: float) -> tuple[float, list[float]]:
    """The lowest frame rate that any viewer got, and the server's delay on each message."""

    async def watch(client: Client) -> tuple[float, list[float]]:
        track, frames, delays = client.video.receiver.track, 0, []
        for _ in range(30):
            await track.recv()
        began = time.monotonic()
        while time.monotonic() - began < seconds:
            await track.recv()
            frames += 1
            delays += [client.messages.get_nowait()["delay"] for _ in range(client.messages.qsize())]
        return frames / (time.monotonic() - began), delays

    async with AsyncExitStack() as stack:
        http = await stack.enter_async_context(aiohttp.ClientSession(link))
        clients = [await stack.enter_async_context(Client(http)) for _ in range(count)]
        return min(await asyncio.gather(*map(watch, clients)))


def _holdings(pid: int) -> str:
    process = psutil.Process(pid)
    return f"{process.memory_info().rss >> 20} MB, {process.num_threads()} threads, {process.num_fds()} descriptors"


def viewers(video: str) -> Rows:
    for count, *options in (1,), (4,), (1, "--read"):
        with server(video, *options) as (link, _):
            rate, delays = asyncio.run(_watch(link, count, SECONDS))
        name = " ".join([f"{count} watching", *options])
        yield f"{name}: frames a second", f"{rate:.1f}"
        yield f"{name}: arrival to message, p95 ms", f"{1000 * np.percentile(delays, 95):.1f}"


def camera(_: str) -> Rows:
    with server("--read") as (link, _), chromium() as page:
        page.add_init_script(path=Path(__file__).with_name("drawn_camera.js"))
        page.goto(link)
        page.click("#toggle")
        page.wait_for_timeout(1000 * (SECONDS + 8))
        seen = page.evaluate("window.measured")
    yield "camera: frames a second", f"{len(seen['arrivals']) * 1000 / np.ptp(seen['arrivals']):.1f}"
    yield "camera: size received", seen["size"]
    yield "camera: arrival to message, p95 ms", f"{1000 * np.percentile(seen['delays'], 95):.1f}"
    yield "camera: capture to overlay, p95 ms", round(np.percentile(seen["lags"], 95))
    yield "camera: new text boxed, median and worst ms", np.percentile(seen["waits"], [50, 100]).round().tolist()


def churn(video: str) -> Rows:
    async def connect(link: str, times: int) -> None:
        async with aiohttp.ClientSession(link) as http:
            for _ in range(times):
                async with Client(http) as client:
                    await client.message(lambda _: True)
        await asyncio.sleep(2)

    with server(video) as (link, process):
        for done in range(CONNECTIONS // 10, CONNECTIONS + 1, CONNECTIONS // 10):
            asyncio.run(connect(link, CONNECTIONS // 10))
            yield f"after {done} connections", _holdings(process.pid)


def soak(video: str) -> Rows:
    with server(video) as (link, process):
        for part in range(1, 6):
            _, delays = asyncio.run(_watch(link, 1, SOAK_SECONDS / 5))
            late = f"p95 {1000 * np.percentile(delays, 95):.0f} ms"
            yield f"after {part * SOAK_SECONDS // 5} s", f"{_holdings(process.pid)}, {late}"


def main(video: str, *parts: str) -> None:
    chosen = [part for part in (viewers, camera, churn, soak) if part.__name__ in parts or not parts]
    print_table([row for part in chosen for row in part(video)])


if __name__ == "__main__":
    if "v0" not in dict(socket.if_nameindex()).values():
        os.execvp("unshare", isolated(sys.executable, *sys.argv))
    main(*sys.argv[1:])
