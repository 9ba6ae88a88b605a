"""The structs and enums of onnxpress.h that the package uses, under their C names.

tests/test_python_binding.py holds them to the header."""

import ctypes as c
import enum


class Status(enum.IntEnum):
    OK = 0
    ERROR_USAGE = 1
    ERROR_INPUT = 2
    ERROR_UNSUPPORTED = 3
    ERROR_NOT_FOUND = 4
    ERROR_IO = 5
    ERROR_NETWORK = 6
    ERROR_MEMORY = 7
    ERROR_RUNTIME = 8
    ERROR_VERIFICATION = 9
    ERROR_CANCELLED = 10
    ERROR_INTERNAL = 11


# The words for each enum's values, in order. None stands for the default. The last step, "work",
# is left out, since it has nothing to tell a listener.
STEPS = (
    "download",
    "write",
    "verify",
    "detail",
    "warning",
    "calibrate",
    "evaluate",
    "resample",
    "load",
    "time",
    "profile",
)
PADDINGS = (None, "skip", "keep")
TEXT_FLAVOURS = (None, "string", "bytes")
NO_ANSWERS = (None, "allow", "never")
VERDICTS = ("not verified", "verified", "rejected")
MODALITIES = ("text", "audio", "image")


def fields(kind: type, names: str) -> list[tuple[str, type]]:
    return [(name, kind) for name in names.split()]


class oxp_error(c.Structure):
    _fields_ = (("status", c.c_int), ("message", c.c_char * 1024), ("hint", c.c_char * 512))


class oxp_progress(c.Structure):
    _fields_ = (("step", c.c_int), ("subject", c.c_char_p), *fields(c.c_uint64, "done total"))


oxp_progress_callback = c.CFUNCTYPE(c.c_bool, c.c_void_p, c.POINTER(oxp_progress))
LISTENER = (("progress", oxp_progress_callback), ("user", c.c_void_p))
COLUMNS = fields(c.c_char_p, "text_column pair_column label_column")


class oxp_convert_options(c.Structure):
    _fields_ = (
        ("size", c.c_size_t),
        *fields(c.c_char_p, "output precisions task data"),
        *fields(c.c_double, "min_agreement max_error"),
        *fields(c.c_int, "opset threads padding"),
        *fields(c.c_bool, "external_data verify"),
        *LISTENER,
        *fields(c.c_char_p, "inputs outputs rename fix op_types exclude"),
        ("block_size", c.c_size_t),
        *fields(c.c_bool, "fp16_io calibrate"),
        ("least_opset", c.c_int),
        ("shapes", c.c_char_p),
        *COLUMNS,
        *fields(c.c_char_p, "calibration calibration_method"),
        *fields(c.c_int, "text_io no_answer max_length overlap"),
        ("tokenizer", c.c_char_p),
        *fields(c.POINTER(c.c_char_p), "only_nodes float_nodes float_op_types"),
    )


class oxp_file(c.Structure):
    _fields_ = (
        *fields(c.c_char_p, "path precision"),
        ("bytes", c.c_uint64),
        ("verdict", c.c_int),
        ("reason", c.c_char_p),
        *fields(c.c_double, "agreement error milliseconds_per_text"),
        ("opset", c.c_int64),
        ("text_io", c.c_int),
        *fields(c.c_size_t, "ids_compared answers_compared"),
    )


class oxp_summary(c.Structure):
    _fields_ = (
        *fields(c.c_char_p, "folder model_type task"),
        ("parameters", c.c_uint64),
        *fields(c.c_size_t, "file_count samples"),
        ("sample_origin", c.c_char_p),
        *fields(c.c_bool, "agreement_is_cosine takes_text synthetic agreement_is_of_frames"),
    )


class oxp_port(c.Structure):
    _fields_ = fields(c.c_char_p, "name type shape")


class oxp_onnx_options(c.Structure):
    _fields_ = (("size", c.c_size_t), ("check", c.c_bool), *LISTENER)


class oxp_onnx_summary(c.Structure):
    _fields_ = (
        ("producer", c.c_char_p),
        *fields(c.c_int64, "ir_version opset"),
        *fields(c.c_char_p, "oldest_runtime loaded_by"),
    )


class oxp_text(c.Structure):
    _fields_ = (("bytes", c.c_char_p), ("length", c.c_size_t))


class oxp_model_options(c.Structure):
    _fields_ = (
        ("size", c.c_size_t),
        *fields(c.c_char_p, "precision task"),
        ("threads", c.c_int),
        *LISTENER,
    )


class oxp_finding(c.Structure):
    _fields_ = (
        *fields(c.c_char_p, "label text"),
        ("score", c.c_double),
        *fields(c.c_size_t, "start end"),
    )


class oxp_run_options(c.Structure):
    _fields_ = (
        ("size", c.c_size_t),
        ("candidates", c.POINTER(c.c_char_p)),
        ("candidate_count", c.c_size_t),
        ("hypothesis", c.c_char_p),
        ("multi_label", c.c_bool),
        ("no_answer", c.c_int),
    )


class oxp_compare_options(c.Structure):
    _fields_ = (
        ("size", c.c_size_t),
        *fields(c.c_char_p, "data shapes"),
        *fields(c.c_double, "rtol atol max_error"),
        ("threads", c.c_int),
        *LISTENER,
        *COLUMNS,
    )


class oxp_comparison_summary(c.Structure):
    _fields_ = (
        *fields(c.c_bool, "agrees has_tolerance"),
        ("samples", c.c_size_t),
        ("sample_origin", c.c_char_p),
        ("synthetic", c.c_bool),
        ("task", c.c_char_p),
        ("agreement", c.c_double),
        ("agreement_is_cosine", c.c_bool),
    )


class oxp_difference(c.Structure):
    _fields_ = (
        *fields(c.c_char_p, "name reference_name"),
        ("agrees", c.c_bool),
        *fields(c.c_double, "error largest"),
        *fields(c.c_uint64, "elements out_of_tolerance"),
    )
