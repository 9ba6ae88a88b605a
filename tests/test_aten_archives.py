"""Converting .pt2 archives: their weights, names and axes, and those that are refused."""

import io
import json
import zipfile

import numpy as np
import onnx
import pytest

import exported
import graphs

GRAPH = "models/model.json"
WEIGHTS = "data/weights/model_weights_config.json"


def signature(path):
    graph = onnx.load(path).graph
    return graphs.signature(graph.input), graphs.signature(graph.output)


def notes(path):
    return graphs.report(path.parents[1])["notes"]


@pytest.mark.parametrize("form", exported.forms("storage"))
def test_tied_strided_and_complex_tensors_are_read(onnxpress, tmp_path, form):
    path = exported.convert(onnxpress, "storage", form, tmp_path)
    exported.assert_gives_recorded(path, "storage")
    inputs, outputs = signature(path)
    assert inputs == {"ids": ("int64", ["batch_size", "sequence_length"])}
    assert list(outputs) == ["first", "second.turned", "second.mask"]
    assert outputs["first"] == ("float32", ["batch_size", "sequence_length", 40])
    assert graphs.report(tmp_path)["model"] == {
        "type": "torch.export",
        "task": None,
        "parameters": 640,
    }
    tables = [
        name for name, array in graphs.constants(onnx.load(path)).items() if array.size == 640
    ]
    assert tables == ["table.weight"]
    assert "changes its own calls" in notes(path)[0]


@pytest.mark.parametrize(
    ("kind", "limit"), [("float16", 1e-3), ("bfloat16", 1e-2), ("float64", 1e-6)]
)
def test_a_model_in_another_float_type_becomes_float32(onnxpress, tmp_path, kind, limit):
    path = exported.convert(onnxpress, kind, "default", tmp_path)
    assert f"is {kind} in PyTorch, and float32 here" in notes(path)[0]
    for (x,), (expected,) in exported.sets(kind):
        actual = graphs.session(path).run(None, {"input": x.astype(np.float32)})[0]
        assert np.linalg.norm(actual - expected) < limit * np.linalg.norm(expected)


@pytest.mark.parametrize("form", exported.forms("frozen"))
def test_a_frozen_axis_is_fixed_and_the_user_told(onnxpress, tmp_path, form):
    result = onnxpress("convert", exported.write("frozen", form, tmp_path), "-o", tmp_path)
    assert "export froze axis 1 of samples at 30" in result.stderr
    assert signature(tmp_path / graphs.FP32)[0] == {"samples": ("float32", ["batch_size", 30])}
    exported.assert_gives_recorded(tmp_path / graphs.FP32, "frozen")


def test_branches_on_sizes_are_told_and_equal_axes_share_a_name(onnxpress, tmp_path):
    path = exported.convert(onnxpress, "branching", "default", tmp_path)
    exported.assert_gives_recorded(path, "branching")
    port = ("float32", ["batch_size", "sequence_length"])
    assert signature(path) == ({"x": port, "extra_bias": port}, {"output": port})
    limits = {p.key: p.value for p in onnx.load(path).metadata_props}
    limit = limits["onnxpress.exported_for.sequence_length"]
    assert limit.startswith("at least 5 and such that") and limit.endswith("% 2) == 0")
    assert notes(path) == [f"PyTorch vouches for this export only where sequence_length is {limit}"]


def test_two_guards_that_bound_each_other_make_one_axis(onnxpress, tmp_path):
    inputs, _ = signature(exported.convert(onnxpress, "gpt2", "functional", tmp_path))
    assert inputs["input_ids"] == inputs["attention_mask"]


def test_names_in_the_archive_are_taken(onnxpress, tmp_path):
    path = exported.convert(onnxpress, "named", "default", tmp_path)
    exported.assert_gives_recorded(path, "named")
    assert signature(path) == (
        {"a": ("float32", ["rows", 4]), "inputs_1": ("float32", ["batch_size", 4])},
        {"sum": ("float32", ["all", 4]), "output_1": ("float32", ["rows", 4])},
    )


def test_the_signature_options_and_the_other_commands_work(onnxpress, tmp_path):
    archive = exported.write("bert", "default", tmp_path).rename(tmp_path / "my model.pt2")
    assert onnxpress("inspect", archive).stdout.startswith("torch.export · ")
    options = ("--rename", "input_ids=ids", "--fix", "sequence_length=9", "-p", "all")
    onnxpress("convert", archive, *options, "--max-error", 60, cwd=tmp_path)
    out = tmp_path / "my model-onnx"
    assert {entry["status"] for entry in graphs.entries(out).values()} == {"verified"}
    assert signature(out / graphs.INT8)[0]["ids"] == ("int64", ["batch_size", 9])
    assert (out / "report.html").is_file()
    onnxpress("compare", out / "onnx/model_fp16.onnx", out)
    onnxpress("bench", out / graphs.INT8, "--runs", 1)


def test_padding_can_be_skipped(onnxpress, tmp_path):
    path = exported.convert(onnxpress, "bert", "default", tmp_path, "--padding", "skip")
    assert graphs.entries(tmp_path)[graphs.FP32]["padding"] == "skip"
    session = graphs.session(path)
    for recorded in exported.sets("bert"):
        feed = recorded.feed(session)
        for actual, expected in zip(session.run(None, feed), recorded.outputs, strict=True):
            real = feed["attention_mask"] != 0 if actual.ndim == 3 else ...
            np.testing.assert_allclose(actual[real], expected[real], atol=1e-5)


def test_converting_again_adds_unless_the_archive_changed(onnxpress, tmp_path):
    for name, precision, left in (("vit", "fp16", 1), ("vit", "int8", 2), ("resnet", "fp32", 1)):
        archive = exported.write(name, "default", tmp_path).rename(tmp_path / "model.pt")
        onnxpress("convert", archive, "-o", tmp_path / "out", "--quick", "-p", precision)
        assert len(list((tmp_path / "out/onnx").iterdir())) == left


def refusal(onnxpress, archive, *options, status=1):
    out = archive.parent / "out"
    message = onnxpress("convert", archive, "-o", out, "--quick", *options, status=status).stderr
    assert not out.exists()
    return message


def test_unsupported_operators_are_all_listed_with_their_modules(onnxpress, tmp_path):
    message = refusal(onnxpress, exported.write("unsupported", "default", tmp_path))
    assert message.splitlines()[0].split("not supported: ")[1].split("; ") == [
        "__and__.Scalar without --opset 18 (in forward)",
        "lgamma (in first, and 1 more)",
        "digamma (in first)",
        'avg_pool2d with the argument "divisor_override" (in second.0)',
        "erfinv (in second.1)",
        "exp on complex numbers (in forward)",
    ]


@pytest.mark.parametrize(
    ("name", "said"), [("training", "model.eval()"), ("untraceable", "a write through a view")]
)
def test_what_would_be_silently_wrong_is_refused(onnxpress, tmp_path, name, said):
    assert said in refusal(onnxpress, exported.write(name, "default", tmp_path))


@pytest.mark.parametrize(
    "option", [("--task", "fill-mask"), ("--inputs", "x"), ("--text-io", "bytes")]
)
def test_options_for_checkpoints_are_refused(onnxpress, tmp_path, option):
    archive = exported.write("named", "default", tmp_path)
    assert "an archive" in refusal(onnxpress, archive, *option, status=2)


def edited(folder, edit, name="storage", compression=zipfile.ZIP_STORED):
    """`edit` changes the members, of which those that hold JSON come parsed."""
    with zipfile.ZipFile(io.BytesIO(exported.members(name)["default.pt2"])) as archive:
        members = {n.split("/", 1)[1]: archive.read(n) for n in archive.namelist()}
    members |= {n: json.loads(content) for n, content in members.items() if n.endswith(".json")}
    edit(members)
    with zipfile.ZipFile(folder / "edited.pt2", "w", compression) as archive:
        for n, content in members.items():
            archive.writestr(
                f"x/{n}", content if isinstance(content, bytes) else json.dumps(content)
            )
    return folder / "edited.pt2"


def nodes(members):
    return members[GRAPH]["graph_module"]["graph"]["nodes"]


def table(members):
    return members[WEIGHTS]["config"]["table.weight"]


def spoil_table(members):
    path = "data/weights/" + table(members)["path_name"]
    members[path] = np.float32("nan").tobytes() + members[path][4:]


DAMAGES = {
    "holds no graph": lambda m: m.pop(GRAPH),
    "version 9 of the export schema": lambda m: m[GRAPH]["schema_version"].update(major=9),
    'has the archive_version "1"': lambda m: m.update(archive_version=b"1"),
    'has the byteorder "big"': lambda m: m.update(byteorder=b"big"),
    "weights in a pickle": lambda m: m.update({"data/weights/model.pt": b""}),
    "a pickled object": lambda m: table(m).update(use_pickle=True),
    "sparse, or of a type": lambda m: table(m)["tensor_meta"].update(dtype=29),
    "lacks bytes of the tensor": lambda m: table(m)["tensor_meta"].update(
        storage_offset={"as_int": 1}
    ),
    "lacks the tensor table.weight": lambda m: m[WEIGHTS]["config"].pop("table.weight"),
    "not an archive of an exported program": lambda m: m.pop("archive_format"),
}


@pytest.mark.every_case
@pytest.mark.parametrize("said", DAMAGES)
def test_an_archive_that_cannot_be_read_says_how_to_save_it(onnxpress, tmp_path, said):
    message = refusal(onnxpress, edited(tmp_path, DAMAGES[said]))
    assert said in message and "save" in message.splitlines()[1].lower()


def test_other_bad_archives_name_their_fault(onnxpress, tmp_path):
    assert "nothing has made" in refusal(onnxpress, edited(tmp_path, lambda m: nodes(m).pop(1)))
    again = edited(tmp_path, lambda m: None, compression=zipfile.ZIP_DEFLATED)
    assert "zipped again" in refusal(onnxpress, again)
    assert "missing.pt2" in refusal(onnxpress, tmp_path / "missing.pt2")
    failed = onnxpress("convert", edited(tmp_path, spoil_table), "--quick", cwd=tmp_path, status=1)
    assert "table.weight" in failed.stderr and "NaN" in failed.stderr


def test_a_foreign_operator_counts_even_if_nothing_reads_it(onnxpress, tmp_path):
    """It may write to its argument."""

    def add_call(members):
        call = {"target": "torch.ops.mine.scale.default", "inputs": nodes(members)[1]["inputs"]}
        nodes(members).append({**call, "outputs": []})

    assert "torch.ops.mine.scale" in refusal(onnxpress, edited(tmp_path, add_call))


def test_more_unsupported_operators_than_a_message_holds_are_all_told(onnxpress, tmp_path):
    def rename(members):
        for number, node in enumerate(nodes(members)):
            node["target"] = f"torch.ops.mine.step{number}x"

    archive = edited(tmp_path, rename, "arithmetic")
    message = refusal(onnxpress, archive)
    assert all(f"step{number}x" in message for number in range(60))


def test_an_unsupported_architecture_is_shown_this_route(onnxpress, tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "gpt2", "auto_map": {}}')
    message = onnxpress("convert", tmp_path, "-o", tmp_path / "out", "--quick", status=1).stderr
    assert ".pt2" in message and "onnxpress.export(model, inputs, out) in Python." in message
