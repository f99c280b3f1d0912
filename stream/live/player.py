"""The server's own source, tracked on a thread while anybody watches."""

import asyncio
import threading
from collections.abc import Callable
from pathlib import Path

from stream.live.broadcast import Broadcast
from stream.live.feed import Feed
from stream.live.messages import live_entry
from stream.pipeline.concurrency import call_on
from stream.pipeline.realtime import Helpers, LiveTracker
from stream.video.addresses import is_file


class Player:
    def __init__(self, name: str, helpers: Helpers, tell: Callable[[str], None]) -> None:
        self._loop, self._tell = asyncio.get_running_loop(), tell
        self._feed = Feed(name, lambda trouble: call_on(self._loop, self._announce, trouble))
        source = self._feed.source
        self._tracker = LiveTracker(helpers, source.display.size, source.display.colours, source.name)
        shown = Path(source.name).name if is_file(name) else source.name  # our folders are no viewer's business
        self.broadcast = Broadcast(self._loop, shown, source.display, source.rate, helpers.options.label_kind)
        self.ended = asyncio.Event()
        self._thread = threading.Thread(target=self._run, name="textdet-broadcast", daemon=True)
        self._feed.start()
        self._thread.start()

    def _announce(self, trouble: str | None) -> None:
        self._tell(f"{self._feed.source.name}: " + (f"{trouble}; reopening" if trouble else "is back"))
        self.broadcast.announce(trouble)

    def _run(self) -> None:
        try:
            for frame, arrived in self._feed.frames:
                if self.broadcast.is_watched:
                    result = self._tracker.step(frame)
                    self.broadcast.show(frame, result, live_entry(result, self._tracker), arrived)
        finally:
            call_on(self._loop, self.ended.set)

    def close(self) -> None:
        self._feed.close()
        self._thread.join(0.5)
