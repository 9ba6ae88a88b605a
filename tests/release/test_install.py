"""`cmake --install` and the .deb, from the build folder of the program under test."""

import os
import re
import shlex
import shutil

import pytest
from installing import (
    CASE,
    VERSION,
    bare_environment,
    check_program,
    execute,
    needed_libraries,
    output_of,
)

import tiny
from conftest import ROOT, wheel_library

SONAME = "libonnxpress.so.0"
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
COMPILERS = {"c": ["cc", "-std=c11"], "c++": ["c++", "-std=c++11"]}
each_language = pytest.mark.parametrize("language", COMPILERS)
each_linkage = pytest.mark.parametrize("linkage", ["shared", "static"])


@pytest.fixture(scope="module")
def prefix(onnxpress, tmp_path_factory):
    """Moved after the installation, so nothing can depend on where it was put."""
    root = tmp_path_factory.mktemp("install")
    execute("cmake", "--install", onnxpress.path.parent, "--prefix", root / "first")
    return (root / "first").rename(root / "moved")


@pytest.fixture(scope="module")
def libdir(prefix):
    return next(prefix.rglob(SONAME)).parent


def pkg_config(libdir, *arguments):
    env = os.environ | {"PKG_CONFIG_PATH": libdir / "pkgconfig"}
    return shlex.split(output_of("pkg-config", *arguments, env=env))


def defined_symbols(*arguments):
    lines = output_of("nm", "--defined-only", *arguments).splitlines()
    return {fields[2] for fields in map(str.split, lines) if len(fields) == 3}


def check_example(program, linkage, libdir, checkpoint):
    assert (SONAME in needed_libraries(program)) == (linkage == "shared")
    folder = program.parent
    rows = [row for row in tiny.answers(CASE) if set(row["input"]) == {"text"}]
    env = bare_environment(folder) | {"ONNXPRESS_ORT": wheel_library(), "LD_LIBRARY_PATH": libdir}
    texts = [row["input"]["text"] for row in rows]
    lines = output_of(program, checkpoint(CASE), folder / "out", *texts, env=env).splitlines()
    answers = [{"label": line.split()[0], "score": float(line.split()[1])} for line in lines]
    assert answers == tiny.close([row["output"] for row in rows], 2e-4)


def test_program(prefix, checkpoint, tmp_path):
    check_program(prefix / "bin/onnxpress", checkpoint, tmp_path, ONNXPRESS_ORT=wheel_library())


@pytest.mark.parametrize(
    ("path", "command"),
    [
        ("man/man1/onnxpress.1", "manual"),
        ("bash-completion/completions/onnxpress.bash", "completion bash"),
        ("zsh/site-functions/_onnxpress", "completion zsh"),
    ],
)
def test_manuals(onnxpress, prefix, path, command):
    text = (prefix / "share" / path).read_text()
    assert "quantize" in text
    assert text == onnxpress(*command.split()).stdout


def test_libraries_offer_the_header_and_nothing_else(prefix, libdir):
    header = (prefix / "include/onnxpress.h").read_text()
    declared = set(re.findall(r"^OXP_API [^(]*\b(oxp_\w+)\(", header, re.MULTILINE))
    assert defined_symbols("--dynamic", libdir / "libonnxpress.so") == declared
    assert defined_symbols("--extern-only", libdir / "libonnxpress.a") == declared


def test_pkg_config_version(libdir):
    assert pkg_config(libdir, "--modversion", "onnxpress", "onnxpress-static") == [VERSION] * 2


@each_language
@each_linkage
def test_example_with_pkg_config(libdir, checkpoint, tmp_path, language, linkage):
    module = "onnxpress" if linkage == "shared" else "onnxpress-static"
    flags = pkg_config(libdir, "--cflags", "--libs", module)
    source = ["-x", language, ROOT / "examples/classify.c", "-x", "none"]
    execute(*COMPILERS[language], *STRICT, *source, *flags, "-o", tmp_path / "classify")
    check_example(tmp_path / "classify", linkage, libdir, checkpoint)


@each_language
@each_linkage
def test_example_with_cmake(prefix, libdir, checkpoint, tmp_path, language, linkage):
    options = {"CMAKE_PREFIX_PATH": prefix, "AS_CXX": language == "c++"}
    options["STATIC"] = linkage == "static"
    flags = [f"-D{name}={value}" for name, value in options.items()]
    execute("cmake", "-S", ROOT / "examples", "-B", tmp_path, *flags)
    execute("cmake", "--build", tmp_path)
    check_example(tmp_path / "classify", linkage, libdir, checkpoint)


def test_a_user_may_define_every_inner_name(libdir, checkpoint, tmp_path):
    """Their functions neither clash with the static library's nor replace them."""
    names = defined_symbols(libdir / "libonnxpress.a")
    inner = {name for name in names if re.fullmatch(r"(arena|path|file|json)_[a-z_]+", name)}
    assert "path_join" in inner
    own = tmp_path / "own.c"
    own.write_text("".join(f"void {name}(void) {{ __builtin_trap(); }}\n" for name in inner))
    flags = pkg_config(libdir, "--cflags", "--libs", "onnxpress-static")
    execute("cc", ROOT / "examples/classify.c", own, *flags, "-o", tmp_path / "classify")
    check_example(tmp_path / "classify", "static", libdir, checkpoint)


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="no Debian packaging tools")
def test_deb(onnxpress, checkpoint, tmp_path):
    execute("cpack", "--config", onnxpress.path.parent / "CPackConfig.cmake", "-B", tmp_path)
    (package,) = tmp_path.glob(f"onnxpress_{VERSION}_*.deb")
    execute("dpkg-deb", "--extract", package, tmp_path / "root")
    usr = tmp_path / "root/usr"
    check_program(usr / "bin/onnxpress", checkpoint, tmp_path, ONNXPRESS_ORT=wheel_library())
    for path in (
        "include/onnxpress.h",
        "share/doc/onnxpress/copyright",
        "share/man/man1/onnxpress.1.gz",
        "share/zsh/vendor-completions/_onnxpress",
    ):
        assert (usr / path).is_file()

    depends = output_of("dpkg-deb", "--field", package, "Depends")
    names = {clause.split()[0] for clause in depends.split(",")}
    assert "ca-certificates" in names
    architecture = output_of("dpkg", "--print-architecture").strip()
    libraries = [f"{name}:{architecture}" for name in names - {"ca-certificates"}]
    provided = {os.path.basename(p) for p in output_of("dpkg", "--listfiles", *libraries).split()}
    for binary in (usr / "bin/onnxpress", next(usr.rglob(SONAME))):
        assert set(needed_libraries(binary)) <= provided
