"""The `textdet` command. Each subcommand imports what it needs, so that `--help` is quick."""

import os
import signal
import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from stream.terminal import plural, print_table, progress_bar, run_video, say, with_progress
from textdet.errors import TextdetError

app = typer.Typer(
    help="Find the words in a video and follow them from frame to frame.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Models = Annotated[Path | None, Option(metavar="DIR", help="A folder written by `textdet train`.")]
RegionText = Annotated[
    str | None, Option(metavar="L,T,R,B", help="Search only this box: left, top, right, bottom in pixels.")
]
Start = Annotated[float, Option(metavar="SECONDS", help="Begin here.")]
End = Annotated[float | None, Option(metavar="SECONDS", help="Stop here.")]
MinScore = Annotated[float | None, Option(min=0, max=1, help="Leave out words that score less.")]
MinHeight = Annotated[float, Option(metavar="PIXELS", help="Leave out lower words.")]
MaxGap = Annotated[
    float | None,
    Option(metavar="SECONDS", help="The longest time between keyframes; 0 detects on every frame."),
]
Threads = Annotated[int | None, Option(min=1, help="By default, one for each core.")]
Force = Annotated[bool, Option("--force", help="Replace outputs that exist. Inputs are never replaced.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Print only errors.")]


def _box(text: str | None) -> Any:
    if text is None:
        return None
    try:
        left, top, right, bottom = map(int, text.split(","))
    except ValueError:
        raise TextdetError(f"--region {text}: expected four whole numbers, as in 0,500,1280,720") from None
    return left, top, right, bottom


def _video_options(context: typer.Context) -> dict[str, Any]:
    names = "models", "start", "end", "min_score", "min_height", "max_gap", "threads", "force"
    return {name: context.params[name] for name in names} | {"region": _box(context.params["region"])}


@app.command()
def annotate(
    context: typer.Context,
    video: Annotated[str, Argument(help="A video file, or - for standard input.")],
    output: Annotated[
        Path | None, Option("--output", "-o", help="By default, NAME.annotated.mp4 in this folder.")
    ] = None,
    tracks: Annotated[Path | None, Option(help="By default, NAME.tracks.json beside the output.")] = None,
    models: Models = None,
    region: RegionText = None,
    start: Start = 0,
    end: End = None,
    min_score: MinScore = None,
    min_height: MinHeight = 0,
    max_gap: MaxGap = None,
    threads: Threads = None,
    force: Force = False,
    quiet: Quiet = False,
) -> None:
    """Draw a box on every word of a video, and save the tracks."""
    from stream.api import annotate_video

    run_video(partial(annotate_video, video, output, tracks, **_video_options(context)), video, quiet=quiet)


@app.command()
def track(
    context: typer.Context,
    videos: Annotated[list[str], Argument(help="Video files, or - for standard input.")],
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="A .json file, or a folder for NAME.tracks.json (by default, this one)."),
    ] = None,
    models: Models = None,
    region: RegionText = None,
    start: Start = 0,
    end: End = None,
    min_score: MinScore = None,
    min_height: MinHeight = 0,
    max_gap: MaxGap = None,
    threads: Threads = None,
    force: Force = False,
    quiet: Quiet = False,
) -> None:
    """Save the word tracks of videos as JSON."""
    from stream.api import save_tracks, track_file_names

    options, failed = _video_options(context), False
    for video, name in zip(videos, track_file_names(videos, output), strict=True):
        try:
            run_video(partial(save_tracks, video, name, **options), video, quiet=quiet)
        except TextdetError as error:
            say(f"textdet: {error}")
            failed = True
    raise typer.Exit(failed)


@app.command()
def detect(
    inputs: Annotated[list[Path], Argument(metavar="IMAGE|FOLDER...", readable=False)],
    output: Annotated[Path | None, Option("--output", "-o", help="A .jsonl file; by default, standard output.")] = None,
    draw: Annotated[Path | None, Option(metavar="DIR", help="Also save each image here, with its words boxed.")] = None,
    models: Models = None,
    region: RegionText = None,
    min_score: MinScore = None,
    min_height: MinHeight = 0,
    threads: Threads = None,
    force: Force = False,
    quiet: Quiet = False,
) -> None:
    """Find the words in still images, and write a line of JSON for each image."""
    from stream.options import core_count
    from stream.outputs import check_outputs, check_suffix, line_output
    from stream.stills import detect_images, drawing_names
    from textdet.detector import Detector
    from textdet.images import list_images

    images = list_images(inputs)
    drawings = drawing_names(images, draw) if draw else []
    if output:
        check_suffix(output, [".jsonl"])
    check_outputs([output, *drawings] if output else drawings, images, force=force)
    detector = Detector(models, min_score=min_score, min_height=min_height)
    if draw:
        draw.mkdir(parents=True, exist_ok=True)
    results = detect_images(detector, images, drawings, _box(region), threads or core_count())
    counts = []
    with line_output(output) as file:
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


@app.command()
def evaluate(
    inputs: Annotated[
        list[Path],
        Argument(metavar="FOLDER...|TRACKS.json...", help="Images with a gt_NAME.txt each, or track files."),
    ],
    truth: Annotated[
        list[Path] | None,
        Option(metavar="TRUTH.json", help="The true tracks: once for each track file, in order."),
    ] = None,
    models: Models = None,
    min_score: MinScore = None,
    min_height: MinHeight = 0,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Score the detector on labelled images (DetEval, IoU 0.5), or track files against true ones (MOTA, IDF1)."""
    if truth or inputs[0].suffix == ".json":
        from stream.truth import paired_frames
        from tracking.evaluation import score_tracks

        if not truth or len(truth) != len(inputs):
            raise TextdetError("give one --truth for each track file")
        scores = score_tracks(map(paired_frames, truth, inputs))
        print_table([("MOTA", "IDF1", "id switches", "missed", "false"), tuple(vars(scores).values())])
        return

    from stream.options import core_count
    from stream.stills import score_images
    from textdet.detector import Detector
    from textdet.evaluation import MEASURES, Tally
    from textdet.labels import labelled_images

    detector = Detector(models, min_score=min_score, min_height=min_height)
    rows: list[tuple[object, ...]] = [("folder", "measure", "precision", "recall", "F", "labelled", "found")]
    for folder, photos in [(folder, labelled_images(folder)) for folder in inputs]:
        tallies = list(
            with_progress(
                score_images(detector, photos, threads or core_count()), len(photos), str(folder), quiet=quiet
            )
        )
        for name in MEASURES:
            total = sum((tally[name] for tally in tallies), Tally())
            rows.append((folder, name, total.precision, total.recall, total.f, total.truths, total.found))
    print_table(rows)


@app.command()
def train(
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The model folder to write.")],
    photos: Annotated[
        list[Path] | None, Argument(metavar="[FOLDER]...", help="Images with a gt_NAME.txt each.")
    ] = None,
    partly_labelled: Annotated[
        list[Path] | None,
        Option("--partial", metavar="FOLDER", help="Images in which some text has no label."),
    ] = None,
    scenes: Annotated[int, Option(min=1, help="How many synthetic scenes to add.")] = 6000,
    region_epochs: Annotated[int, Option(min=1, help="Passes of the region network over all scenes.")] = 7,
    line_rounds: Annotated[int, Option(min=1, help="Rounds of the line network, of about 5,000 strips each.")] = 340,
    seed: Annotated[int, Option(min=0)] = 0,
    threads: Threads = None,
    force: Force = False,
    quiet: Quiet = False,
) -> None:
    """Train the models. If it is stopped, the same command goes on where it was."""
    from stream.options import core_count
    from stream.outputs import check_outputs
    from textdet.models import FILES

    try:
        from textdet.training import recipe
    except ModuleNotFoundError as error:
        raise TextdetError(f'training needs {error.name}; in the source folder, run: pip install ".[train]"') from error
    check_outputs([output / name for name in FILES], [], force=force)
    with progress_bar("reading labels", quiet=quiet) as update:
        settings = recipe.Recipe(scenes, region_epochs, line_rounds, seed)
        report = lambda stage, done, total: update(stage, done, total, f"{done}/{total}")  # noqa: E731
        recipe.train(
            output,
            photos or [],
            partly_labelled or [],
            settings,
            threads=threads or core_count(),
            report=report,
        )
    if not quiet:
        say(f"trained -> {output}; use it with --models")


def main() -> None:
    # We spread frames over threads ourselves; the libraries' own pools would only compete with that.
    for name in "OPENCV_FOR_THREADS_NUM", "OPENBLAS_NUM_THREADS":
        os.environ.setdefault(name, "1")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app()
    except TextdetError as error:
        say(f"textdet: {error}")
        sys.exit(1)
    except OSError as error:
        say(f"textdet: {error.filename}: {error.strerror}" if error.filename else f"textdet: {error}")
        sys.exit(1)
