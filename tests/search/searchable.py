"""An index of two videos whose text is known, and `textdet browse` on it."""

import subprocess
from contextlib import contextmanager

import numpy as np
from clips import write_video
from conftest import COMMAND
from scripted import RATE, SIZE, Shown, write_tracks

from stream import index_videos

SCRIPT = [Shown("Market Street", 0, 2), Shown("Open daily <i>", 2, 5, 200, 300), Shown("The end", 5, 6)]


def make_index(folder):
    """In place of its letters, each line is a white bar."""
    frames = np.zeros((6 * RATE, *SIZE[::-1], 3), np.uint8)
    for number, frame in enumerate(frames):
        for _, _, box in (word for shown in SCRIPT for word in shown.words(number / RATE)):
            frame[int(box[1]) : int(box[3]), int(box[0]) : int(box[2])] = 255
    for name, codec, options in ("<b>.mp4", "libx264", {"preset": "ultrafast"}), ("old.avi", "mpeg4", None):
        write_video(folder / name, frames, codec=codec, rate=RATE, options=options)
        write_tracks(folder / f"{name}.json", SCRIPT, name)
    index_videos(folder, folder / "i.db", threads=1)
    return folder / "i.db"


@contextmanager
def browsing(index, *arguments):
    """Its link."""
    command = [COMMAND, "browse", index, "--port", "0", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()
    assert process.returncode == 0
