"""Seeds for the readers of models and weights. Each target's source says what form it takes."""

import io
import json
import re
import zipfile

import numpy as np
import onnx

import exported
import tiny
import torch_files
from random_graphs import RandomEncoder, RandomLayouts, RandomOpaque


def compact(*values):
    return b"\0".join(json.dumps(value, separators=(",", ":")).encode() for value in values)


def onnx_files(_scratch):
    # Imported late, since pytest must be the first to import a file of tests.
    import test_round_trip
    import test_upgrade

    models = list(test_round_trip.GRAPHS.values())
    models += [RandomLayouts(seed).model(steps=6) for seed in range(8)]
    models += [RandomEncoder(seed).model(steps=3) for seed in range(8)]
    models += [RandomOpaque(seed).model() for seed in range(2)]
    for opset, steps in test_upgrade.CASES.values():
        by_operator = {step[0]: step for step in steps}
        models += [test_upgrade.model_of(opset, [step])[0] for step in by_operator.values()]
    models.append(RandomEncoder(0).model(steps=1))
    table = models[-1].graph.initializer[0]
    onnx.external_data_helper.set_external_data(table, "data", 8, len(table.raw_data))
    table.ClearField("raw_data")
    return [model.SerializeToString() for model in models]


ARRAYS = {
    "module.a.LayerNorm.gamma": np.arange(6, dtype=np.float32).reshape(2, 3),
    "_orig_mod.b": np.arange(3),
    "c": np.ones((1, 2, 2), np.float16),
}


def safetensors_files(scratch):
    for storage in ("F32", "BF16"):
        tiny.write_safetensors(scratch / "seed", ARRAYS, storage)
        content = (scratch / "seed").read_bytes()
        yield content
        yield content[8 : 8 + int.from_bytes(content[:8], "little")]


def torch_saves(scratch):
    for path in sorted((tiny.FIXTURES / "checkpoints").glob("*.bin")):
        yield path.read_bytes()
    storage = torch_files.Storage(np.arange(24, dtype=np.float32))
    views = {
        "transposed": torch_files.view(storage, 0, (4, 6), (1, 4)),
        "sliced": torch_files.view(storage, 1, (2, 2, 3), (12, 6, 2)),
        "expanded": torch_files.view(storage, 2, (5, 3), (0, 1)),
    }
    nested = {"epoch": 3, "rate": 0.1, "net": torch_files.state_dict(ARRAYS, torch_files.parameter)}
    for value, protocol in ((views, 2), (nested, 4)):
        yield b"!" + torch_files.pickled(value, protocol, zipped=True)[0]
        for save in (torch_files.save_zip64, torch_files.save_legacy):
            save(scratch / "seed", value, protocol)
            yield (scratch / "seed").read_bytes()


def configs(_scratch):
    """For each family, the cases that bring a new class or key."""
    seen = set()
    for name, case in tiny.ALL_CASES.items():
        config = tiny.present(case.config)
        traits = {(case.family.model_type, key) for key in (*config, case.task)}
        if not (traits <= seen or case.modules or case.needs_task):
            seen |= traits
            yield compact(config, [[key, *shape] for key, shape in tiny.shapes(name).items()])


UNREAD = {"metadata", "device", "requires_grad", "kind", "is_hop_single_tensor_return", "is_param"}
REFUSED_CASES = ("training", "unsupported", "untraceable")
NEW_OPERATORS = 4


def read_member(archive, name):
    """Without what is never read, where a change would be wasted."""
    (path,) = (path for path in archive.namelist() if path.endswith("/" + name))
    return json.loads(
        archive.read(path),
        object_pairs_hook=lambda pairs: {key: item for key, item in pairs if key not in UNREAD},
    )


def names_in(item):
    return set(re.findall(r"'(?:as_)?name': '(\w+)'}", str(item)))


def cut_down(program, tensors, chosen):
    """The graph of the chosen nodes and those that they need, and its table of tensors."""
    graph, specs = (program["graph_module"][key] for key in ("graph", "signature"))
    needed = names_in([node["outputs"] for node in chosen])
    firsts = names_in([node["outputs"][0] for node in chosen])
    results = sorted(firsts & graph["tensor_values"].keys())
    nodes = []
    for node, made in reversed(program["made"]):
        if made & needed:
            nodes.insert(0, node)
            needed |= made | names_in(node["inputs"])
    inputs = [
        (given, spec)
        for given, spec in zip(graph["inputs"], specs["input_specs"], strict=True)
        if names_in(given) & needed or "user_input" in spec
    ]
    needed |= names_in(inputs)
    part = {"nodes": nodes, "inputs": [given for given, _ in inputs]}
    part["outputs"] = [{"as_tensor": {"name": name}} for name in results]
    for key in ("tensor_values", "sym_int_values"):
        part[key] = {name: item for name, item in graph[key].items() if name in needed}
    signature = {
        "input_specs": [spec for _, spec in inputs],
        "output_specs": [{"user_output": 1} for _ in results],
    }
    kept = {key: program[key] for key in ("schema_version", "range_constraints")}
    table = {name: entry for name, entry in tensors.items() if repr(name) in str(inputs)}
    return {**kept, "graph_module": {"graph": part, "signature": signature}}, {"config": table}


def parts_with_new_operators(content, seen):
    archive = zipfile.ZipFile(io.BytesIO(content))
    program = read_member(archive, "model.json")
    tensors = {
        name: {**entry, "path_name": "zeros"}
        for kind in ("weights", "constants")
        for name, entry in read_member(archive, f"model_{kind}_config.json")["config"].items()
    }
    nodes = program["graph_module"]["graph"]["nodes"]
    program["made"] = [(node, names_in(node["outputs"])) for node in nodes]
    new = []
    for node in nodes:
        if node["target"] not in seen and "as_tensor" in str(node["outputs"]):
            seen.add(node["target"])
            new.append(node)
    for at in range(0, len(new), NEW_OPERATORS):
        yield compact(*cut_down(program, tensors, new[at : at + NEW_OPERATORS]))


def archives(_scratch):
    """Whole graphs are slow to read, so those of the operators come in small parts."""
    for name in ("named", "branching", "float16"):
        yield exported.members(name)["default.pt2"]
    seen = set()
    for path in sorted(exported.FOLDER.glob("*.tar.xz")):
        name = path.name.removesuffix(".tar.xz")
        if name not in (*exported.MODELS, *REFUSED_CASES):
            for form in exported.forms(name):
                yield from parts_with_new_operators(exported.members(name)[f"{form}.pt2"], seen)


SEEDS = {
    "onnx": onnx_files,
    "safetensors": safetensors_files,
    "pickle": torch_saves,
    "pt2": archives,
    "config": configs,
}
