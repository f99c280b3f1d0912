"""What a client is told of each frame. docs/live.md gives the fields."""

import orjson

from stream.exports.entries import Entry, frame_entry
from stream.pipeline.realtime import LiveTracker
from stream.render.labels import line_labels
from stream.results import FrameResult


def live_entry(result: FrameResult, tracker: LiveTracker) -> Entry:
    """Its words are encoded already, to spare the event loop."""
    entry, labels = frame_entry(result), line_labels(result.words.lines, result.words.texts)
    for word, velocity in zip(entry["words"], result.words.velocities.round(1).tolist(), strict=True):
        word["velocity"] = velocity
        if "text" in word:
            word["text_score"] = tracker.text_score(word["track"])
    lines = [{"line": line, "text": text} for line, text in zip(labels.ids.tolist(), labels.texts, strict=True)]
    words, (width, height) = orjson.Fragment(orjson.dumps(entry["words"])), tracker.size
    return entry | {"words": words, "lines": lines, "width": width, "height": height}
