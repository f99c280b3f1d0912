import signal
import subprocess
import sys
from pathlib import Path

from stream import save_tracks, track_video

EXAMPLES = Path(__file__).parents[1] / "examples"


def is_caption(box):
    left, top, right, bottom = box
    return left > 285 and right < 675 and 488 < top < 500 and 518 < bottom < 533


def test_own_detector(clip):
    printed = subprocess.check_output([sys.executable, EXAMPLES / "own_detector.py", clip], text=True)
    assert "track 1: 0.00 to 1.00 s" in printed


def test_find_word(clip, in_tmp):
    printed = subprocess.check_output([sys.executable, EXAMPLES / "find_word.py", clip, "street open"], text=True)
    assert printed == "sign.mp4, 0.00 to 1.00 s: Market Street Open daily\n"


def test_follow_webcam(clip):
    with subprocess.Popen(
        [sys.executable, EXAMPLES / "follow_webcam.py", clip], stdout=subprocess.PIPE, text=True
    ) as run:
        lines = [run.stdout.readline() for _ in range(4)]
        run.send_signal(signal.SIGINT)
        assert run.wait(30) == 0
    assert all(" s: word " in line for line in lines)


def test_tracks_to_pandas(clip, tmp_path):
    tracks = save_tracks(clip, tmp_path / "t.json.gz").outputs[0]
    printed = subprocess.check_output([sys.executable, EXAMPLES / "tracks_to_pandas.py", tracks], text=True)
    assert [row.split()[1:4] for row in printed.splitlines()[2:]] == [["0.0", "1.0", "25"]] * 4


def test_the_sample_has_its_captions_on_their_exact_frames():
    results = list(track_video(EXAMPLES / "sample.mp4"))
    captions = {w.track for result in results for w in result.words if is_caption(w.box)}
    spans = sorted((t.first_frame, t.last_frame) for result in results for t in result.ended if t.track in captions)
    assert spans == [(0, 49)] * 5 + [(50, 99)] * 4 + [(100, 149)] * 5
