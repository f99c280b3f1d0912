import subprocess
import sys
from pathlib import Path

from stream import track_video

EXAMPLES = Path(__file__).parents[1] / "examples"


def test_own_detector(clip):
    printed = subprocess.check_output([sys.executable, EXAMPLES / "own_detector.py", clip], text=True)
    assert "track 1: 0.00 to 1.00 s" in printed


def test_the_sample_has_its_captions_on_their_exact_frames():
    results = track_video(EXAMPLES / "sample.mp4", region=(0, 485, 960, 540), min_height=18)
    spans = sorted((track.first_frame, track.last_frame) for result in results for track in result.ended)
    assert spans == [(0, 49)] * 5 + [(50, 99)] * 4 + [(100, 149)] * 5
