"""The script behind the layer rule of `make lint` must notice what it is there for."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).resolve().parent.parent / "scripts/check_layers.py"
HEADERS = ("base/error.h", "json/json.h", "os/file.h", "hub/hub.h", "cli/options.h")


@pytest.mark.parametrize(
    ("file", "include", "complaint"),
    [
        ("os/a.c", '"base/error.h"', None),
        ("os/a.c", '"os/file.h"', None),
        ("os/a.c", "<sys/stat.h>", None),
        ("cli/a.c", '"options.h"', None),
        ("cli/a.c", '"onnxpress.h"', None),
        ("os/a.c", '"json/json.h"', "json/ is not in an earlier row than os/"),
        ("os/a.h", "<hub/hub.h>", "hub/ is not in an earlier row than os/"),
        ("os/deep/a.c", '"../../hub/hub.h"', "hub/ is not in an earlier row than os/"),
        ("cli/a.c", '"base/error.h"', "cli/ sees only the public header"),
        ("hub/a.c", "<curl/curl.h>", None),
        ("cli/a.c", "<sys/ioctl.h>", None),
        ("hub/a.c", "<unistd.h>", "system calls belong in os/"),
        ("hub/a.c", '"dlfcn.h"', "system calls belong in os/"),
        ("cli/a.c", "<sys/mman.h>", "system calls belong in os/"),
        ("os/a.c", "<stdio.h>\nrename(a, b);", None),
        ("hub/a.c", "<stdio.h>\npath_rename(a, b);", None),
        ("hub/a.c", "<stdio.h>\nrename(a, b);", "calls rename"),
        ("new/a.c", "<stdio.h>", "has no row"),
    ],
)
def test_layer_rule(tmp_path, file, include, complaint):
    for name, text in {**dict.fromkeys(HEADERS, ""), file: f"#include {include}\n"}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    command = [sys.executable, SCRIPT, tmp_path]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == (1 if complaint else 0), result.stderr
    assert not complaint or (complaint in result.stderr and file in result.stderr)
