"""Properties of seeded random graphs. ONNX's own package reads the files, and ONNX Runtime runs
them."""

import numpy as np
import onnx
import pytest

import optimizing
from conftest import Program
from random_graphs import RandomEncoder, RandomLayouts, RandomOpaque

MASK = np.array([[1, 1, 1, 1, 1], [1, 1, 0, 0, 0], [1, 0, 1, 0, 1], [0, 0, 1, 1, 1]])
IDS = np.random.default_rng(0).integers(0, RandomEncoder.WORDS, MASK.shape)


@pytest.fixture
def run_passes(onnxpress, tmp_path):
    """Gives {step: model} for the steps of unit/run_passes.c that change the file."""
    program = Program(onnxpress.path.parent / "tests/unit/run_passes")

    def run(model, *last):
        onnx.save(model, tmp_path / "given.onnx")
        changed, before = {}, None
        for step in program(tmp_path / "given.onnx", tmp_path, *last).stdout.split():
            if (content := (tmp_path / f"{step}.onnx").read_bytes()) != before:
                changed[step], before = onnx.load_from_string(content), content
        return changed

    return run


def store_tensors_one_way(message):
    """As raw bytes; and in an attribute without a name, which nothing could refer to."""
    for field, content in message.ListFields():
        if field.message_type:
            for item in [content] if hasattr(content, "ListFields") else content:
                if isinstance(item, onnx.TensorProto):
                    array = onnx.numpy_helper.to_array(item)
                    name = item.name if field.name == "initializer" else None
                    item.CopyFrom(onnx.numpy_helper.from_array(array, name))
                else:
                    store_tensors_one_way(item)
    return message


def test_a_graph_that_is_read_and_written_is_the_same(run_passes):
    for seed in range(40):
        model = RandomOpaque(seed).model()
        written = run_passes(model, "read")["read"]
        assert run_passes(written, "read")["read"] == written, seed
        assert store_tensors_one_way(written) == store_tensors_one_way(model), seed


@pytest.mark.parametrize("first", [0, 20, 40])
def test_layouts_give_the_same_after_each_pass(run_passes, first):
    feeds = [
        {"x": optimizing.normal(n, m, 4), "z": optimizing.normal(m, other, 1)}
        for n, m, other in [(3, 5, 2), (1, 1, 1), (4, 4, 45), (2, 1, 4)]
    ]
    for seed in range(first, first + 20):
        model = RandomLayouts(seed).model(steps=20)
        original = optimizing.plain_session(model)
        for step, result in run_passes(model).items():
            onnx.checker.check_model(result, full_check=True)
            session = optimizing.plain_session(result)
            for feed in feeds:
                for found, wanted in zip(session.run(None, feed), original.run(None, feed)):
                    np.testing.assert_allclose(
                        found, wanted, 1e-4, 2e-5, err_msg=f"{seed} {step}", strict=True
                    )


def real_outputs(model):
    feed = {"input_ids": IDS, "attention_mask": MASK}
    outputs = optimizing.plain_session(model).run(None, feed)
    return np.concatenate([(x[MASK == 1] if x.ndim == 3 else x).ravel() for x in outputs])


def test_encoders_give_the_same_after_each_pass(run_passes):
    seen = set()
    for seed in range(40):
        model = RandomEncoder(seed).model(steps=8)
        wanted = real_outputs(model)
        for step, result in run_passes(model).items():
            onnx.checker.check_model(result, full_check=True)
            found = real_outputs(result)
            np.testing.assert_allclose(found, wanted, 1e-4, 1e-4, err_msg=f"{seed} {step}")
            seen.add(step)
    assert seen >= {
        *("remove-dead", "simplify", "plain-form", "first-token", "merge-products"),
        *("skip-padding", "gather-heads", "part-norms"),
    }
