"""A second pass over a video whose tracks are known, to read them or to cut them out."""

from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import fields
from pathlib import Path

import numpy as np

from stream.exports.crop_folder import CropSaver
from stream.exports.entries import Entry
from stream.exports.fingerprint import fingerprint
from stream.exports.line_entries import with_words_text
from stream.exports.loading import TrackFile
from stream.options import Options, core_count
from stream.pipeline.crops import BestCrops
from stream.pipeline.reading import Transcriber, transcriber_for
from stream.video.local_files import local_input
from stream.video.source import Frame, Source
from textdet.errors import TextdetError
from textdet.words import Words
from tracking.results import LineSummary

SAME_TIME = 1e-3  # seconds


def _other_video(video: object, sign: str) -> TextdetError:
    return TextdetError(f"{video}: is not the video that the tracks came from ({sign}); name that with --video")


def find_video(saved: TrackFile, tracks: Path, given: Path | None) -> tuple[Path, list[Path]]:
    """The video and the files that it consists of. It is looked for beside the track file, and then from here."""
    named, known = Path(saved.video["source"]), saved.video.get("fingerprint")
    places = [given] if given else [tracks.parent / named, tracks.parent / named.name, named]
    found = {}
    for place in places:
        with suppress(OSError, TextdetError):
            if all(map(Path.is_file, files := local_input(place).files)):
                found[place] = files
    if not found:
        raise TextdetError(
            f"{places[-1]}: not found; reading words and saving crops need the video, so name it with --video"
        )
    for place, files in found.items():
        if known in (None, fingerprint(files)):
            return place, files
    raise _other_video(next(iter(found)), "its fingerprint differs")


def _paired(saved: TrackFile, source: Source, video: Path) -> Iterator[tuple[Entry, Frame]]:
    """Each saved frame with its picture. For a file with no fingerprint, size and times are all there is to check."""
    if source.display.size != (saved.video["width"], saved.video["height"]):
        raise _other_video(video, "its size differs")
    frames = source.frames(saved.frames[0]["time"])
    for entry in saved.entries():
        frame = next((frame for frame in frames if frame.time > entry["time"] - SAME_TIME), None)
        if frame is None or frame.index != entry["frame"] or frame.time > entry["time"] + SAME_TIME:
            raise _other_video(video, f"it has no frame {entry['frame']} at {entry['time']} s")
        yield entry, frame
    ran_to_the_end = saved.complete and saved.settings.get("end") is None
    if "fingerprint" not in saved.video and ran_to_the_end and next(frames, None):
        raise _other_video(video, "it goes on after their last frame, and they are marked complete")


class _Reading:
    """Gives text to the saved tracks and lines that have none."""

    def __init__(self, saved: TrackFile, transcriber: Transcriber) -> None:
        self._store, self._transcriber = saved.store, transcriber
        self._needed, self._ended, self._typed = set[int](), set[int](), set[int]()

    def step(self, entry: Entry, frame: Frame, tracks: np.ndarray, words: Words) -> None:
        self._transcriber.look(frame.planes, frame.time, tracks, words)
        self._needed.update(tracks.tolist())
        for line in entry["ended_lines"]:
            self._transcriber.finish(summary := LineSummary(**{f.name: line[f.name] for f in fields(LineSummary)}))
            self._store.put("lines", line["line"], line if line["text"] else line | vars(summary))
        for track in entry["ended"]:
            self._ended.add(track["track"])
            if track["text"] is None:
                text, score = self._transcriber.text(track["track"])
                self._store.put("tracks", track["track"], track | {"text": text, "text_score": score})
            else:
                self._typed.add(track["track"])
        if done := self._ended.intersection(track for line in entry["ended_lines"] for track in line["tracks"]):
            self._needed, self._ended = self._needed - done, self._ended - done
            self._transcriber.keep_only(self._needed)

    def finish(self) -> None:
        for line in [line for line in self._store.entries("lines") if self._typed.intersection(line["tracks"])]:
            self._store.put("lines", line["line"], with_words_text(line, self._store))


def revisit(saved: TrackFile, video: Path, keep: CropSaver | None, options: Options) -> None:
    with closing(Source(video.absolute(), threads=core_count())) as source:
        crops = BestCrops(source.display.colours, keep) if keep else None
        transcriber = transcriber_for(options, source.display.colours)
        reading = _Reading(saved, transcriber) if transcriber else None
        for entry, frame in _paired(saved, source, video):
            names = "track", "quad", "score", "line"
            tracks, *columns = (np.array([word[name] for word in entry["words"]]) for name in names)
            words = Words(*columns)
            if crops:
                crops.look(frame.planes, frame.time, tracks.tolist(), words.quads)
                crops.finish(track["track"] for track in entry["ended"])
            if reading:
                reading.step(entry, frame, tracks, words)
    if reading:
        reading.finish()
        saved.settings["read"] = True
