"""The commands' wall time and peak memory, beside plain decoding with PyAV and beside the clip's own length.

    python benchmarks/video.py DATA/clips/*.mp4

Each command is timed twice: whole, as a user runs it, and by its own summary, which leaves out the imports.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av

from stream.terminal import print_table

COMMAND = Path(sys.executable).with_name("textdet")


def decode(video: Path) -> tuple[float, float, str]:
    """Seconds to decode, seconds of video, and its size."""
    began = time.perf_counter()
    with av.open(video) as container:
        stream = container.streams.video[0]
        stream.thread_type = "AUTO"
        for _ in container.decode(stream):
            pass
        return time.perf_counter() - began, container.duration / av.time_base, f"{stream.width}x{stream.height}"


def run(command: str, video: Path) -> tuple[float, float, float]:
    """Wall seconds, the seconds that it reports, and peak megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        child = subprocess.Popen([COMMAND, command, video], cwd=folder, stderr=subprocess.PIPE, text=True)
        said = child.stderr.read()
        _, status, usage = os.wait4(child.pid, 0)
        took = time.perf_counter() - began
    if status:
        sys.exit(said)
    return took, float(re.findall(r"([\d.]+) s,", said)[-1]), usage.ru_maxrss / 1024


def main(videos: list[Path]) -> None:
    run("annotate", videos[0])  # fills Numba's cache
    rows: list[tuple] = [("clip", "size", "s", "command", "wall s", "x real time", "x decoding", "peak MB")]
    for video in videos:
        decoding, length, size = decode(video)
        for command in "track", "annotate":
            wall, work, memory = run(command, video)
            figures = f"{wall:.1f}", f"{length / wall:.1f}", f"{work / decoding:.1f}", round(memory)
            rows.append((video.stem, size, f"{length:.1f}", command, *figures))
    print_table(rows)


if __name__ == "__main__":
    main([Path(name).absolute() for name in sys.argv[1:]])
