"""Track files that were cut, corrected or saved again by other programs, and the search for their video."""

import copy
import json
import shutil
import tracemalloc
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import srt
from clips import sign_frames, write_video

from stream import export_tracks, load_tracks, save_tracks
from stream.exports.entries import LISTS, head_entry
from stream.exports.loading import TrackFileWarning
from stream.exports.output import TrackOutput
from textdet import TextdetError

pytestmark = pytest.mark.usefixtures("in_tmp")

CAPTIONS = {1: (0, 9, "Hello"), 2: (10, 19, "there"), 3: (20, 29, "again")}  # at 10 frames a second
CUES = [(0, 1, "Hello"), (1, 2, "there"), (2, 3, "again")]


def write_tracks(name, captions=CAPTIONS):
    """Each caption is misread on its first two frames, as happens on standard output."""
    box, head = [280, 300, 360, 325], head_entry("v.mp4", (640, 360), 10, {"read": True})
    shape = {"line": 1, "quad": [[280, 300], [360, 300], [360, 325], [280, 325]], "box": box, "score": 0.9}
    with closing(TrackOutput(Path(name), Path(name).suffix, head, final_text=True)) as file:
        for track, (first, last, text) in captions.items():
            entry = {"track": track, "first_frame": first, "last_frame": last, "start": first / 10}
            entry |= {"end": (last + 1) / 10, "score": 0.9, "text": text, "text_score": 0.9}
            for n in range(first, last + 1):
                word = {"track": track, **shape, "origin": "tracked", "text": text if n > first + 1 else "misread"}
                frame = {"frame": n, "time": n / 10, "keyframe": False, "searched": 0, "words": [word]}
                file.write(frame | dict.fromkeys(LISTS.values(), ()) | {"ended": [entry] * (n == last)})
        file.finish({}, {"complete": True, "skipped": []})
    return Path(name)


def edited(change, path=None):
    saved = json.loads((path or write_tracks("t.json")).read_text())
    change(saved)
    Path("edited.json").write_text(json.dumps(saved))
    return "edited.json"


def kept_lines(kept):
    Path("edited.jsonl").write_text("".join(kept(write_tracks("t.jsonl").read_text().splitlines(keepends=True))))
    return "edited.jsonl"


def cues(tracks):
    export_tracks(tracks, "out.srt", force=True)
    parsed = srt.parse(Path("out.srt").read_text())
    return [(cue.start.total_seconds(), cue.end.total_seconds(), cue.content) for cue in parsed]


def set_text(saved, frames, text):
    for frame in saved["frames"][frames]:
        frame["words"][0]["text"] = text


@pytest.mark.parametrize(
    "form",
    [
        lambda saved: json.dumps(saved, sort_keys=True, indent=2).encode(),
        lambda saved: json.dumps(dict(reversed(saved.items()))).encode(),
        lambda saved: json.dumps(saved, indent="\t").replace("\n", "\r\n").encode("utf-8-sig"),
        lambda saved: json.dumps({"notes": {"frames": [1], "video": 2}} | saved).encode(),
    ],
)
def test_a_file_that_another_program_saved_is_the_same(form):
    Path("again.json").write_bytes(form(json.loads(write_tracks("t.json").read_text())))
    assert load_tracks("again.json") == load_tracks("t.json") == load_tracks(write_tracks("t.jsonl"))


def test_counts_that_were_saved_with_a_point_are_counts_again():
    Path("again.json").write_text(json.dumps(json.loads(write_tracks("t.json").read_text(), parse_int=float)))
    for name in "t", "again":
        export_tracks(f"{name}.json", f"{name}.xml")
    assert Path("again.xml").read_text() == Path("t.xml").read_text()


def test_a_slip_in_the_json_is_quoted():
    Path("slip.json").write_text(write_tracks("t.json").read_text().replace('"there"', '"where', 1))
    with pytest.raises(TextdetError, match=r'not whole JSON .* near .*"where'):
        load_tracks("slip.json")


def test_frames_are_like_a_list_and_outlive_their_file():
    frames = json.loads((path := write_tracks("t.json")).read_text())["frames"]
    saved = load_tracks(path)
    path.unlink()
    assert (len(saved.frames), saved.frames[-1], saved.frames[3:9:2]) == (30, frames[-1], frames[3:9:2])
    assert saved.frames == frames == copy.deepcopy(saved.frames) == copy.deepcopy(saved).frames


@pytest.mark.parametrize(
    ("kept", "expected"),
    [
        (slice(None), CUES),
        (slice(None, None, 2), [*CUES[:2], (2, 2.9, "again")]),
        (slice(-1), [*CUES[:2], (2, 2.9, "again")]),
        (slice(15, 25), [(1.5, 2, "there"), (2, 2.5, "again")]),
    ],
)
def test_the_frames_that_are_kept_have_their_tracks_and_cues(kept, expected):
    tracks = edited(lambda saved: saved.update(frames=saved["frames"][kept]))
    assert cues(tracks) == expected
    export_tracks(tracks, "out.json")
    assert [(t["start"], t["end"], t["text"]) for t in json.loads(Path("out.json").read_text())["tracks"]] == expected


@pytest.mark.parametrize("rest", [0, 40])
def test_cut_lines_keep_their_open_caption(rest):
    tracks = kept_lines(lambda lines: [*lines[:25], lines[25][:rest]])
    with pytest.warns(TrackFileWarning, match="cut short"):
        assert cues(tracks) == [*CUES[:2], (2, 2.5, "again")]
        assert not load_tracks(tracks).complete


def test_a_track_whose_entry_went_with_a_line_is_rebuilt():
    assert cues(kept_lines(lambda lines: lines[:19] + lines[20:])) == [CUES[0], (1, 1.9, "there"), CUES[2]]


@pytest.mark.parametrize(
    ("change", "text"),
    [
        (lambda saved: saved["tracks"][1].update(text="where"), "where"),
        (lambda saved: set_text(saved, slice(10, 20), "where"), "where"),
        (lambda saved: set_text(saved, slice(14, 15), "where"), "where"),
        (lambda saved: set_text(saved, slice(10, 20), "misread"), "misread"),
        (lambda saved: set_text(saved, slice(10, 12), "there"), "there"),
    ],
)
def test_a_correction_holds_for_the_whole_track_wherever_it_was_made(change, text):
    tracks = edited(change)
    assert cues(tracks) == [CUES[0], (1, 2, text), CUES[2]]
    export_tracks(tracks, "out.jsonl")
    saved = load_tracks("out.jsonl")
    assert {frame["words"][0]["text"] for frame in saved.frames[10:20]} == {saved.tracks[1]["text"]} == {text}


def test_a_file_that_does_not_say_what_was_read_tells_which_text_it_takes():
    with pytest.warns(TrackFileWarning, match="track 2 differ in text"):
        assert cues(edited(lambda saved: saved["tracks"][1].pop("read_as"))) == CUES


def test_two_tracks_can_be_joined():
    def join(saved):
        del saved["tracks"][1]
        for frame in saved["frames"][10:20]:
            frame["words"][0] |= {"track": 1, "text": "Hello"}

    assert cues(edited(join)) == [(0, 2, "Hello"), CUES[2]]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: edited(lambda s: (set_text(s, slice(4, 5), "a"), s["tracks"][0].update(text="b"))), "'a' and to 'b'"),
        (lambda: edited(lambda saved: saved["tracks"].pop()), "track 3 is on frame 20, but has no entry"),
        (lambda: edited(lambda saved: saved["tracks"].extend(saved["tracks"])), "track 1 has two entries"),
        (lambda: edited(lambda saved: saved["frames"].clear()), "has no frames"),
        (lambda: kept_lines(lambda lines: lines * 2), "frame 0 follows frame 29"),
        (lambda: kept_lines(lambda lines: lines[1:]), "has lost its first line"),
        (lambda: kept_lines(lambda lines: [lines[0], "{\n", *lines[1:]]), "line 2: is not whole JSON"),
    ],
)
def test_an_edit_with_no_one_meaning_is_named(make, cause):
    with pytest.raises(TextdetError, match=cause):
        cues(make())
    assert not Path("out.srt").exists()


def test_memory_does_not_grow_with_the_length():
    def peak(count):
        tracks = write_tracks(f"{count}.json", {n + 1: (3 * n, 3 * n + 2, "word") for n in range(count)})
        tracemalloc.start()
        export_tracks(tracks, f"{count}.csv")
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(1000) < 1.2 * peak(250)


@pytest.fixture
def elsewhere(monkeypatch):
    """Tracks in `a` beside their `v.mp4`, and here another video of that name, size and length."""
    Path("a").mkdir()
    with monkeypatch.context() as patch:
        patch.chdir("a")
        save_tracks(write_video("v.mp4", sign_frames(6)))
    write_video("v.mp4", [np.zeros((192, 320, 3), np.uint8)] * 6)
    return Path("a/v.tracks.json")


def texts(tracks, **options):
    export_tracks(tracks, "read.json", read=True, force=True, **options)
    return [track["text"] for track in load_tracks("read.json").tracks]


def test_words_are_read_from_the_tracks_own_video_and_no_other(elsewhere):
    assert texts(elsewhere) == ["Market", "Street", "Open", "daily"]
    Path("a/v.mp4").rename("moved.mp4")
    for options in {}, {"video": "v.mp4"}:
        with pytest.raises(TextdetError, match=r"v\.mp4: is not the video.*fingerprint"):
            export_tracks(elsewhere, crops="crops", **options)
    assert texts(elsewhere, video="moved.mp4")[0] == "Market"
    shutil.move("v.mp4", "a")
    Path("moved.mp4").rename("v.mp4")
    assert texts(elsewhere)[0] == "Market"


def test_thinned_frames_are_read_and_typed_text_stays(elsewhere):
    def change(saved):
        saved["frames"] = saved["frames"][1::2]
        set_text(saved, slice(1), "Typed")

    assert texts(edited(change, elsewhere), video="a/v.mp4") == [
        "Typed",
        "Street",
        "Open",
        "daily",
    ]


@pytest.mark.parametrize(
    ("frames", "rate", "sign"),
    [
        ([image[:96] for image in sign_frames(6)], 25, "its size differs"),
        (sign_frames(6), 50, "no frame 1 at"),
        (sign_frames(5), 25, "no frame 5 at"),
        (sign_frames(7), 25, "goes on after"),
    ],
)
def test_without_a_fingerprint_size_and_times_must_fit(elsewhere, frames, rate, sign):
    tracks = edited(lambda saved: saved["video"].pop("fingerprint"), elsewhere)
    write_video("v.mp4", frames, rate=rate)
    with pytest.raises(TextdetError, match=sign):
        export_tracks(tracks, crops="crops")
    assert not list(Path("crops").iterdir())
