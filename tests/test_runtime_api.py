"""src/runtime/ort_api.h against the official header, and libraries that must be refused."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

import small_graphs as small

SOURCES = Path(__file__).resolve().parents[1] / "src"
DECLARATIONS = (SOURCES / "runtime" / "ort_api.h").read_text()
TABLES = {"ort_api": "OrtApi", "ort_base": "OrtApiBase"}
CONSTANTS = {
    "ORT_LOG_FATAL": "ORT_LOGGING_LEVEL_FATAL",
    "ORT_PLAIN_ALLOCATOR": "OrtDeviceAllocator",
    "ORT_DEFAULT_MEMORY": "OrtMemTypeDefault",
}


def compile_c(*arguments):
    command = [*shlex.split(os.environ.get("CC", "cc")), "-std=c11", "-D_GNU_SOURCE"]
    result = subprocess.run(
        [*command, f"-I{SOURCES}", *arguments], capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stderr


def slots(table):
    """The name of every member that is not skipped."""
    body = re.search(rf"struct {table} {{(.*?)}} {table};", DECLARATIONS, re.DOTALL)[1]
    members = re.sub(r"/\*.*?\*/", "", body).split(";")[:-1]
    return [re.search(r"\*([A-Z]\w+)", member)[1] for member in members if "ORT_SKIP" not in member]


def test_slots_match_the_official_header(tmp_path):
    include = os.environ.get("ONNXRUNTIME_INCLUDE")
    if not include:
        pytest.skip("set ONNXRUNTIME_INCLUDE to a folder that holds onnxruntime_c_api.h")
    claims = [f"(int){ours} == (int){theirs}" for ours, theirs in CONSTANTS.items()]
    for ours, theirs in TABLES.items():
        assert slots(ours)
        for slot in slots(ours):
            claims.append(f"offsetof({ours}, {slot}) == offsetof({theirs}, {slot})")
            claims.append(
                f"__builtin_types_compatible_p(TYPE({ours}, {slot}), TYPE({theirs}, {slot}))"
            )
    lines = [
        "#include <onnxruntime_c_api.h>",
        '#include "runtime/ort_api.h"',
        "#define TYPE(table, slot) __typeof__(((table *)0)->slot)",
        *(f'_Static_assert({claim}, "{claim}");' for claim in claims),
    ]
    (tmp_path / "check.c").write_text("\n".join(lines) + "\n")
    compile_c("-fsyntax-only", "-isystem", include, tmp_path / "check.c")


@pytest.mark.parametrize("name", ["uint4", "uint2", "int2", "float8_e8m0"])
def test_types_that_it_numbers_in_its_own_way(onnxpress, tmp_path, name):
    if tuple(map(int, onnxruntime.__version__.split(".")[:2])) < (1, 32):
        pytest.skip("older releases of ONNX Runtime may lack these types")
    kind = getattr(onnx.TensorProto, name.upper().replace("_", ""))
    ports = [small.port("x", [8])], [onnx.helper.make_tensor_value_info("y", kind, [8])]
    graph = onnx.helper.make_graph([small.node("Cast", "x", "y", to=kind)], "cast", *ports)
    opsets = [onnx.helper.make_opsetid("", 25)]
    onnx.save(
        onnx.helper.make_model(graph, opset_imports=opsets, ir_version=13), tmp_path / "a.onnx"
    )
    np.savez(tmp_path / "x.npz", x=np.ones(8, np.float32))
    printed = onnxpress("run", tmp_path / "a.onnx", "--data", tmp_path / "x.npz").stdout
    assert printed.split() == ["y", name, "[8]"]


OPENER = """
#include <stdio.h>
#include "runtime/runtime.h"
int main(void)
{
    arena memory = {0};
    error err = {0};
    runtime_open(&memory, &err);
    printf("%s\\n%s\\n", err.message, err.hint);
}
"""

# Like the real one, it complains when it is asked for a table that it does not have.
OLD_LIBRARY = """
#include <stdio.h>
#include "runtime/ort_api.h"
static const struct OrtApi *get_api(uint32_t version) { fputs("too new", stderr); return NULL; }
static const char *get_version(void) { return "1.9.0"; }
const ort_base *OrtGetApiBase(void)
{
    static const ort_base base = {get_api, get_version};
    return &base;
}
"""


@pytest.fixture(scope="module")
def opener(tmp_path_factory):
    """A program that opens ONNX Runtime and prints the error."""
    folder = tmp_path_factory.mktemp("opener")
    (folder / "main.c").write_text(OPENER)
    parts = [*SOURCES.glob("base/*.c")]
    parts += [SOURCES / f"os/{name}.c" for name in ("loader", "path", "process")]
    parts += [SOURCES / "runtime/runtime.c", SOURCES / "runtime/search.c"]
    compile_c(folder / "main.c", *parts, "-ldl", "-o", folder / "opener")
    return folder / "opener"


@pytest.mark.parametrize(
    ("source", "message"),
    [(OLD_LIBRARY, "is ONNX Runtime 1.9.0, but 1.16"), ("int other;", "is not ONNX Runtime's")],
    ids=["too old", "another library"],
)
def test_an_unusable_library_is_named_quietly(opener, tmp_path, source, message):
    library = tmp_path.resolve() / "libonnxruntime.so"
    (tmp_path / "library.c").write_text(source)
    compile_c("-shared", "-fPIC", tmp_path / "library.c", "-o", library)
    environment = {**os.environ, "ONNXPRESS_ORT": str(library)}
    result = subprocess.run([opener], env=environment, capture_output=True, text=True, check=True)
    assert f"{library} {message}" in result.stdout
    assert "pip install" in result.stdout
    assert result.stderr == ""
