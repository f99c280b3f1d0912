"""Track files whose lines are given, so that what is built on them is tested apart from the detector and the reader."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from stream.exports.entries import head_entry
from textdet.geometry import quads_of_boxes

SIZE, RATE, HEIGHT, LETTER = (1280, 720), 10, 30, 15


@dataclass
class Shown:
    """A line. It is centred unless `left` is given, and `shift` moves it by the seconds since the video began."""

    text: str
    start: float
    end: float
    top: float = 640
    left: float | None = None
    shift: Callable[[float], tuple[float, float]] | None = None
    score: float = 0.99

    def words(self, time):
        """Those that are wholly in the picture: their number in the line, their text and their box."""
        x, y = self.shift(time) if self.shift else (0, 0)
        x += (SIZE[0] - LETTER * len(self.text)) / 2 if self.left is None else self.left
        for number, word in enumerate(self.text.split()):
            box = [x, self.top + y, x + LETTER * len(word), self.top + y + HEIGHT]
            if self.start - 1e-6 < time < self.end - 1e-6 and min(box) >= 0 and box[2] <= SIZE[0] and box[3] <= SIZE[1]:
                yield number, word, box
            x += LETTER * (len(word) + 1)


def rows(texts, start, end, top=100, left=100, **more):
    return [Shown(text, start, end, top + 45 * n, left, **more) for n, text in enumerate(texts)]


def _place(box):
    return {"quad": quads_of_boxes(np.array(box, float)).tolist(), "box": box}


def write_tracks(path, script, video="film.mp4", **settings):
    frames, tracks, lines = [], {}, {}
    for frame in range(round(max(shown.end for shown in script) * RATE)):
        time, words = frame / RATE, []
        first, last = {"first_frame": frame, "start": time}, {"last_frame": frame, "end": (frame + 1) / RATE}
        for line, shown in enumerate(script, start=1):
            if not (seen := list(shown.words(time))):
                continue
            ids = [1000 * line + number for number, _, _ in seen]
            for track, (_, text, box) in zip(ids, seen, strict=True):
                words.append({"track": track, "line": line, **_place(box), "score": 1, "origin": "detected"})
                entry = {"track": track, **first, "score": 1, "text": text, "text_score": 1}
                tracks.setdefault(track, entry).update(last)
            entry = {"line": line, **first, **_place([*seen[0][2][:2], *seen[-1][2][2:]]), "still": not shown.shift}
            entry = lines.setdefault(line, entry | {"tracks": [], "text": shown.text, "text_score": shown.score})
            entry.update(last, tracks=sorted({*entry["tracks"], *ids}))
        frames.append({"frame": frame, "time": time, "keyframe": True, "searched": 1, "words": words})
    lists = {"frames": frames, "tracks": list(tracks.values()), "lines": list(lines.values())}
    head = head_entry(str(video), SIZE, RATE, {"read": True, **settings})
    Path(path).write_text(json.dumps(head | lists | {"complete": True, "skipped": []}))
    return Path(path)
