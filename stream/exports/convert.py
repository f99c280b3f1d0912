"""A saved track file in another format, without detecting or tracking again."""

from contextlib import closing
from pathlib import Path

from stream.claims import Output, Outputs
from stream.exports.crop_folder import crop_saver
from stream.exports.loading import TrackFile, load_tracks, named_faults
from stream.exports.output import SUBTITLES, TrackOutput, format_of
from stream.files import STANDARD_OUTPUT, check_outputs, named_errors
from stream.options import Options, PathName
from textdet.errors import TextdetError


def needs_reading(saved: TrackFile, *, asked: bool = False) -> bool:
    """Unless reading is `asked` for, some text is enough, which the user may have typed in."""
    if saved.settings.get("read"):
        return False
    unread = {track["text"] is None for track in saved.store.entries("tracks")}
    return True in unread if asked else unread == {True}


def export_tracks(
    tracks: PathName,
    output: PathName | None = None,
    *,
    crops: PathName | None = None,
    read: bool = False,
    models: PathName | None = None,
    language: str | None = None,
    video: PathName | None = None,
    force: bool = False,
) -> None:
    """Write a track file as `output`, and each track's best crop into the folder `crops`.

    Crops, and words that have yet to be read, come from `video`: by default, the file that the tracks name. They are
    read with these `models`, in this `language`.
    """
    if output is None and crops is None:
        raise TextdetError("give an output, or a folder for crops")
    tracks, path = Path(tracks), Path(output) if output else None
    kind, files = format_of(path) if path else "", [path] if path and path != STANDARD_OUTPUT else []
    with named_errors(tracks):
        check_outputs(files, [tracks])
    with Outputs([tracks], force=force) as outputs, named_faults(tracks):
        scratch = outputs.claim(Output(files[0])) if files else None
        saved = load_tracks(tracks)
        read = (read or kind in SUBTITLES) and needs_reading(saved, asked=read)
        if read or kind in SUBTITLES or kind.startswith(".json"):
            saved.complete_lines()
        if crops or read:
            from stream.exports.revisit import find_video, revisit  # video libraries are slow to load

            found, parts = find_video(saved, tracks, Path(video) if video else None)
            check_outputs(files, parts)
            options = Options(read=read, models=models, language=language)
            revisit(saved, found, crop_saver(Path(crops), outputs) if crops else None, options)
        if path:
            with named_errors(path), closing(TrackOutput(scratch, kind, saved.head, final_text=True)) as file:
                for entry in saved.entries():
                    file.write(entry)
                file.finish({}, saved.tail)
        outputs.publish()
