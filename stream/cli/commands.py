"""The `textdet` command. Each subcommand imports what it needs, so that `--help` is quick."""

import signal
import sys
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from stream.cli.options import ARCHIVE, DETECTION, VIDEO, Force, Quiet, Threads, shared
from stream.cli.process import tune_process
from stream.cli.terminal import (
    plural,
    print_table,
    progress_bar,
    run_archive,
    run_video,
    say,
    told_warnings,
    with_progress,
)
from stream.options import Options, core_count
from stream.video.addresses import is_file, shown_name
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


def _names_folder(output: Path | None) -> bool:
    return output is not None and str(output) != "-" and (output.is_dir() or not output.suffix)


def _is_archive(videos: list[str], output: Path | None, options: dict[str, Any]) -> bool:
    """The options that only archives take are removed if they were not given."""
    for name in ARCHIVE:
        if options.get(name) is None:
            options.pop(name, None)
    return (
        len(videos) > 1 or Path(videos[0]).is_dir() or _names_folder(output) or not options.keys().isdisjoint(ARCHIVE)
    )


def _run_archive(videos: list[str], output: Path | None, options: dict[str, Any], quiet: bool) -> None:
    from stream.archive.run import process_archive

    if output and not _names_folder(output):
        raise TextdetError(f"{output}: names one file, but here the output must be a folder")
    if live := [video for video in videos if not is_file(video)]:
        raise TextdetError(f"{shown_name(live[0])}: is not a file, so give it alone, with a file as its output")
    listing, outcomes = process_archive(videos, output or ".", **options)
    with closing(outcomes):
        raise typer.Exit(not run_archive(listing, outcomes, quiet=quiet))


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
    if tracks and _is_archive(videos, output, options):
        raise TextdetError(f"{tracks}: --tracks is for one video and one output file; with a folder, use --format")
    quiet = options.pop("quiet")
    if _is_archive(videos, output, options):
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
            help="A .json, .jsonl, .csv, .txt, .xml, .srt or .vtt file, a folder, or - for JSON lines on standard "
            "output. By default, NAME.tracks.json here.",
        ),
    ] = None,
    **options: Any,
) -> None:
    """Save the word tracks of videos."""
    quiet = options.pop("quiet")
    if _is_archive(videos, output, options):
        _run_archive(videos, output, options, quiet)
    else:
        from stream.api import save_tracks

        run_video(partial(save_tracks, videos[0], output, **options), shown_name(videos[0]), quiet=quiet)


@app.command()
@shared("read", "crops", "force", "quiet")
def export(
    tracks: Annotated[Path, Argument(metavar="TRACKS", help="A .json or .jsonl track file, gzipped or not.")],
    output: Annotated[Path | None, Option("--output", "-o", help="Its suffix picks the format.")] = None,
    video: Annotated[Path | None, Option(help="For crops and unread words. By default, the one that it names.")] = None,
    **options: Any,
) -> None:
    """Write saved tracks in another format."""
    from stream.exports.convert import export_tracks

    quiet = options.pop("quiet")
    with told_warnings():
        export_tracks(tracks, output, video=video, **options)
    if not quiet:
        say(f"{tracks} -> {', '.join(str(path) for path in (output, options['crops']) if path)}")


@app.command()
@shared(*DETECTION, "region", "read", "max_gap")
def serve(
    source: Annotated[
        str | None, Argument(help="A file, stream address or camera to show. Without one, the page sends its camera.")
    ] = None,
    host: Annotated[str, Option(help="Any but a loopback address brings HTTPS and a token.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any that is free.")] = 8080,
    cert: Annotated[Path | None, Option(metavar="PEM", help="Your certificate, in place of a generated one.")] = None,
    key: Annotated[Path | None, Option(metavar="PEM", help="Its private key, if not in the same file.")] = None,
    ice_server: Annotated[
        list[str] | None, Option(metavar="URL", help="stun:HOST:PORT or turn:USER:PASSWORD@HOST:PORT. None by default.")
    ] = None,
    **options: Any,
) -> None:
    """Show live overlays in a browser."""
    from stream.live.server import Settings, serve

    tell = (lambda _: None) if options.pop("quiet") else say
    serve(Settings(source, host, port, cert, key, ice_server or []), Options(**options), tell)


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
    from stream.stills import detect_images, drawing_names
    from textdet.images import list_images

    quiet, force, images = options.pop("quiet"), options.pop("force"), list_images(inputs)
    drawings, explanations = drawing_names(images, draw, ""), drawing_names(images, explain, ".stages")
    if output := None if output == STANDARD_OUTPUT else output:
        check_suffix(output, [".jsonl"])
    check_outputs([*([output] if output else []), *drawings, *explanations], images)
    with line_output(output, inputs, force=force) as file:
        results, counts = detect_images(images, drawings, explanations, Options(**options), force=force), []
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
@shared(*DETECTION)
def evaluate(
    inputs: Annotated[
        list[Path],
        Argument(metavar="FOLDER...|TRACKS.json...", help="Images with a gt_NAME.txt each, or track files."),
    ],
    truth: Annotated[
        list[Path] | None,
        Option(metavar="TRUTH.json", help="The true tracks: once for each track file, in order."),
    ] = None,
    **options: Any,
) -> None:
    """Score the detector on labelled images (DetEval, IoU 0.5), or track files against true ones (MOTA, IDF1)."""
    quiet, threads = options.pop("quiet"), options.pop("threads") or core_count()
    settings = Options(**options)
    if truth or inputs[0].suffix in (".json", ".jsonl", ".gz"):
        from stream.exports.truth import paired_frames
        from tracking.evaluation import score_tracks

        if settings != Options():
            raise TextdetError("track files are scored as they are; give the detector's options to `textdet track`")
        if not truth or len(truth) != len(inputs):
            raise TextdetError("give one --truth for each track file")
        scores = score_tracks(map(paired_frames, truth, inputs))
        print_table([("MOTA", "IDF1", "id switches", "missed", "false"), tuple(vars(scores).values())])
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


@app.command()
@shared("method")
def train(
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The model folder to write.")],
    photos: Annotated[
        list[Path] | None, Argument(metavar="[FOLDER]...", help="Images with a gt_NAME.txt each.")
    ] = None,
    fine_tune: Annotated[bool, Option("--fine-tune", help="Start from the shipped models, and train briefly.")] = False,
    models: Annotated[Path | None, Option(metavar="DIR", help="Fine-tune these models instead.")] = None,
    partly_labelled: Annotated[
        list[Path] | None, Option("--partial", metavar="FOLDER", help="Images in which some text has no label.")
    ] = None,
    dev: Annotated[
        list[Path] | None, Option(metavar="FOLDER", help="Other labelled images, on which to calibrate and choose.")
    ] = None,
    scenes: Annotated[int | None, Option(min=0, help="How many synthetic scenes to add.")] = None,
    region_epochs: Annotated[int | None, Option(min=1, help="Passes of the region network over all scenes.")] = None,
    line_rounds: Annotated[int | None, Option(min=1, help="Rounds of the line network, of 4,000 strips each.")] = None,
    seed: Annotated[int, Option(min=0)] = 0,
    threads: Threads = None,
    force: Force = False,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Train a method's models. If it is stopped, the same command goes on where it was."""
    from stream.claims import Output
    from stream.files import check_outputs
    from textdet.methods import method_module
    from textdet.runtime.models import SHIPPED
    from textdet.training.recipe import FINE_TUNING, FROM_NOTHING

    try:
        from textdet.training.run import train
    except ModuleNotFoundError as error:
        raise TextdetError(f'training needs {error.name}; in the source folder, run: pip install ".[train]"') from error
    method, start = options["method"], models or (SHIPPED if fine_tune else None)
    files = method_module(method).FILES
    check_outputs([output / name for name in files], [start / name for name in files] if start else [])
    for name in () if force else files:
        Output(output / name).check_replaceable([])
    given: dict[str, Any] = {"scenes": scenes, "region_epochs": region_epochs, "line_rounds": line_rounds, "seed": seed}
    recipe = replace(FINE_TUNING, method=method, start=str(start)) if start else FROM_NOTHING[method]
    recipe = replace(recipe, **{name: value for name, value in given.items() if value is not None})
    with progress_bar("reading labels", quiet=quiet) as update:
        report = lambda stage, done, total: update(stage, done, total, f"{done}/{total}")  # noqa: E731
        train(
            output,
            recipe,
            photos or [],
            partly_labelled or [],
            dev or [],
            threads=threads or core_count(),
            report=report,
        )
    if not quiet:
        say(f"trained -> {output}; use it with --models")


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
