"""The package's ctypes declarations, held to the header by the C compiler."""

import ctypes as c
import importlib
import os
import shlex
import subprocess

from package import SOURCE

structs = importlib.import_module("onnxpress._structs")
FUNCTIONS = importlib.import_module("onnxpress._library").FUNCTIONS

SCALARS = {c.c_bool: "bool", c.c_double: "double", c.c_float: "float", c.c_char: "char"}
SCALARS |= {c.c_int64: "int64_t", c.c_uint64: "uint64_t", c.c_char_p: "const char *"}

# An enum is compatible with int or with unsigned, as the compiler likes.
PRELUDE = """#include <onnxpress.h>
#define IS(value, type) _Generic((value), type: 1, default: 0)
#define IS_INT(value) (IS(value, int) || IS(value, unsigned))
"""


def compiles(lines):
    command = [*shlex.split(os.environ.get("CC", "cc")), "-std=c11", "-fsyntax-only", "-Werror"]
    command += ["-Wconversion", "-Wno-sign-conversion", f"-I{SOURCE.parent}/include", "-xc", "-"]
    source = PRELUDE + "\n".join(lines)
    result = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr


def holds(condition):
    return f'_Static_assert({condition}, "{condition}");'


def has_type(value, kind):
    if kind is c.c_int:
        return f"IS_INT({value})"
    if kind is c.c_size_t:
        return f"(IS({value}, size_t) || IS({value}, uint64_t))"
    if kind in SCALARS:
        return f"IS({value}, {SCALARS[kind]})"
    if issubclass(kind, c._Pointer):
        inner = kind._type_
        is_struct = issubclass(inner, c.Structure)
        return f"IS(*{value}, {inner.__name__})" if is_struct else has_type(f"*{value}", inner)
    return f"sizeof {value} == {c.sizeof(kind)}"


def test_structs_have_the_headers_sizes_offsets_and_types():
    kinds = [k for k in vars(structs).values() if isinstance(k, type(c.Structure))]
    assert structs.oxp_convert_options in kinds
    lines = []
    for kind in kinds:
        name = kind.__name__
        lines.append(holds(f"sizeof({name}) == {c.sizeof(kind)}"))
        for field, field_type in kind._fields_:
            lines.append(holds(f"offsetof({name}, {field}) == {getattr(kind, field).offset}"))
            lines.append(holds(has_type(f"(({name} *)0)->{field}", field_type)))
    compiles(lines)


def test_enums_have_the_headers_numbers():
    lines = [holds(f"OXP_{status.name} == {status.value}") for status in structs.Status]
    for prefix, words, default in [
        ("STEP_", structs.STEPS, None),
        ("PADDING_", structs.PADDINGS, "default"),
        ("TEXT_", structs.TEXT_FLAVOURS, "none"),
        ("NO_ANSWER_", structs.NO_ANSWERS, "default"),
        ("", structs.VERDICTS, None),
        ("MODALITY_", structs.MODALITIES, None),
    ]:
        names = [(word or default).upper().replace(" ", "_") for word in words]
        lines += [holds(f"OXP_{prefix}{name} == {i}") for i, name in enumerate(names)]
    compiles(lines)


def argument(kind):
    """An expression of that type. Python does not know one kind of handle from another."""
    if kind in (c.c_void_p, c.POINTER(c.c_void_p)):
        return "anything"
    if issubclass(kind, c._Pointer):
        return f"({SCALARS.get(kind._type_, kind._type_.__name__)} *)anything"
    return f"*({SCALARS.get(kind, kind.__name__)} *)anything"


def test_functions_take_and_give_what_the_header_says():
    lines = ["void calls(void *anything) {"]
    for name, (result, *arguments) in FUNCTIONS.items():
        call = f"{name}({', '.join(map(argument, arguments))})"
        lines.append(f"{call};")
        if result:
            lines.append(holds(has_type(call, result)))
    compiles([*lines, "}"])
