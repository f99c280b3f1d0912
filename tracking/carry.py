"""Detections that come late, as they do live, brought up to the newest picture."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from textdet.geometry import areas
from textdet.reading.words import ReadWords
from tracking.follow import Follower
from tracking.picture import Picture
from tracking.tracks import Identity, Tracks


@dataclass(frozen=True, eq=False)
class CarriedWords(ReadWords):
    cut_off: np.ndarray  # by the edge of the picture on which they were found, though they may since have left it


def carry_forward(words: ReadWords, pictures: Sequence[Picture]) -> CarriedWords:
    """Words that were found on the first picture, as they lie on the last. Those that have gone are left out."""
    words, follower = words[areas(words.quads) > 0], Follower()
    tracks = Tracks.start([Identity(0)] * len(words), pictures[0], words)
    tracks.lines[:] = words.lines
    for before, after in pairwise(pictures) if len(words) else ():
        follower.follow(tracks, before, after)
    return CarriedWords(**vars(words) | {"quads": tracks.quads}, cut_off=tracks.cut_off)[tracks.visible]
