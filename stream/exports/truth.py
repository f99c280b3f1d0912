"""Track files beside files of true tracks, for scoring."""

from pathlib import Path

import numpy as np

from stream.exports.parsing import read_parts
from textdet.errors import TextdetError
from tracking.evaluation import FrameWords


def _words_by_frame(path: Path) -> dict[int, FrameWords]:
    try:
        frames = {frame["frame"]: frame["words"] for name, frame in read_parts(path) if name == "frames"}
        for words in frames.values():
            for word in words:
                int(word["track"]), np.array(word["quad"], float).reshape(4, 2)
    except (ValueError, KeyError, TypeError) as error:
        raise TextdetError(f"{path}: must hold frames of words that have a track and a quad") from error
    if not frames:
        raise TextdetError(f"{path}: has no frames")
    return frames


def paired_frames(truth: Path, found: Path) -> list[tuple[FrameWords, FrameWords]]:
    """The true and the found words of each frame that the truth lists."""
    found_words = _words_by_frame(found)
    return [(words, found_words.get(frame, [])) for frame, words in _words_by_frame(truth).items()]
