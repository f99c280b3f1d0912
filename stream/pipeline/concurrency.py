"""The plumbing of the pipeline: async generators that run ahead of their readers through bounded queues."""

import asyncio
import queue
import sys
import threading
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Generator, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import aclosing, asynccontextmanager, suppress
from threading import Thread
from typing import TypeVar

T = TypeVar("T")
MAX_BATCH_SECONDS = 0.1  # of waiting for a batch to fill


def call_on(loop: asyncio.AbstractEventLoop, function: Callable[..., object], *arguments: object) -> None:
    """From another thread. Nothing happens if the loop has been closed."""
    with suppress(RuntimeError):
        loop.call_soon_threadsafe(function, *arguments)


@asynccontextmanager
async def workers(count: int, name: str) -> AsyncIterator[Executor]:
    """Threads that have all finished by the end of the block, so that what they use can then be closed.

    If the block is stopped from outside, work that has not begun is dropped.
    """
    pool = ThreadPoolExecutor(count, f"textdet-{name}")
    try:
        yield pool
    except (asyncio.CancelledError, GeneratorExit):
        pool.shutdown(wait=False, cancel_futures=True)
        raise
    finally:
        await asyncio.to_thread(pool.shutdown)


async def in_batches(
    items: Iterator[T], name: str, size: int, finish: threading.Event | None = None
) -> AsyncGenerator[list[T], None]:
    """A blocking iterator, run on a thread of its own and a little ahead, in lists of up to `size`.

    It ends soon after `finish` is set, even if the iterator is waiting for input; that thread is then left behind.
    """
    ready: queue.Queue[list[T] | Exception] = queue.Queue(1)
    loop, arrived, stopped = asyncio.get_running_loop(), asyncio.Event(), threading.Event()

    def hand_over(item: list[T] | Exception) -> None:
        ready.put(item)
        call_on(loop, arrived.set)

    def fill() -> None:
        batch, began = [], time.monotonic()
        try:
            for item in items:
                batch.append(item)
                if len(batch) == size or time.monotonic() - began > MAX_BATCH_SECONDS:
                    hand_over(batch)
                    batch, began = [], time.monotonic()
                if stopped.is_set():
                    return
            hand_over(batch)
            hand_over(StopAsyncIteration())
        except Exception as error:
            hand_over(error)

    thread = Thread(target=fill, name=f"textdet-{name}", daemon=True)
    thread.start()
    try:
        while not (finish and finish.is_set() and ready.empty()):
            if ready.empty():
                with suppress(TimeoutError):
                    await asyncio.wait_for(arrived.wait(), 0.2)
                arrived.clear()
            elif isinstance(item := ready.get(), StopAsyncIteration):
                break
            elif isinstance(item, Exception):
                raise item
            elif item:
                yield item
    finally:
        stopped.set()
        for _ in range(10):
            with suppress(queue.Empty):
                ready.get_nowait()
            await asyncio.to_thread(thread.join, 0.05)


async def buffered(stage: AsyncGenerator[T, None], size: int) -> AsyncGenerator[T, None]:
    """Run `stage` as a task, up to `size` items ahead. Its error reaches the reader; closing the reader stops it."""
    waiting: asyncio.Queue[T | Exception] = asyncio.Queue(size)

    async def fill() -> None:
        try:
            async with aclosing(stage):
                async for item in stage:
                    await waiting.put(item)
            await waiting.put(StopAsyncIteration())
        except Exception as error:
            await waiting.put(error)

    task = asyncio.create_task(fill())
    try:
        while not isinstance(item := await waiting.get(), StopAsyncIteration):
            if isinstance(item, Exception):
                raise item
            yield item
    finally:
        task.cancel()
        await asyncio.wait([task])


def blocking(items: AsyncGenerator[T, None], finish: threading.Event | None = None) -> Generator[T, None, None]:
    """An async generator as a plain one. Its loop has its own thread, so this works inside a notebook's loop too.

    With `finish`, the first Ctrl-C only sets that.
    """
    loop = asyncio.new_event_loop()
    thread = Thread(target=loop.run_forever, name="textdet-loop", daemon=True)
    thread.start()
    reading: asyncio.Task[T | None] | None = None

    async def step() -> T | None:
        nonlocal reading
        reading = asyncio.current_task()
        return await anext(items, None)

    async def close() -> None:
        if reading and reading.cancel():  # Ctrl-C came while we waited
            await asyncio.wait([reading])
        await items.aclose()
        await loop.shutdown_default_executor()

    def wait(coming: Future[T | None]) -> T | None:
        try:
            return coming.result()
        except KeyboardInterrupt:
            if not finish or finish.is_set():
                raise
            finish.set()
            return coming.result()

    try:
        while (item := wait(asyncio.run_coroutine_threadsafe(step(), loop))) is not None:
            yield item
    finally:
        if not sys.is_finalizing():  # by then the loop's thread is frozen, and would never answer
            asyncio.run_coroutine_threadsafe(close(), loop).result()
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            loop.close()
