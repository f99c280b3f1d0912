"""What one run over a video writes: its tracks, and perhaps a painted copy and crops."""

from contextlib import closing
from pathlib import Path

from stream.claims import Output, Outputs
from stream.exports.crop_folder import crop_saver
from stream.exports.entries import Entry, ended_entries, frame_entry, head_entry
from stream.exports.fingerprint import fingerprint
from stream.exports.output import TrackOutput, format_of
from stream.files import STANDARD_OUTPUT, named_errors
from stream.options import Options
from stream.pipeline.crops import BestCrops
from stream.pipeline.offline import Pipeline
from stream.render.drawing import Overlay
from stream.render.writer import VideoWriter
from stream.results import FrameResult, Summary
from stream.video.source import Frame, Source


class OutputFiles:
    """Their names are claimed at once, before any models are loaded. `outputs` closes what is opened here."""

    def __init__(self, outputs: Outputs, video: Path | None, tracks: Path, crops: Path | None) -> None:
        self._outputs, self._video, self._tracks = outputs, video, tracks
        paths = [path for path in (video, tracks) if path and path != STANDARD_OUTPUT]
        self._scratches = {path: outputs.claim(Output(path)) for path in paths}
        self._keep_crop = crop_saver(crops, outputs) if crops else None
        self._words: list[Entry] = []  # of the last frame

    def open(self, source: Source, pipeline: Pipeline, options: Options) -> None:
        head = head_entry(source.name, source.display.size, float(source.rate), pipeline.searcher.settings)
        if source.is_file:
            head["video"]["fingerprint"] = fingerprint(source.files)
        self._reporter = pipeline.reporter
        self._crops = BestCrops(source.display.colours, self._keep_crop) if self._keep_crop else None
        self._track_file = TrackOutput(self._scratches.get(self._tracks), format_of(self._tracks), head)
        self._outputs.enter_context(closing(self._track_file))
        if self._video:
            with named_errors(self._video):
                paint = Overlay(options.label_kind).paint
                self._writer = VideoWriter(self._scratches[self._video], source, options.start, paint)
            self._outputs.enter_context(closing(self._writer))

    def write(self, frame: Frame, result: FrameResult) -> None:
        if self._video:
            with named_errors(self._video):
                self._writer.write(frame, result)
        if self._crops:
            self._crops.look(frame.planes, frame.time, result.words.tracks.tolist(), result.words.quads)
            self._crops.finish(track.track for track in result.ended)
        entry = frame_entry(result, None if result.changed else self._words)
        self._words = entry["words"]
        with named_errors(self._tracks):
            self._track_file.write(entry)

    def finish(self, summary: Summary) -> None:
        if self._video:
            with named_errors(self._video):
                self._writer.finish()
        tracks, lines = self._reporter.close()
        if self._crops:
            self._crops.finish(track.track for track in tracks)
        with named_errors(self._tracks):
            self._track_file.finish(
                ended_entries(tracks, lines), {"complete": summary.complete, "skipped": summary.skipped}
            )
        if summary.complete:
            self._outputs.publish()
            summary.outputs += self._scratches
        else:
            partial_names = self._outputs.set_aside("partial")
            summary.outputs += [partial_names[path] for path in self._scratches]
