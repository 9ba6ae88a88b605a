"""Calling the library: its errors, warnings and progress, and Ctrl-C.

Python raises KeyboardInterrupt at any point of the main thread's code, and ctypes discards what a
callback raises, even before its first line. So a long call runs on a thread of its own, which no
signal handler interrupts, and its callback hands each event to the caller's thread."""

import logging
import queue
import sys
import threading
import warnings
from collections.abc import Callable
from concurrent.futures import Future
from types import FrameType
from typing import Any, TypeAlias, TypeVar

from ._bar import Bar, someone_watches
from ._errors import BY_STATUS, Error, OnnxpressWarning
from ._results import Progress
from ._structs import STEPS, oxp_error, oxp_progress_callback
from ._values import printable, text

Listener: TypeAlias = bool | Callable[[Progress], object] | None
Result = TypeVar("Result")

log = logging.getLogger("onnxpress")


def exception(failure: oxp_error) -> Error:
    return BY_STATUS.get(failure.status, Error)(text(failure.message), text(failure.hint))


def warn(message: str) -> None:
    """In the name of the code that called this package."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(printable(message), OnnxpressWarning, stacklevel=level)


class Relay:
    """Carries events from the library's thread, which waits to hear whether it may go on."""

    def __init__(self) -> None:
        self.events: queue.SimpleQueue[Progress | None] = queue.SimpleQueue()
        self.replies: queue.SimpleQueue[bool] = queue.SimpleQueue()
        self.stopped = False

    def send(self, _user: object, event: Any) -> bool:
        if self.stopped:
            return False
        p = event.contents
        if p.step >= len(STEPS):
            return True
        self.events.put(Progress(STEPS[p.step], text(p.subject or b""), p.done, p.total or None))
        return self.replies.get()

    def receive(self) -> Progress | None:
        """None when the work has ended."""
        while True:
            try:
                # Not every interrupt ends a wait: `_thread.interrupt_main` does not.
                return self.events.get(timeout=0.1)
            except queue.Empty:
                continue

    def stop(self) -> None:
        self.stopped = True
        self.replies.put(False)


def deliver(event: Progress, progress: Listener, bar: Bar) -> None:
    if event.step == "warning":
        bar.clear()
        warn(event.subject)
    elif event.step == "detail":
        if log.isEnabledFor(logging.DEBUG):
            bar.clear()
            log.debug("%s", event.subject)
    elif callable(progress):
        progress(event)
    elif progress:
        bar(event)


def watched(work: Callable[[], Result], options: Any, progress: Listener) -> Result:
    """Does work that calls the library with these options. An exception on this thread cancels it,
    and goes on once the library has cleaned up."""
    if progress is None:
        progress = someone_watches()
    if not (isinstance(progress, bool) or callable(progress)):
        raise TypeError(f"progress must be True, False or a function, not {progress!r}")
    relay, bar = Relay(), Bar()
    options.progress = oxp_progress_callback(relay.send)
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)
        relay.events.put(None)

    worker = threading.Thread(target=run, name="onnxpress")
    try:
        worker.start()
        while event := relay.receive():
            deliver(event, progress, bar)
            relay.replies.put(True)
    finally:
        relay.stop()
        if worker.is_alive():
            worker.join()
        bar.clear()
    return outcome.result()
