"""Reading and running converted files with packages that share no code with onnxpress."""

import collections
import json

import numpy as np
import onnx
import onnxruntime

import tiny

FP32, INT8 = "onnx/model.onnx", "onnx/model_int8.onnx"


def session(path, optimized_path=None):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    if optimized_path:
        options.optimized_model_filepath = str(optimized_path)
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


def run(model, inputs):
    """{name: array} for a session or a path. Inputs that the graph lacks are left out."""
    if not isinstance(model, onnxruntime.InferenceSession):
        model = session(model)
    feed = {wanted.name: inputs[wanted.name] for wanted in model.get_inputs()}
    return dict(zip((output.name for output in model.get_outputs()), model.run(None, feed)))


def real_part(name, inputs, output):
    """Indexes what skipping padding must leave as it is, in an output of a tiny case."""
    if name in tiny.MEDIA_CASES:
        return ...
    real, case = inputs["attention_mask"] != 0, tiny.CASES[name]
    if output.shape[: real.ndim] == real.shape:
        return real
    # In these two, a padded token attends to other padding, and their classifiers read token 0.
    reads_padding = case.family.model_type in ("deberta-v2", "modernbert")
    return real[..., 0] if reads_padding else ...


def error_of(path, name):
    """From Transformers, over the real positions of all of a tiny case's recorded batches."""
    model = session(path)
    actual, expected = [], []
    for batch in tiny.batches(name).values():
        for key, array in run(model, batch.inputs).items():
            real = real_part(name, batch.inputs, array)
            actual.append(array[real].ravel())
            expected.append(batch.outputs[key][real].ravel())
    return tiny.relative_error(np.concatenate(actual), np.concatenate(expected))


def signature(values):
    """{name: (type, [dimension or symbol])} for a graph's inputs or outputs."""
    return {
        value.name: (
            onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type).name,
            [dim.dim_param or dim.dim_value for dim in value.type.tensor_type.shape.dim],
        )
        for value in values
    }


def operators(path):
    return collections.Counter(node.op_type for node in onnx.load(path).graph.node)


def constants(model):
    return {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in model.graph.initializer}


def report(folder):
    return json.loads((folder / "report.json").read_text(encoding="utf-8"))


def entries(folder):
    """The report's files by path."""
    return {entry["path"]: entry for entry in report(folder)["files"]}


def contents(folder):
    """{relative path: bytes} of every file, hidden ones included."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def halves(packed):
    return np.stack([packed & 15, packed >> 4], -1).reshape(len(packed), -1).astype(np.float32)


def decode_blocks(stored, name, suffix, columns):
    """As ONNX Runtime's description of MatMulNBits has it."""
    packed, scales = stored[f"{name}.{suffix}"], stored[f"{name}.scale"]
    zeros = (
        halves(stored[f"{name}.zero_point"])[:, : scales.shape[1], None] if suffix == "uint4" else 8
    )
    codes = halves(packed).reshape(*scales.shape, -1)
    return ((codes - zeros) * scales[..., None]).reshape(len(packed), -1)[:, :columns]
