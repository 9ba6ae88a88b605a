"""The `onnxpress` command, and `python -m onnxpress`."""

import os
import signal
import sys

from . import _places


def main() -> None:
    """Replaces this process with the program."""
    _places.point_at_runtime()
    # Python ignores these, and the program would inherit that: `onnxpress run … | head` must end.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    program = _places.program()
    try:
        os.execv(program, [str(program), *sys.argv[1:]])
    except OSError as error:
        sys.exit(
            f"onnxpress: cannot start {program}: {error.strerror}\n"
            "  Install the package again with pip."
        )


if __name__ == "__main__":
    main()
