"""Track with another detector: here, OpenCV's morphology boxes whatever is bright and tightly packed.

python examples/own_detector.py examples/sample.mp4
"""

import sys

import cv2
import numpy as np

from stream import track_video
from textdet import Words
from textdet.geometry import quads_of_boxes


class BrightBlobs:
    def detect(self, image: np.ndarray) -> Words:
        bright = cv2.inRange(image, (200, 200, 200), (255, 255, 255))
        blobs = cv2.morphologyEx(bright, cv2.MORPH_CLOSE, np.ones((3, 7), np.uint8))
        x, y, width, height, _ = cv2.connectedComponentsWithStats(blobs)[2][1:].T
        boxes = np.column_stack([x, y, x + width, y + height])[(height >= 12) & (width > height)]
        return Words(quads_of_boxes(boxes), scores=np.ones(len(boxes)), lines=np.arange(len(boxes)))


for frame in track_video(sys.argv[1], detector=BrightBlobs()):
    for track in frame.ended:
        print(f"track {track.track}: {track.start:.2f} to {track.end:.2f} s")
