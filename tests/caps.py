"""Runs the program under caps on memory and CPU time, to show that a refusal is cheap."""

import os

from conftest import Program

SANITIZED_SLOWDOWN = 10


def is_sanitized(onnxpress):
    return "ONNXPRESS_OTHER" in os.environ or "asan" in onnxpress.path.parent.name


def capped(onnxpress, *args, mib=512, seconds=5, env=None, **options):
    """Runs as `onnxpress(*args, **options)` does. The cap is on address space, of which ASan
    reserves terabytes, so it gets none."""
    caps = f"ulimit -t {seconds} && ulimit -v {mib * 1024}"
    if is_sanitized(onnxpress):
        caps = f"ulimit -t {seconds * SANITIZED_SLOWDOWN}"
    # glibc reserves 64 MiB for each thread's heap, so the cap would depend on the number of cores.
    env = {"MALLOC_ARENA_MAX": 1, **(env or {})}
    script = f'{caps} && exec "$0" "$@"'
    return Program("/bin/sh")("-c", script, onnxpress.path, *args, env=env, **options)


def refused(onnxpress, *args, words, status=1, **options):
    """Asserts a refusal that has `words`, a text or several, and is not for lack of memory."""
    result = capped(onnxpress, *args, status=status, **options)
    for wanted in [words] if isinstance(words, str) else words:
        assert wanted in result.stderr, result.stderr
    assert "out of memory" not in result.stderr, result.stderr
    return result
