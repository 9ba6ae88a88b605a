"""What the libraries are given, and how near their answers must be to PyTorch's."""

from pathlib import Path

import numpy as np

import tiny

FP32, INT8 = "model.onnx", "model_int8.onnx"
# The relative L2 distance from PyTorch's outputs. For int8 it is what `convert` demands by default.
MOST_ERROR = {FP32: 1e-4, INT8: 0.1}

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"

LINES = (Path(__file__).parents[2] / "bench/sentences.txt").read_text("utf-8").splitlines()
# Longer than any of the models takes. Its subject keeps changing, so it matters where it is cut.
LONG = " ".join([*LINES, *LINES[:-9:-1]])
TEXTS = ["Not bad at all.", LONG, "Anna Berg opened a small market in Oslo last year.", "Yes"]
QUERY = "Who opened a market?"
PAIRS = [(QUERY, text) for text in TEXTS]


def assert_near(actual, expected, file, mask=None):
    error = tiny.relative_error(np.asarray(actual), np.asarray(expected), mask)
    assert error <= MOST_ERROR[file], f"{file} is {error:.2%} from PyTorch"


def assert_vectors_near(actual, expected, file):
    """Also each by itself, so that a text that is cut elsewhere cannot hide among the others."""
    assert_near(actual, expected, file)
    for ours, theirs in zip(np.asarray(actual), np.asarray(expected), strict=True):
        assert ours @ theirs / np.linalg.norm(ours) / np.linalg.norm(theirs) >= 0.99
