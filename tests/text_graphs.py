"""A tokenizer that `text-io` wrote alone, run on ONNX Runtime and compared with the package's."""

import itertools
import json
import unicodedata

import numpy as np
import onnx
import onnxruntime
import pytest


class TextGraph:
    """A file of the bytes flavour."""

    def __init__(self, path):
        onnx.checker.check_model(path, full_check=True)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.path = path
        self.session = onnxruntime.InferenceSession(path, options)

    @staticmethod
    def feed(rows):
        """Rows are (text,) or (text, pair), as str or bytes."""
        rows = [[t.encode() if isinstance(t, str) else t for t in row] for row in rows]
        lengths = np.array([[len(text) for text in row] for row in rows], np.int64)
        width = int(lengths.max())
        data = b"".join(text.ljust(width, b"\0") for row in rows for text in row)
        padded = np.frombuffer(data, np.uint8).reshape(*lengths.shape, width)
        return {"input_bytes": padded, "input_lengths": lengths}

    def encode(self, rows):
        """For each row of one batch: its ids, type ids and byte offsets, without padding."""
        names = ["attention_mask", "input_ids", "token_type_ids", "offsets"]
        mask, ids, types, offsets = self.session.run(names, self.feed(rows))
        return [
            (ids[i, :n].tolist(), types[i, :n].tolist(), offsets[i, :n].tolist())
            for i, n in enumerate(mask.sum(axis=1))
        ]

    def differences(self, reference, rows, batch=32):
        """Yields (row, got, wanted). Bytes that are not UTF-8 are not for this."""
        for _, group in itertools.groupby(rows, len):
            alike = list(group)
            for start in range(0, len(alike), batch):
                some = alike[start : start + batch]
                for row, got in zip(some, self.encode(some), strict=True):
                    if got != (wanted := expected(reference, row)):
                        yield row, got, wanted

    def check(self, reference, rows, batch=32):
        for row, got, wanted in self.differences(reference, rows, batch):
            pytest.fail(f"{row!a} gives\n{got}, not\n{wanted}")


def expected(reference, row):
    """What the package gives, with its offsets in bytes."""
    encoding = reference.encode(*row)
    places = [[0, *itertools.accumulate(len(c.encode()) for c in text)] for text in row]
    offsets = [
        [0, 0] if sequence is None else [places[sequence][at] for at in span]
        for sequence, span in zip(encoding.sequence_ids, encoding.offsets)
    ]
    return encoding.ids, encoding.type_ids, offsets


def shared_texts(shared):
    """Every line or JSON string of the shared data, as it is and in NFD."""
    texts = []
    for path in sorted((shared / "data").glob("*.*")):
        for line in path.read_text(encoding="utf-8").split("\n"):
            values = json.loads(line).values() if path.suffix == ".jsonl" and line else [line]
            for value in values:
                texts += [v for v in (value if isinstance(value, list) else [value]) if v == str(v)]
    texts += [unicodedata.normalize("NFD", text) for text in texts]
    return list(dict.fromkeys(texts))


@pytest.fixture
def text_graph(onnxpress, tmp_path):
    """text_graph(model, *options) gives the TextGraph of a checkpoint's tokenizer."""
    numbers = itertools.count()

    def make(model, *options):
        path = tmp_path / f"tokenizer_{next(numbers)}.onnx"
        onnxpress(
            "text-io", "--tokenizer", model, "-o", path, "--text-io", "bytes", "--quick", *options
        )
        return TextGraph(path)

    return make
