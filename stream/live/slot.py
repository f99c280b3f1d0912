"""A place for the newest of something, between two threads."""

import threading
from collections.abc import Iterator
from typing import Generic, TypeVar

T = TypeVar("T")


class Slot(Generic[T]):
    """A reader that falls behind misses items, so neither delay nor memory can build up."""

    def __init__(self) -> None:
        self._item: T | None = None
        self._changed, self._closed = threading.Condition(), False

    def put(self, item: T) -> None:
        with self._changed:
            self._item = item
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()

    def __iter__(self) -> Iterator[T]:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._item is not None or self._closed)
                item, self._item = self._item, None
            if item is None:
                return
            yield item
