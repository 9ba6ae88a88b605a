"""Past each limit of "Models and weights" in docs/limits.md, a file is refused cheaply."""

import json
import pickle
import struct
import zipfile

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

import adapters
import graphs
import made_archives
import tiny
import torch_files
from caps import capped, refused
from small_graphs import node, port

pytestmark = pytest.mark.every_case

MIB = 1 << 20
EXPANDS = "limit of 64 times its size plus 256 MiB"


def write_header(folder, header, data_bytes=0):
    text = json.dumps(header).encode()
    with open(folder / "model.safetensors", "wb") as stream:
        stream.write(struct.pack("<Q", len(text)) + text)
        stream.truncate(8 + len(text) + data_bytes)


def entry(*shape):
    return {"dtype": "U8", "shape": shape, "data_offsets": [0, int(np.prod(shape))]}


def huge_header(folder):
    with open(folder / "model.safetensors", "wb") as stream:
        stream.write(struct.pack("<Q", 101 * MIB) + b"{")
        stream.truncate(102 * MIB)


def write_pickle(folder, content):
    with zipfile.ZipFile(folder / "pytorch_model.bin", "w") as archive:
        archive.writestr("archive/data.pkl", content)


def write_view(folder, shape):
    view = torch_files.view(torch_files.Storage(np.ones(1, "f")), 0, shape, [0] * len(shape))
    torch_files.save_zip(folder / "pytorch_model.bin", {"w": view})


def write_directory(folder, entries, size):
    """A zip archive that is a directory alone, filled with zeros up to `size`."""
    with open(folder / "pytorch_model.bin", "wb") as stream:
        stream.write(b"PK\3\4" + entries)
        stream.seek(4 + size)
        stream.write(b"PK\5\6" + struct.pack("<8xIIH", size, 4, 0))


def many_members(folder):
    entries = b"PK\1\2".ljust(46, b"\0") * 200_001
    write_directory(folder, entries, len(entries))


def many_weights(folder):
    one = torch_files.tensor(np.ones(1, "f"))
    torch_files.save_zip(folder / "pytorch_model.bin", dict.fromkeys(map(str, range(100_001)), one))


def one_dict_under_many_keys(folder):
    inner = dict.fromkeys(map(str, range(50_000)))
    write_pickle(folder, pickle.dumps(dict.fromkeys(inner, inner), 2))


WEIGHTS = {
    "header": (huge_header, "limit of 100 MiB"),
    "name": (lambda f: write_header(f, {"w" * 1025: entry(0)}), "limit of 1024 bytes"),
    "rank": (lambda f: write_header(f, {"w": entry(*[1] * 9)}, 1), "more than 8 axes"),
    "overlaps": (lambda f: write_header(f, dict.fromkeys(range(400), entry(MIB)), MIB), EXPANDS),
    "count": (many_weights, "limit of 100000 weights"),
    "view-rank": (lambda f: write_view(f, [1] * 9), "more than 8 axes"),
    "broadcast": (lambda f: write_view(f, [MIB, MIB]), EXPANDS),
    "steps": (lambda f: write_pickle(f, b"N" + b"q\0" * 4_000_000), "limit of 4000000 steps"),
    "deep-pickle": (lambda f: write_pickle(f, b"N" + b"\x85" * 200_000 + b"."), "no named weights"),
    "shared-dict": (one_dict_under_many_keys, "no named weights"),
    "members": (many_members, "limit of 200000 members"),
    "directory": (lambda f: write_directory(f, b"", 65 * MIB), "limit of 64 MiB"),
}


def refused_conversion(onnxpress, source, words):
    out = source.with_name("out")
    refused(onnxpress, "convert", source, "-o", out, "--quick", words=words)
    assert not out.exists()


@pytest.mark.parametrize("name", WEIGHTS)
def test_weights(onnxpress, tmp_path, name):
    folder = tiny.write("bert-text-classification", tmp_path / "model")
    (folder / "model.safetensors").unlink()
    write, words = WEIGHTS[name]
    write(folder)
    refused_conversion(onnxpress, folder, words)


def case_of(model_type):
    return next(name for name, c in tiny.ALL_CASES.items() if c.family.model_type == model_type)


LAYERS = "limit of 1024 layers"


@pytest.mark.parametrize(
    ("model_type", "config", "words"),
    [
        *((name, {"num_hidden_layers": 1025}, LAYERS) for name in ("bert", "modernbert", "vit")),
        ("distilbert", {"n_layers": 1025}, LAYERS),
        ("albert", {"num_hidden_layers": 33, "inner_group_num": 32}, LAYERS),
        ("bert", {"vocab_size": 2**31}, "not a possible size"),
        ("resnet", {"depths": [1] * 17}, "1 to 16 sizes"),
        ("wav2vec2", {f"conv_{key}": [1] * 17 for key in ("dim", "kernel", "stride")}, "1 to 16"),
        (
            "deberta-v2",
            {"position_buckets": 0, "max_relative_positions": 2**20 + 1},
            "limit of 1048576",
        ),
    ],
)
def test_configs(onnxpress, tmp_path, model_type, config, words):
    folder = tiny.write(case_of(model_type), tmp_path / "model", config=config)
    refused_conversion(onnxpress, folder, words)


def test_sizes_that_no_weight_confirms_take_no_memory(onnxpress, tmp_path):
    config = {"hidden_size": 2**30}
    folder = tiny.write(case_of("modernbert"), tmp_path / "model", config=config)
    write_header(folder, {"other": entry(0)})
    refused_conversion(onnxpress, folder, "lacks weights")


def test_an_adapters_labels(onnxpress, checkpoint, tmp_path):
    def widen(tensors):
        tensors["base_model.model.classifier.weight"] = np.zeros((MIB + 1, 1), "f")

    base = checkpoint(adapters.CASES["sequences"].base)
    folder = adapters.write("sequences", tmp_path / "adapter", base, edit=widen)
    refused_conversion(onnxpress, folder, "limit of 1048576 labels")


def model_of(nodes, *tensors, functions=(), domains=("", "local")):
    graph = helper.make_graph(nodes, "g", [port("x", [1])], [port("y", None)], tensors)
    imports = [helper.make_opsetid(domain, 17) for domain in domains]
    return helper.make_model(graph, opset_imports=imports, ir_version=8, functions=functions)


def field(number, content):
    length, size = b"", len(content)
    while size > 127:
        length, size = length + bytes([size & 127 | 128]), size >> 7
    return bytes([number << 3 | 2]) + length + bytes([size]) + content


def nested_graphs(depth):
    """Encoded by hand, since the protobuf package has a limit too."""
    graph = b""
    for _ in range(depth):
        graph = field(1, field(5, field(6, graph)))
    return field(7, graph)


def calls(levels, count, body, name=""):
    """Each function calls the one before `count` times, and the first has the nodes of `body`."""
    functions = []
    for level in range(levels + 1):
        functions.append(helper.make_function("local", f"F{level}", ["x"], ["y"], body, []))
        results = [*(f"t{i}" for i in range(count - 1)), "y"]
        body = [node(f"F{level}", "x", result, domain="local", name=name) for result in results]
    return model_of(body, functions=functions)


def overlapping_data():
    tensors = [TensorProto(name=f"w{i}", data_type=2, dims=[MIB]) for i in range(400)]
    for tensor in tensors:
        tensor.data_location = TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value="data")
    return model_of([NEGATION], *tensors)


NEGATION = node("Neg", "x", "y")
TABLE = onnx.numpy_helper.from_array(np.zeros(MIB, np.uint8))
GRAPHS = {
    "messages": (lambda: nested_graphs(2000), "limit of 100"),
    "calls": (lambda: calls(101, 1, [NEGATION]), "more than 100 deep"),
    "expanded-nodes": (lambda: calls(20, 2, [NEGATION]), "more than 1000000 nodes"),
    "expanded-weights": (lambda: calls(2, 20, [node("Constant", "", "y", value=TABLE)]), EXPANDS),
    "overlaps": (overlapping_data, EXPANDS),
    "imports": (lambda: model_of([NEGATION], domains=map(str, range(1025))), "1024 opsets"),
    "attributes": (
        lambda: model_of([node("Neg", "x", "y", **{f"a{i}": i for i in range(1025)})]),
        "limit of 1024 attributes",
    ),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_onnx_files(onnxpress, tmp_path, name):
    make, words = GRAPHS[name]
    model = make()
    (tmp_path / "in.onnx").write_bytes(model if name == "messages" else model.SerializeToString())
    (tmp_path / "data").write_bytes(bytes(MIB))
    command = "optimize", tmp_path / "in.onnx", "-o", tmp_path / "out.onnx", "--quick"
    refused(onnxpress, *command, words=words)


def test_a_huge_constant_is_not_folded(onnxpress, tmp_path):
    size = onnx.numpy_helper.from_array(np.array([MIB, MIB]), "size")
    nodes = [node("ConstantOfShape", "size", "zeros"), node("Add", "x zeros", "y")]
    onnx.save(model_of(nodes, size), tmp_path / "in.onnx")
    capped(onnxpress, "optimize", tmp_path / "in.onnx", "-o", tmp_path / "out.onnx", "--quick")
    assert (tmp_path / "out.onnx").stat().st_size < 1000


def archive_with(shape, stored_shape=(1,)):
    archive = made_archives.Archive()
    x = archive.input("x", shape)
    w = archive.weight("w", np.ones(1, "f"), stored_shape, [0] * len(stored_shape))
    return archive, archive.call("add.Tensor", shape, self=x, other=w)


def many_free_axes():
    archive, result = archive_with([1])
    for i in range(257):
        archive.input(f"x{i}", [f"Symbol('s{i}', positive=True, integer=True)"])
    return archive, result


def transforms(lengths):
    """The sum of a bin from each Fourier transform."""
    archive = made_archives.Archive()
    total = x = archive.input("x", [1])
    for length in lengths:
        bins = [length // 2 + 1]
        spectrum = archive.call("fft_rfft.default", bins, self=x, n=length)
        archive.graph["tensor_values"][spectrum]["dtype"] = made_archives.COMPLEX64
        sizes = archive.call("abs.default", bins, self=spectrum)
        first = archive.call("slice.Tensor", [1], self=sizes, dim=0, start=0, end=1)
        total = archive.call("add.Tensor", [1], self=total, other=first)
    return archive, total


ARCHIVES = {
    "rank": (lambda: archive_with([1] * 9), "more than 8 axes"),
    "broadcast": (lambda: archive_with([MIB, MIB], [MIB, MIB]), EXPANDS),
    "free-axes": (many_free_axes, "limit of 256 free axes"),
    "transform": (lambda: transforms([16_385]), "is over 16384"),
    "transforms": (lambda: transforms(range(16_384, 11_000, -1)), "limit of 256 different lengths"),
}


@pytest.mark.parametrize("name", ARCHIVES)
def test_archives(onnxpress, tmp_path, name):
    make, words = ARCHIVES[name]
    archive, result = make()
    refused_conversion(onnxpress, archive.save(tmp_path / "model.pt2", result), words)


def test_a_transforms_length_counts_once(onnxpress, tmp_path):
    archive, result = transforms([*range(2, 258), 2, 257])
    path, out = archive.save(tmp_path / "model.pt2", result), tmp_path / "out"
    capped(onnxpress, "convert", path, "-o", out, "--quick", "--precision", "fp32")
    # Every bin of a lone impulse has the impulse's size.
    (total,) = graphs.run(out / graphs.FP32, {"x": np.ones(1, "f")}).values()
    assert total == pytest.approx([1 + 258])


def test_a_graph_that_would_inflate_too_far(onnxpress, tmp_path):
    path = tmp_path / "model.pt2"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("archive_format", "pt2")
        archive.writestr("models/model.json", np.random.default_rng(0).bytes(MIB))
        archive.getinfo("models/model.json").file_size = 257 * MIB
    refused_conversion(onnxpress, path, "limit of 256 MiB")
