"""The `textdet` command. Each subcommand imports what it needs, so that `--help` is quick."""

import signal
import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from stream.cli import redact, search, serve, train
from stream.cli.archives import check_archive, is_archive
from stream.cli.options import ARCHIVE, DETECTION, VIDEO, shared
from stream.cli.process import tune_process
from stream.cli.terminal import (
    plural,
    print_table,
    run_archive,
    run_video,
    say,
    tell_left_out,
    with_progress,
)
from stream.options import Options, core_count
from stream.video.addresses import shown_name
from textdet.errors import TextdetError

app = typer.Typer(
    help="Find the words in a video and follow them from frame to frame.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Videos = Annotated[
    list[str], Argument(metavar="VIDEO...", help="Files or folders; or one stream address, camera, or - for a pipe.")
]


def _run_archive(videos: list[str], output: Path | None, options: dict[str, Any], quiet: bool) -> None:
    from stream.archive.run import process_archive

    check_archive(videos, output)
    listing, outcomes = process_archive(videos, output or ".", **options)
    raise typer.Exit(not run_archive(listing, outcomes, "tracking", quiet=quiet))


@app.command()
@shared(*VIDEO, *ARCHIVE)
def annotate(
    videos: Videos,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A video file or a folder. By default, NAME.annotated.mp4 here.")
    ] = None,
    tracks: Annotated[Path | None, Option(help="By default, NAME.tracks.json beside the output.")] = None,
    **options: Any,
) -> None:
    """Draw a box on every word of a video, and save the tracks."""
    if tracks and is_archive(videos, output, options):
        raise TextdetError(f"{tracks}: --tracks is for one video and one output file; with a folder, use --format")
    quiet = options.pop("quiet")
    if is_archive(videos, output, options):
        _run_archive(videos, output, options | {"annotate": True}, quiet)
    else:
        from stream.api import annotate_video

        run_video(partial(annotate_video, videos[0], output, tracks, **options), shown_name(videos[0]), quiet=quiet)


@app.command()
@shared(*VIDEO, *ARCHIVE)
def track(
    videos: Videos,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            help="A .json, .jsonl, .csv, .txt, .xml, .srt, .vtt or .md file, a folder, or - for JSON lines on "
            "standard output. By default, NAME.tracks.json here.",
        ),
    ] = None,
    **options: Any,
) -> None:
    """Save the word tracks of videos."""
    quiet = options.pop("quiet")
    if is_archive(videos, output, options):
        _run_archive(videos, output, options, quiet)
    else:
        from stream.api import save_tracks

        run_video(partial(save_tracks, videos[0], output, **options), shown_name(videos[0]), quiet=quiet)


@app.command()
@shared("read", "models", "language", "crops", "force", "quiet")
def export(
    tracks: Annotated[Path, Argument(metavar="TRACKS", help="A .json or .jsonl track file, gzipped or not.")],
    output: Annotated[Path | None, Option("--output", "-o", help="Its suffix picks the format.")] = None,
    video: Annotated[Path | None, Option(help="For crops and unread words. By default, the one that it names.")] = None,
    **options: Any,
) -> None:
    """Write saved tracks in another format."""
    from stream.exports.convert import export_tracks

    quiet = options.pop("quiet")
    export_tracks(tracks, output, video=video, **options)
    if not quiet:
        say(f"{tracks} -> {', '.join(str(path) for path in (output, options['crops']) if path)}")


@app.command()
@shared(*DETECTION, "region", "read", "force")
def detect(
    inputs: Annotated[list[Path], Argument(metavar="IMAGE|FOLDER...", readable=False)],
    output: Annotated[Path | None, Option("--output", "-o", help="A .jsonl file; by default, standard output.")] = None,
    draw: Annotated[Path | None, Option(metavar="DIR", help="Also save each image here, with its words boxed.")] = None,
    explain: Annotated[
        Path | None, Option(metavar="DIR", help="Also save a picture of each stage's work here.")
    ] = None,
    **options: Any,
) -> None:
    """Find the words in still images, and write a line of JSON for each image."""
    from stream.claims import line_output
    from stream.files import STANDARD_OUTPUT, check_outputs, check_suffix
    from stream.stills import detect_images, drawing_names, list_pages
    from textdet.images import list_images

    quiet, force, left_out = options.pop("quiet"), options.pop("force"), list[Path]()
    images, pages = list_pages(list_images(inputs, left_out.append))
    if left_out and not quiet:
        tell_left_out({"not an image": left_out})
    drawings, explanations = drawing_names(images, draw, ""), drawing_names(images, explain, ".stages")
    if output := None if output == STANDARD_OUTPUT else output:
        check_suffix(output, [".jsonl"])
    check_outputs([*([output] if output else []), *drawings, *explanations], images)
    with line_output(output, inputs, force=force) as file:
        results, counts = detect_images(images, pages, drawings, explanations, Options(**options), force=force), []
        for result in with_progress(results, len(images), "detecting", quiet=quiet or not output):
            if isinstance(result, TextdetError):
                say(f"textdet: {result}")
            else:
                file.write(result[0])
                counts.append(result[1])
        if not counts:
            raise typer.Exit(1)
    if not quiet:
        say(f"{plural(sum(counts), 'word')} in {plural(len(counts), 'image')}" + (f" -> {output}" if output else ""))
    raise typer.Exit(len(counts) < len(images))


def _track_table(truths: list[Path], found: list[Path]) -> list[tuple[object, ...]]:
    from stream.exports.truth import paired_frames
    from tracking.evaluation import score_tracks

    scores = score_tracks(map(paired_frames, truths, found))
    return [("MOTA", "IDF1", "id switches", "missed", "false"), tuple(vars(scores).values())]


def _cue_table(truths: list[Path], found: list[Path]) -> list[tuple[object, ...]]:
    from stream.exports.cue_scores import CueScores, score_cues

    total = sum(map(score_cues, truths, found), CueScores())
    head = "true cues", "exact in text and time", "exact in text", "extra cues", "character errors, %"
    return [head, (total.cues, total.exact, total.exact_text, total.extra, 100 * total.errors / total.characters)]


@app.command()
@shared(*DETECTION)
def evaluate(
    inputs: Annotated[
        list[Path],
        Argument(metavar="FOLDER...|FILE...", help="Images with a gt_NAME.txt each, track files or subtitle files."),
    ],
    truth: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="The true tracks or subtitles: once for each file, in order."),
    ] = None,
    **options: Any,
) -> None:
    """Score the detector on labelled images (DetEval, IoU 0.5), or tracks (MOTA, IDF1) or subtitles."""
    quiet, threads = options.pop("quiet"), options.pop("threads") or core_count()
    settings, suffix = Options(**options), inputs[0].suffix.lower()
    if truth or suffix in (".json", ".jsonl", ".gz", ".srt", ".vtt"):
        if settings != Options():
            raise TextdetError("files are scored as they are; give the detector's options to `textdet track`")
        if not truth or len(truth) != len(inputs):
            raise TextdetError("give one --truth for each file")
        print_table((_cue_table if suffix in (".srt", ".vtt") else _track_table)(truth, inputs))
        return

    from stream.stills import score_images
    from textdet.evaluation.labels import labelled_images
    from textdet.evaluation.measures import MEASURES, Tally

    detector = settings.load_detector()
    rows: list[tuple[object, ...]] = [("folder", "measure", "precision", "recall", "F", "labelled", "found")]
    for folder, photos in [(folder, labelled_images(folder)) for folder in inputs]:
        tallies = list(with_progress(score_images(detector, photos, threads), len(photos), str(folder), quiet=quiet))
        for name in MEASURES:
            total = sum((tally[name] for tally in tallies), Tally())
            rows.append((folder, name, total.precision, total.recall, total.f, total.truths, total.found))
    print_table(rows)


for module in redact, search, serve, train:
    app.add_typer(module.app)


def main() -> None:
    tune_process()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app()
    except TextdetError as error:
        say(f"textdet: {error}")
        sys.exit(1)
    except OSError as error:
        say(f"textdet: {error.filename}: {error.strerror}" if error.filename else f"textdet: {error}")
        sys.exit(1)
