"""Runs ONNX files with this Python's onnxruntime, for a test that has loaded another version.

Standard input is JSON: [[model, inputs.npz, outputs.npz], ...]. It prints the runtime's version.
"""

import functools
import json
import sys

import numpy as np
import onnxruntime


@functools.cache
def session(path):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


for path, inputs, outputs in json.load(sys.stdin):
    model, given = session(path), np.load(inputs)
    arrays = model.run(None, {port.name: given[port.name] for port in model.get_inputs()})
    np.savez(outputs, **{port.name: array for port, array in zip(model.get_outputs(), arrays)})
print(onnxruntime.__version__)
