"""Every source compiles against macOS's system headers, which Zig's compiler carries. This finds
what only glibc or Linux has. It links and runs nothing."""

import os
import platform
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from portability import ROOT, pip_install

pytestmark = pytest.mark.skipif(platform.system() != "Linux", reason="it takes Linux's libraries")

ZIG = "0.17.1"
LIBRARY_HEADERS = """curl fmt123.h jconfig.h jerror.h jmorecfg.h jpeglib.h json-c mpg123.h openssl
pcre2.h png.h pngconf.h pnglibconf.h sndfile.h soxr.h utf8proc.h zconf.h zlib.h"""
FLAGS = """-std=c11 -O0 -g0 -fno-sanitize=all -Wall -Wextra -Wpedantic -Werror -D_GNU_SOURCE
-Wno-missing-field-initializers -DOXP_VERSION_TEXT='"0"' -Isrc -Iinclude"""


def library_headers(folder):
    """Links to the libraries' headers alone, so that none of glibc's can stand in for macOS's."""
    for home in (Path("/usr/include"), Path(f"/usr/include/{platform.machine()}-linux-gnu")):
        for name in LIBRARY_HEADERS.split():
            for header in [*home.glob(f"{name}/*.h"), *filter(Path.is_file, [home / name])]:
                link = folder / header.relative_to(home)
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(header)
    return folder


@pytest.mark.parametrize(
    ("processor", "patterns"),
    [("aarch64", ["*/*.c"]), ("x86_64", ["os/*.c", "tensor/kernels*.c"])],
)
def test_the_sources_compile(tmp_path, processor, patterns):
    zig = pip_install(ROOT / f"build-zig-{ZIG}", f"ziglang=={ZIG}") / "ziglang/zig"
    compiler = (zig, "cc", "-target", f"{processor}-macos", *shlex.split(FLAGS))
    headers = library_headers(tmp_path / "include")
    env = {**os.environ, "ZIG_GLOBAL_CACHE_DIR": str(tmp_path / "cache")}

    def compile_one(source):
        made = tmp_path / f"{source.parent.name}-{source.stem}.o"
        command = [*compiler, "-isystem", headers, "-c", source, "-o", made]
        result = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, check=False)
        return result.stderr if result.returncode else made.read_bytes()[:4]

    sources = [source for pattern in patterns for source in (ROOT / "src").glob(pattern)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        assert set(pool.map(compile_one, sources)) == {b"\xcf\xfa\xed\xfe"}  # Mach-O's signature.
