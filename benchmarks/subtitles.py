"""How exactly burnt-in subtitles come out, beside RapidOCR.

    python benchmarks/subtitles.py make OUT FONTS FOOTAGE... [--seed N] [--clips N]
    python benchmarks/subtitles.py score FOLDER... [--peer]

`make` burns English sentences into footage that has no text: see burnt_in.py, and reading.py for FONTS. `score` takes
each NAME.mp4 that has its true cues in NAME.srt. Where a clip's name has "fade" in it, times may be off by the fade.
The peer reads the bottom third of every third frame, and a run of equal texts is a cue.
"""

import argparse
import json
import tempfile
import time
from itertools import cycle, groupby, islice, pairwise
from pathlib import Path
from random import Random

import av
import peer
import pysubs2
from burnt_in import KINDS, fonts_for, languages, make_clip

from stream import export_tracks, save_tracks
from stream.cli.terminal import print_table
from stream.exports.cue_scores import ONE_FRAME, CueScores, score_cues

FADE = 0.4  # seconds


def make(options: argparse.Namespace) -> None:
    rng, fonts = Random(options.seed), sorted(fonts_for(options.fonts, "en").items())
    options.out.mkdir(parents=True, exist_ok=True)
    for n, kind in enumerate(islice(cycle(KINDS), options.clips)):
        clip = options.out / f"{kind.replace(' ', '_')}_{n}.mp4"
        make_clip(rng, kind, languages()[0].sentences, rng.choice(fonts), rng.choice(options.footage), clip)


def peer_cues(video: Path, out: Path) -> None:
    with av.open(video) as container:
        frames = islice(container.decode(video=0), 0, None, 3)
        read = [(f.time, peer.text(f.to_ndarray(format="rgb24")[f.height * 2 // 3 :])) for f in frames]
    changes = [*(next(run) for _, run in groupby(read, lambda pair: pair[1])), (read[-1][0], "")]
    cues = pysubs2.SSAFile()
    cues.extend(
        pysubs2.SSAEvent(round(1e3 * a), round(1e3 * b), text) for (a, text), (b, _) in pairwise(changes) if text
    )
    cues.save(str(out))


def spanning_tracks(tracks: Path, truth: Path) -> int:
    """The tracks that stay into a cue which does not have their word."""
    cues, count = pysubs2.load(str(truth)), 0
    for track in json.loads(tracks.read_text())["tracks"]:
        during = [cue for cue in cues if min(cue.end / 1e3, track["end"]) - max(cue.start / 1e3, track["start"]) > 0.1]
        own = [cue for cue in during if track["text"] and track["text"] in cue.plaintext]
        count += bool(own) and any(all(min(a.end, b.end) <= max(a.start, b.start) for b in own) for a in during)
    return count


def _figures(scores: CueScores) -> tuple[int, int, int, float]:
    return scores.exact, scores.exact_text, scores.extra, 100 * scores.errors / scores.characters


def score(options: argparse.Namespace) -> None:
    head = "clip", "cues", "exact", "in text", "extra", "character errors, %", "tracks over two words"
    rows: list[tuple] = [head]
    ours, theirs, spanning, seconds = CueScores(), CueScores(), 0, [0.0, 0.0]
    for truth in sorted(path for folder in options.folders for path in folder.glob("*.srt")):
        tolerance = FADE if "fade" in truth.name else ONE_FRAME
        with tempfile.TemporaryDirectory() as folder:
            tracks, cues, began = Path(folder, "tracks.json"), Path(folder, "cues.srt"), time.process_time()
            save_tracks(truth.with_suffix(".mp4"), tracks, read=True)
            export_tracks(tracks, cues)
            seconds[0] += time.process_time() - began
            scores, count = score_cues(truth, cues, tolerance), spanning_tracks(tracks, truth)
            rows.append((truth.stem, scores.cues, *_figures(scores), count))
            ours, spanning = ours + scores, spanning + count
            if options.peer:
                began = time.process_time()
                peer_cues(truth.with_suffix(".mp4"), cues)
                theirs, seconds[1] = (
                    theirs + score_cues(truth, cues, tolerance),
                    seconds[1] + time.process_time() - began,
                )
    rows.append(("all", ours.cues, *_figures(ours), spanning))
    print_table([*rows, ("RapidOCR", theirs.cues, *_figures(theirs), "")] if options.peer else rows)
    if options.peer:
        print(f"CPU time: {seconds[1] / seconds[0]:.1f} times less than the peer's")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    making, scoring = commands.add_parser("make"), commands.add_parser("score")
    for name, count in ("out", None), ("fonts", None), ("footage", "+"):
        making.add_argument(name, type=Path, nargs=count)
    making.add_argument("--seed", type=int, default=0)
    making.add_argument("--clips", type=int, default=2 * len(KINDS))
    scoring.add_argument("folders", type=Path, nargs="+")
    scoring.add_argument("--peer", action="store_true")
    making.set_defaults(run=make)
    scoring.set_defaults(run=score)
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
