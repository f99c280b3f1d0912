import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import av
import numpy as np
import pytest
from clips import read_video, sign, sign_frames, write_video
from conftest import COMMAND, wait_until
from PIL import Image

from stream.cli.commands import main
from textdet import Detector
from textdet.methods import METHODS


@pytest.fixture
def textdet(in_tmp, monkeypatch, capsys):
    """Run the command in this process, in an empty folder: its exit code, output, and lines of errors."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["textdet", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, errors = capsys.readouterr()
        return stop.value.code, out, errors.splitlines()

    handler = signal.getsignal(signal.SIGTERM)
    yield run
    signal.signal(signal.SIGTERM, handler)


def files():
    return sorted(path.name for path in Path().iterdir() if path.name != ".textdet")


def test_annotate_with_only_a_video(textdet, clip, read_json):
    code, _, (summary,) = textdet("annotate", clip)
    assert code == 0
    assert "4 tracks in 25 frames" in summary
    assert files() == ["sign.annotated.mp4", "sign.tracks.json"]

    saved = read_json("sign.tracks.json")
    assert (saved["format"], saved["version"], saved["complete"], saved["skipped"]) == (
        "textdet-tracks",
        1,
        True,
        [],
    )
    assert saved["video"].pop("fingerprint")
    assert saved["video"] == {"source": str(clip), "width": 320, "height": 192, "fps": 25}
    assert saved["frames"][0].keys() == {"frame", "time", "keyframe", "searched", "words"}
    assert saved["frames"][0]["words"][0].keys() == {"track", "line", "quad", "box", "score", "origin"}
    for track in saved["tracks"]:
        assert [track[key] for key in ("first_frame", "last_frame", "start", "end", "text")] == [
            0,
            24,
            0,
            1,
            None,
        ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "not a video"),
        (b"\0\1" * 999, "not a video"),
        ("folder", "no videos in this folder"),
        ("sound", "no video"),
    ],
)
def test_bad_input_gives_one_line(textdet, clip, content, cause):
    path = Path("bad.mp4")
    if content == "folder":
        path.mkdir()
    elif content == "sound":
        with av.open(clip) as given, av.open(path, "w") as made:
            stream = made.add_stream_from_template(given.streams.audio[0])
            for packet in list(given.demux(audio=0))[:-1]:
                packet.stream = stream
                made.mux(packet)
    elif content is not None:
        path.write_bytes(content)
    code, _, (line,) = textdet("annotate", path)
    assert code == 1
    assert "bad.mp4" in line and cause in line
    assert files() == ([] if content is None else ["bad.mp4"])


def test_nothing_is_written_over_without_force_and_an_input_never(textdet, clip):
    Path("in.mp4").write_bytes(clip.read_bytes())
    Path("soft.mp4").symlink_to("in.mp4")
    os.link("in.mp4", "hard.mp4")
    for name in "in.mp4", "soft.mp4", "hard.mp4":
        assert textdet("annotate", "in.mp4", "-o", name, "--force")[2] == [
            f"textdet: {name}: is an input, and will not be written over"
        ]
    assert Path("in.mp4").read_bytes() == clip.read_bytes()
    Path("old.json").write_text("mine")
    assert textdet("track", "in.mp4", "-o", "old.json")[0] == 1
    assert Path("old.json").read_text() == "mine"
    assert textdet("track", "in.mp4", "-o", "old.json", "--force", "--quiet") == (0, "", [])
    assert Path("old.json").read_text() != "mine"


@pytest.mark.parametrize("command", ["track", "detect", "evaluate"])
def test_an_option_that_is_not_a_number_is_refused(textdet, command):
    Path("a.png").touch()
    code, _, errors = textdet(command, "a.png", "--min-height", "nan")
    assert (code, errors) == (1, ["textdet: min_height must be a finite number, not nan"])


def test_scoring_track_files_takes_no_options_of_the_detector(textdet):
    assert "scored as they are" in textdet("evaluate", "a.json", "--truth", "b.json", "--min-score", "0.9")[2][0]


def test_an_unwritable_output_is_named(textdet, clip):
    assert textdet("annotate", clip, "-o", "no/out.mp4")[2] == ["textdet: no/out.mp4: No such file or directory"]


def test_track_goes_on_past_a_bad_file(textdet, clip):
    code, _, errors = textdet("track", "missing.mp4", clip, "-o", "out", "-q")
    assert (code, errors) == (1, ["textdet: missing.mp4: No such file or directory"])
    assert Path("out/sign.tracks.json").exists()


def test_detect_then_evaluate(textdet):
    image, quads = sign()
    Path("photos").mkdir()
    Image.fromarray(image).save("photos/a.png")
    Path("photos/gt_a.txt").write_text("".join(",".join(map(str, quad.ravel())) + ",word\n" for quad in quads[:3]))
    assert textdet("detect", "photos", "-o", "words.jsonl", "--draw", "drawn")[0] == 0
    entry = json.loads(Path("words.jsonl").read_text())
    assert (entry["image"], entry["width"], entry["height"], len(entry["words"])) == (
        "photos/a.png",
        320,
        192,
        4,
    )
    assert Image.open("drawn/a.png").tobytes() != image.tobytes()
    assert textdet("detect", "photos", "--draw", "photos", "--force")[0] == 1
    assert textdet("evaluate", "photos")[1].splitlines()[-1].split()[-5:] == [
        "0.750",
        "1.000",
        "0.857",
        "3",
        "4",
    ]


@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("Failed to allocate\nmemory")])
def test_an_image_that_exhausts_memory_loses_no_other(textdet, monkeypatch, error):
    def explain(detector, planes):
        if planes.size == (400, 400):
            raise error
        return real(detector, planes)

    real = Detector.explain
    monkeypatch.setattr(Detector, "explain", explain)
    for name, image in zip("abc", [sign()[0], np.zeros((400, 400, 3), np.uint8), sign()[0]], strict=True):
        Image.fromarray(image).save(f"{name}.png")
    code, _, (line,) = textdet("detect", ".", "-o", "words.jsonl", "-q")
    assert code == 1 and line.startswith("textdet: b.png: ") and "memory" in line
    assert [json.loads(line)["image"] for line in Path("words.jsonl").read_text().splitlines()] == ["a.png", "c.png"]


def test_detect_replaces_only_its_own_unchanged_drawings(textdet):
    Image.fromarray(sign()[0]).save("a.png")
    for _ in range(2):
        assert textdet("detect", "a.png", "-o", "words.jsonl", "--draw", "drawn")[0] == 0
    Image.new("L", (9, 9)).save("drawn/a.png")
    assert "drawn/a.png: already exists, and was changed" in textdet("detect", "a.png", "--draw", "drawn")[2][0]


def test_export_says_in_one_line_that_a_file_was_cut(textdet, clip):
    Path("cut.jsonl").write_text(textdet("track", clip, "-o", "-")[1][:3000])
    assert textdet("export", "cut.jsonl", "-o", "out.csv", "-q")[::2] == (
        0,
        ["textdet: cut.jsonl: is cut short, and is read as far as it goes"],
    )


def test_evaluate_track_files(textdet, clip):
    truth = [
        {"frame": n, "words": [{"track": k, "quad": q.tolist()} for k, q in enumerate(sign(n)[1])]} for n in range(25)
    ]
    Path("truth.json").write_text(json.dumps({"frames": truth}))
    textdet("track", clip, "-o", "found.json")
    assert textdet("evaluate", "found.json", "--truth", "truth.json")[1].split()[-5:] == [
        "1.000",
        "1.000",
        "0",
        "0",
        "0",
    ]


def test_help_loads_no_heavy_library():
    code = "import sys, stream.cli.commands; print({'numpy', 'numba', 'av', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_it_works_where_no_cache_can_be_written(clip, in_tmp, read_json):
    """Permissions do not stop root, so a file stands wherever a folder would have to be made."""
    for package in "textdet", "tracking", "stream":
        shutil.copytree(Path(__file__).parents[2] / package, f"site/{package}", ignore=lambda *_: ["__pycache__"])
    for blocked in [Path("home"), *(path.with_name("__pycache__") for path in Path("site").rglob("*.py"))]:
        blocked.touch()
    before = set(in_tmp.rglob("*"))
    program = "import stream.cli.commands as cli; assert 'site' in cli.__file__.split('/'); cli.main()"
    environment = {"HOME": str(in_tmp / "home"), "PYTHONPATH": "site"}
    subprocess.run([sys.executable, "-c", program, "track", clip], env=environment, check=True)
    assert len(read_json("sign.tracks.json")["tracks"]) == 4
    assert {path.relative_to(in_tmp).parts[0] for path in set(in_tmp.rglob("*")) - before} == {
        "sign.tracks.json",
        ".textdet",
    }


def test_standard_input(in_tmp, read_json):
    video = write_video(in_tmp / "v.ts", sign_frames())
    subprocess.run([COMMAND, "track", "-"], input=video.read_bytes(), check=True)
    assert len(read_json("stdin.tracks.json")["frames"]) == 25


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_keeps_its_frames_under_another_name(in_tmp, read_json, number):
    video = write_video(in_tmp / "v.mp4", sign_frames() * 60, options={"preset": "ultrafast"})
    Path("v.tracks.json").write_text("older")
    with subprocess.Popen(
        [COMMAND, "annotate", video, "--force", "--max-gap", "0"], stderr=subprocess.PIPE, text=True
    ) as run:
        while run.poll() is None and not any(path.stat().st_size for path in in_tmp.glob(".textdet-*.json")):
            time.sleep(0.02)
        run.send_signal(number)
        assert "stopped after" in run.communicate(timeout=30)[1]
    assert run.returncode
    assert files() == ["v.annotated.partial.mp4", "v.mp4", "v.tracks.json", "v.tracks.partial.json"]
    assert Path("v.tracks.json").read_text() == "older"
    saved = read_json("v.tracks.partial.json")
    assert not saved["complete"]
    assert len(read_video("v.annotated.partial.mp4")[0]) == len(saved["frames"])
    assert {word["track"] for frame in saved["frames"] for word in frame["words"]} == {
        t["track"] for t in saved["tracks"]
    }


def test_a_killed_run_leaves_nothing_under_the_final_names(in_tmp):
    video = write_video(in_tmp / "v.mp4", sign_frames() * 60, options={"preset": "ultrafast"})
    Path("v.tracks.json").write_text("older")
    with subprocess.Popen([COMMAND, "annotate", video, "--force", "--max-gap", "0"]) as run:
        wait_until(lambda: any(path.stat().st_size for path in in_tmp.glob(".textdet-*.json")))
        run.kill()
    assert [name for name in files() if not name.startswith(".")] == ["v.mp4", "v.tracks.json"]
    assert Path("v.tracks.json").read_text() == "older"


@pytest.mark.parametrize("method", METHODS)
def test_explain_draws_a_panel_for_each_stage(textdet, method):
    Image.fromarray(sign()[0]).save("sign.png")
    assert textdet("detect", "sign.png", "--method", method, "--explain", "why")[0] == 0
    picture = np.asarray(Image.open("why/sign.stages.png"))
    _, *panels = (panel[30:] for row in np.vsplit(picture, 2) for panel in np.hsplit(row, 3))
    assert all((np.ptp(panel, axis=2) > 100).sum() > 500 for panel in panels)  # only what was drawn has colour


def test_a_failed_write_leaves_the_older_file(textdet, clip):
    textdet("annotate", clip)
    before = {name: Path(name).read_bytes() for name in files()}
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))  # noqa: E731
    run = subprocess.run([COMMAND, "annotate", clip, "--force"], preexec_fn=limit, capture_output=True, text=True)
    assert run.returncode == 1
    assert run.stderr.startswith("textdet: sign.") and run.stderr.endswith(": File too large\n")
    assert {name: Path(name).read_bytes() for name in files()} == before
