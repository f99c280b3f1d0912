"""Where the videos are worked on. Both places are executors, so the archive has one code path."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing, contextmanager, suppress
from queue import SimpleQueue
from typing import Any

from stream.cli.process import tune_process
from textdet.errors import TextdetError

CONNECT_SECONDS = 10
ANSWER_SECONDS = 60  # a scheduler that is silent for this long is lost

Room = Callable[[], int]  # how many videos may be under way at once


def _end_with_parent() -> None:
    """A parent that is killed can tell nobody."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _prepare_process() -> None:
    """Ctrl-C reaches the parent, which passes it on as SIGTERM, so that each worker is interrupted once."""
    tune_process()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    threading.Thread(target=_end_with_parent, name="textdet-parent", daemon=True).start()


class _Processes(ThreadPoolExecutor):
    """Each worker is a pool of its own, so that a video that crashes one takes no other video with it."""

    def __init__(self, count: int) -> None:
        super().__init__(count)
        self._idle: SimpleQueue[tuple[ProcessPoolExecutor, int] | None] = SimpleQueue()
        self.busy: set[int] = set()  # process ids
        for _ in range(count):
            self._idle.put(None)

    def submit(self, job: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        return super().submit(self._run, job, arguments, options)

    def _run(self, job: Callable[..., Any], arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
        worker = self._idle.get()
        try:
            if worker is None:
                pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _prepare_process)
                worker = pool, pool.submit(os.getpid).result()
            self.busy.add(pid := worker[1])
            try:
                return worker[0].submit(job, *arguments, **options).result()
            finally:
                self.busy.discard(pid)
        except BrokenProcessPool:
            worker = None
            raise
        finally:
            self._idle.put(worker)

    def close(self) -> None:
        for pid in list(self.busy):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM)
        self.shutdown(cancel_futures=True)
        while not self._idle.empty():
            if worker := self._idle.get():
                worker[0].shutdown()


@contextmanager
def local_executor(count: int) -> Iterator[tuple[Executor, Room]]:
    processes = _Processes(count)
    try:
        yield processes, lambda: count
    finally:
        processes.close()


@contextmanager
def cluster_executor(address: str) -> Iterator[tuple[Executor, Room]]:
    try:
        from distributed import Client
    except ModuleNotFoundError as error:
        raise TextdetError('a cluster needs Dask; in the source folder, run: pip install ".[dask]"') from error
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # it would print tracebacks of what we report
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise TextdetError(f"{address}: no Dask scheduler answers there") from error

    def room() -> int:
        return sum(client.nthreads(callback_timeout=ANSWER_SECONDS).values()) + 1

    with closing(client):
        try:
            yield client.get_executor(pure=False), room
        except Exception as error:
            # The client may have yet to notice. Once it has, its calls fail in many ways.
            if client.status == "running" and not isinstance(error, OSError | CancelledError):
                raise
            raise TextdetError(f"{address}: the Dask scheduler was lost; run this again to do the rest") from error
