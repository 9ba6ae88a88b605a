"""A line of progress that is drawn over itself, which terminals and notebooks both can show."""

import os
import sys
import time
import unicodedata

from ._results import Progress

CELLS = 20
SECONDS_BETWEEN_DRAWS = 0.1
VERBS = {
    "download": "downloading",
    "write": "writing",
    "calibrate": "calibrating",
    "verify": "verifying",
}


def someone_watches() -> bool:
    # Jupyter, Colab and the editors that use their kernel all replace the stream with its own.
    in_notebook = any(kind.__module__.startswith("ipykernel") for kind in type(sys.stderr).__mro__)
    try:
        return in_notebook or sys.stderr.isatty()
    except (AttributeError, ValueError):  # There is no stream, or it is closed.
        return False


def room() -> int:
    """A line that wraps could not be drawn over."""
    try:
        return (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1
    except (AttributeError, OSError, ValueError):
        return 79


def columns(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def describe(progress: Progress) -> str:
    counts = [progress.done, progress.total] if progress.total else [progress.done]
    if progress.step in ("download", "write"):
        amount = " of ".join(f"{count / 1e6:.0f}" for count in counts) + " MB"
    else:
        amount = " of ".join(map(str, counts))
    filled = min(CELLS * progress.done // progress.total, CELLS) if progress.total else 0
    verb = VERBS.get(progress.step, progress.step)
    return f"{verb} {progress.subject} [{'#' * filled:-<{CELLS}}] {amount}"


class Bar:
    """Erases with spaces, since notebooks know no escape sequence for that."""

    def __init__(self) -> None:
        self.width = 0
        self.drawn_at = 0.0
        self.topic = ("", "")

    def __call__(self, progress: Progress) -> None:
        now, topic = time.monotonic(), (progress.step, progress.subject)
        if topic == self.topic and now - self.drawn_at < SECONDS_BETWEEN_DRAWS:
            return
        self.drawn_at, self.topic = now, topic
        most = room()
        line = describe(progress)[:most]
        while columns(line) > most:
            line = line[:-1]
        erased, self.width = self.width, columns(line)
        print("\r" + line + " " * (erased - self.width), end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self.width:
            print("\r" + " " * self.width + "\r", end="", file=sys.stderr, flush=True)
        self.width = 0
