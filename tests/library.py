"""The shared library through ctypes. These are the first release's layouts, which must last."""

import ctypes as c

import numpy as np
import onnx

OK, USAGE, VERIFICATION, CANCELLED = 0, 1, 9, 10
STEP_WRITE, STEP_VERIFY, STEP_CALIBRATE, STEP_WORK = 1, 2, 5, 11


class Error(c.Structure):
    _fields_ = (("status", c.c_int), ("message", c.c_char * 1024), ("hint", c.c_char * 512))


class Progress(c.Structure):
    _fields_ = (
        ("step", c.c_int),
        ("subject", c.c_char_p),
        ("done", c.c_uint64),
        ("total", c.c_uint64),
    )


Callback = c.CFUNCTYPE(c.c_bool, c.c_void_p, c.POINTER(Progress))


class ConvertOptions(c.Structure):
    _fields_ = (
        ("size", c.c_size_t),
        *((name, c.c_char_p) for name in ("output", "precisions", "task", "data")),
        *((name, c.c_double) for name in ("min_agreement", "max_error")),
        *((name, c.c_int) for name in ("opset", "threads", "padding")),
        *((name, c.c_bool) for name in ("external_data", "verify")),
        ("progress", Callback),
        ("user", c.c_void_p),
    )


class Text(c.Structure):
    _fields_ = (("bytes", c.c_char_p), ("length", c.c_size_t))


class Finding(c.Structure):
    _fields_ = (
        ("label", c.c_char_p),
        ("text", c.c_char_p),
        ("score", c.c_double),
        ("start", c.c_size_t),
        ("end", c.c_size_t),
    )


def convert(library, source, output, on_progress=lambda progress: True, size=None, data=None):
    """Gives the Error, whose status is 0 after success."""
    options, error = ConvertOptions(), Error()
    library.oxp_convert_options_init(c.byref(options), c.c_size_t(size or c.sizeof(options)))
    options.output = str(output).encode()
    options.data = data and str(data).encode()
    options.progress = Callback(lambda user, progress: on_progress(progress.contents))
    status = library.oxp_convert(str(source).encode(), c.byref(options), None, c.byref(error))
    assert status == error.status
    return error


def convert_damaging(library, source, output, damage):
    """Calls damage(path) on the int8 file each time it is written, just before it is verified."""

    def on_progress(progress):
        name = progress.subject.decode()
        if progress.step == STEP_VERIFY and "int8" in name and progress.done == 0:
            damage(output / ".onnxpress-staging" / name)
        return True

    return convert(library, source, output, on_progress)


def shuffle_one_matrix(path):
    """The file stays valid, and the codes of one of its products stay in range."""
    model = onnx.load(path)
    products = [node.input[1] for node in model.graph.node if node.op_type == "MatMulInteger"]
    tensor = next(t for t in model.graph.initializer if t.name == products[:4][-1])
    codes = np.frombuffer(tensor.raw_data, np.int8)
    tensor.raw_data = np.random.RandomState(0).permutation(codes).tobytes()
    onnx.save(model, path)
