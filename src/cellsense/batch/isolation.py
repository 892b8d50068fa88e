"""Calls made in child processes, so that one that hangs, swells or crashes harms no other.

The children are plain subprocesses, not `multiprocessing`'s: a Dask worker may not start those,
and they would run the caller's script again.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any, TypeVar, cast

import psutil

from cellsense.batch.records import Status

Result = TypeVar("Result")

_POLL_SECONDS = 0.05
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


@dataclass(frozen=True)
class Limits:
    """What one call may use."""

    seconds: float
    megabytes: float


class StoppedError(Exception):
    """A call's process ended before it answered."""

    def __init__(self, status: Status, message: str) -> None:
        super().__init__(message)
        self.status = status


class _Child:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # Ctrl-C is the parent's to handle
        )
        self.requests = cast(IO[bytes], self.process.stdin)
        self.replies = cast(IO[bytes], self.process.stdout)
        self.overrun: StoppedError | None = None

    def call(self, function: Callable[[], Result], limits: Limits) -> Result:
        finished = threading.Event()
        watchdog = threading.Thread(target=self._watch, args=(limits, finished))
        try:
            _send(function, self.requests)
            pickle.load(self.replies)  # it has imported the function; now the clock starts
            watchdog.start()
            return cast(Result, pickle.load(self.replies))
        except (OSError, EOFError, pickle.UnpicklingError):
            crash = f"the process that read it died with exit code {self.process.wait()}"
            raise self.overrun or StoppedError(Status.CRASHED, crash) from None
        finally:
            finished.set()
            if watchdog.ident:
                watchdog.join()

    def _watch(self, limits: Limits, finished: threading.Event) -> None:
        deadline = time.monotonic() + limits.seconds
        while not (self.overrun or finished.wait(_POLL_SECONDS)):
            if time.monotonic() > deadline:
                self.overrun = StoppedError(
                    Status.TIMEOUT, f"it took over {limits.seconds:g} seconds"
                )
            elif self.megabytes() > limits.megabytes:
                self.overrun = StoppedError(Status.MEMORY, f"it took over {limits.megabytes:g} MB")
        if self.overrun:
            self.process.kill()

    def megabytes(self) -> float:
        try:
            return float(psutil.Process(self.process.pid).memory_info().rss / 1e6)
        except psutil.NoSuchProcess:
            return 0.0

    def close(self) -> None:
        self.process.kill()
        with suppress(BrokenPipeError):
            self.process.__exit__(None, None, None)


class Pool:
    """Children that are started as threads need them, and kept for the next call."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[_Child] = []
        self._busy: set[_Child] = set()

    def call(self, function: Callable[[], Result], limits: Limits) -> Result:
        """Call a function that pickles, in a child. Raise `StoppedError` if it does not return."""
        with self._lock:
            child = self._idle.pop() if self._idle else _Child()
            self._busy.add(child)
        try:
            return child.call(function, limits)
        finally:
            # Memory that one call leaves behind must not count against the next.
            is_spent = child.overrun or child.megabytes() > limits.megabytes / 2
            with self._lock:
                self._busy.remove(child)
                if is_spent or child.process.poll() is not None:
                    child.close()
                else:
                    self._idle.append(child)

    def release(self) -> None:
        """End the children that have no call."""
        with self._lock:
            while self._idle:
                self._idle.pop().close()

    def abort(self) -> None:
        """Stop the calls in progress."""
        with self._lock:
            for child in self._busy:
                child.process.kill()


def _send(message: Any, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def serve() -> None:
    """Answer the parent's calls, in the child."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not end up among the replies
    calls: queue.SimpleQueue[Callable[[], Any]] = queue.SimpleQueue()

    def listen() -> None:
        calls.put(pickle.load(sys.stdin.buffer))

    def answer() -> None:
        function = calls.get()
        _send(None, replies)
        _send(function(), replies)

    # Listening goes on during a call, so that the parent's death ends the call.
    threading.Thread(target=_repeat, args=(listen,)).start()
    _repeat(answer)


def _repeat(step: Callable[[], None]) -> None:
    """Repeat a step until it fails, then end the process, whatever its other thread is doing."""
    try:
        while True:
            step()
    except (EOFError, BrokenPipeError):  # the parent is gone
        os._exit(0)
    except BaseException:
        traceback.print_exc()
        os._exit(1)
