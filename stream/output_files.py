"""The annotated video and the tracks of one run."""

from contextlib import ExitStack
from pathlib import Path

from stream.exports.entries import frame_entry, head_entry
from stream.exports.output import TrackOutput, format_of
from stream.outputs import STANDARD_OUTPUT, named_errors, partial_name
from stream.pipeline import Pipeline
from stream.results import FrameResult, Summary
from stream.source import Frame, Source
from stream.video_file import VideoFile
from textdet.atomic import publish, scratch_beside


class OutputFiles:
    """They are written under hidden names, and given their own only when whole."""

    def __init__(self, stack: ExitStack, output: Path | None, tracks: Path) -> None:
        self._stack, self._output, self._tracks = stack, output, tracks
        self.scratches: dict[Path, Path] = {}
        for path in output, tracks:
            if path and path != STANDARD_OUTPUT:
                with named_errors(path):
                    self.scratches[path] = stack.enter_context(scratch_beside(path))

    def open(self, source: Source, pipeline: Pipeline, start: float) -> None:
        head = head_entry(source.name, source.display.size, float(source.rate), pipeline.searcher.settings)
        self._reporter = pipeline.reporter
        self._track_file = TrackOutput(self.scratches.get(self._tracks), format_of(self._tracks), head)
        self._stack.callback(self._track_file.close)
        if self._output:
            with named_errors(self._output):
                self._video_file = VideoFile(self.scratches[self._output], source, start)
            self._stack.callback(self._video_file.close)

    def write(self, frame: Frame, result: FrameResult) -> None:
        if self._output:
            with named_errors(self._output):
                self._video_file.write(frame, result)
        with named_errors(self._tracks):
            self._track_file.write(frame_entry(result))

    def finish(self, summary: Summary) -> None:
        if self._output:
            with named_errors(self._output):
                self._video_file.finish()
        still_open = [vars(track) for track in self._reporter.close()]
        with named_errors(self._tracks):
            self._track_file.finish(still_open, {"complete": summary.complete, "skipped": summary.skipped})
        for path, scratch in self.scratches.items():
            summary.outputs.append(path if summary.complete else partial_name(path))
            with named_errors(path):
                publish(scratch, summary.outputs[-1])
