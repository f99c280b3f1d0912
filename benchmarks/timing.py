"""The time and memory that a call or a command takes."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

import av
import numpy as np

COMMAND = Path(sys.executable).with_name("textdet")
# A process starts with its parent's peak memory as its own, so a small one stands between.
MEASURE = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


@dataclass(frozen=True, order=True)
class Cost:
    wall: float
    cpu: float
    megabytes: float


def run(*command: object, **environment: str) -> Cost:
    """A whole process, start-up included, in an empty folder."""
    with tempfile.TemporaryDirectory() as folder:
        arguments = [sys.executable, "-c", MEASURE, *map(str, command)]
        done = subprocess.run(arguments, cwd=folder, stdout=subprocess.PIPE, env=os.environ | environment)
    if done.returncode:
        sys.exit(f"failed: {' '.join(arguments[3:])}")
    return Cost(*map(float, done.stdout.split()))


def textdet(*arguments: object, **environment: str) -> Cost:
    return run(COMMAND, *arguments, "--quiet", **environment)


def runs_in_turn(*runs: Callable[[], Cost], rounds: int = int(os.environ.get("ROUNDS", 3))) -> list[Cost]:
    """The mean cost of each. They take turns, since a machine's speed wanders."""
    costs = np.mean([[astuple(one()) for one in runs] for _ in range(rounds)], axis=0)
    return [Cost(*row) for row in costs.tolist()]


def cpu_in_turn(calls: Sequence[Callable[[Any], object]], inputs: Sequence[Any]) -> np.ndarray:
    """The mean CPU seconds of each call, taking turns on each input after a warm-up."""
    seconds = np.zeros((len(inputs) + 1, len(calls)))
    for row, given in zip(seconds, [inputs[0], *inputs], strict=True):
        for column, call in enumerate(calls):
            began = time.process_time()
            call(given)
            row[column] = time.process_time() - began
    return seconds[1:].mean(axis=0)


def sampled(video: Path, count: int) -> tuple[list[np.ndarray], int]:
    """Evenly spaced RGB frames, and how many frames there are in all."""
    with av.open(video) as container:
        total = sum(packet.size > 0 for packet in container.demux(video=0))
    wanted = set(((np.arange(count) + 0.5) * total / count).astype(int).tolist())
    with av.open(video) as container:
        frames = enumerate(container.decode(video=0))
        return [frame.to_ndarray(format="rgb24") for index, frame in frames if index in wanted], total


def encode(path: Path, images: Iterable[np.ndarray], size: tuple[int, int], rate: int = 30) -> Path:
    """RGB images as H.264 of ordinary quality."""
    with av.open(path, "w") as output:
        stream = output.add_stream("h264", rate, {"crf": "23", "preset": "veryfast"}, width=size[0], height=size[1])
        for image in images:
            output.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        output.mux(stream.encode(None))
    return path


def repeated(video: Path, path: Path, times: int) -> Path:
    """The same packets, again and again."""
    with av.open(path, "w") as output:
        with av.open(video) as first:
            stream = output.add_stream_from_template(first.streams.video[0], opaque=True)
        for turn in range(times):
            with av.open(video) as given:
                shift = turn * given.streams.video[0].duration
                for packet in given.demux(video=0):
                    if packet.size:
                        packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                        output.mux(packet)
    return path
