"""A source read on its own thread, at its natural speed and for ever."""

import threading
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial

from stream.live.slot import Slot
from stream.options import PathName
from stream.video.addresses import STANDARD_INPUT
from stream.video.reconnect import endless_frames
from stream.video.source import Frame, Source
from textdet.errors import TextdetError

MAX_LAG = 0.5  # seconds. After a longer hold-up the clock starts afresh, rather than rush to catch up
MAX_LIVE_WAIT = 0.25  # a stream may come in bursts, which are spread out; but not at the price of more delay

Arrival = tuple[Frame, float]  # with the time of `time.monotonic` at which it came


class Feed:
    """A file loops, and a live source is reopened. `on_change` gets why it was lost, or None once it is back."""

    def __init__(self, name: PathName, on_change: Callable[[str | None], None] = lambda cause: None) -> None:
        if name == STANDARD_INPUT:
            raise TextdetError("standard input cannot be reopened; give a file, a stream's address or a camera")
        self._open, self._on_change = partial(Source, name, threads=2), on_change
        self.source, self.frames = self._open(), Slot[Arrival]()
        self.trouble: str | None = None
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._read, name="textdet-feed", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def _note(self, trouble: str | None) -> None:
        if trouble != self.trouble:
            self.trouble = trouble
            self._on_change(trouble)

    def _read(self) -> None:
        zero = -1e9  # when the source's time was 0
        longest = MAX_LIVE_WAIT if self.source.is_live else 1e9
        with closing(self.frames):
            for frame in endless_frames(self.source, self._open, self._stopped, on_loss=self._note):
                self._note(None)
                self.source.skipped.clear()  # nobody will ask, and this may run for months
                wait = zero + frame.time - time.monotonic()
                if wait < -MAX_LAG or wait > longest:
                    zero, wait = time.monotonic() - frame.time, 0
                self._stopped.wait(max(wait, 0))
                self.frames.put((frame, time.monotonic()))

    def close(self) -> None:
        self._stopped.set()
        self.frames.close()
        if self._thread.is_alive():
            self._thread.join(0.3)
        self.source.close()
