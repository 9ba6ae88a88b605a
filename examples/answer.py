"""Answers a question with a file from `onnxpress convert MODEL --text-io string` or `bytes`.

Usage: answer.py MODEL_text.onnx QUESTION CONTEXT
"""

import sys

import numpy as np
import onnxruntime


def from_strings(session: onnxruntime.InferenceSession, texts: list[str]) -> tuple[str, float]:
    # dtype=object, since NumPy's own strings cannot hold NULs.
    text, score, _ = session.run(None, {"input_text": np.array([texts], dtype=object)})
    return text[0], score[0]


def from_bytes(session: onnxruntime.InferenceSession, texts: list[str]) -> tuple[str, float]:
    parts = [text.encode() for text in texts]
    lengths = np.array([[len(part) for part in parts]], dtype=np.int64)
    padded = np.array([[list(part.ljust(lengths.max(), b"\0")) for part in parts]], dtype=np.uint8)
    score, span = session.run(None, {"input_bytes": padded, "input_lengths": lengths})
    start, end = span[0]
    return parts[1][start:end].decode(), score[0]


def main() -> None:
    if len(sys.argv) != 4:
        raise SystemExit(__doc__)
    session = onnxruntime.InferenceSession(sys.argv[1], providers=["CPUExecutionProvider"])
    ask = from_strings if session.get_inputs()[0].name == "input_text" else from_bytes
    answer, score = ask(session, sys.argv[2:])
    print(f"{answer}\t{score:.4f}")


if __name__ == "__main__":
    main()
