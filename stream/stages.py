"""The plumbing of the pipeline: async generators that run ahead of their readers through bounded queues."""

import asyncio
import sys
from collections.abc import AsyncGenerator, AsyncIterator, Generator, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import aclosing, asynccontextmanager
from threading import Thread
from typing import TypeVar

T = TypeVar("T")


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


async def in_thread(items: Iterator[T], name: str) -> AsyncGenerator[T, None]:
    """A blocking iterator, stepped on a thread of its own."""
    async with workers(1, name) as pool:
        while (item := await asyncio.wrap_future(pool.submit(next, items, None))) is not None:
            yield item


async def buffered(stage: AsyncGenerator[T, None], size: int) -> AsyncGenerator[T, None]:
    """Run `stage` as a task, up to `size` items ahead. Its error reaches the reader; closing the reader stops it."""
    queue: asyncio.Queue[T | Exception] = asyncio.Queue(size)

    async def fill() -> None:
        try:
            async with aclosing(stage):
                async for item in stage:
                    await queue.put(item)
            await queue.put(StopAsyncIteration())
        except Exception as error:
            await queue.put(error)

    task = asyncio.create_task(fill())
    try:
        while not isinstance(item := await queue.get(), StopAsyncIteration):
            if isinstance(item, Exception):
                raise item
            yield item
    finally:
        task.cancel()
        await asyncio.wait([task])


def blocking(items: AsyncGenerator[T, None]) -> Generator[T, None, None]:
    """An async generator as a plain one. Its loop has its own thread, so this works inside a notebook's loop too."""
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

    try:
        while (item := asyncio.run_coroutine_threadsafe(step(), loop).result()) is not None:
            yield item
    finally:
        if not sys.is_finalizing():  # by then the loop's thread is frozen, and would never answer
            asyncio.run_coroutine_threadsafe(close(), loop).result()
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            loop.close()
