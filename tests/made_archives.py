"""Writes .pt2 archives without PyTorch, of sizes and forms that no recorded one has."""

import json
import zipfile

from torch_files import row_strides

FLOAT32, COMPLEX64 = 7, 10  # as archives number them


def size(item):
    if isinstance(item, str):
        return {"as_expr": {"expr_str": item, "hint": {"as_int": 2}}}
    return {"as_int": item}


def argument(item):
    if isinstance(item, str):
        return {"as_tensor": {"name": item}}
    return {"as_ints" if isinstance(item, list) else "as_int": item}


class Archive:
    """Tensors are float32, and go by their names. A size is a number or an expression."""

    def __init__(self):
        self.graph = {"inputs": [], "nodes": [], "tensor_values": {}}
        self.specs, self.weights, self.members = [], {}, {}

    def record(self, name, shape, strides=None):
        strides = strides or row_strides([2 if isinstance(n, str) else n for n in shape])
        meta = {"sizes": [*map(size, shape)], "strides": [*map(size, strides)]}
        self.graph["tensor_values"][name] = {"dtype": FLOAT32, **meta, "storage_offset": size(0)}
        return name

    def input(self, name, shape, spec=None, strides=None):
        self.graph["inputs"].append(argument(name))
        self.specs.append(spec or {"user_input": {"arg": argument(name)}})
        return self.record(name, shape, strides)

    def weight(self, name, array, shape=None, strides=None):
        self.input(name, shape or array.shape, {"parameter": {"parameter_name": name}}, strides)
        self.weights[name] = {"path_name": name, "tensor_meta": self.graph["tensor_values"][name]}
        self.members[f"data/weights/{name}"] = array.tobytes()
        return name

    def call(self, target, shape, /, **arguments):
        name = f"v{len(self.graph['nodes'])}"
        inputs = [{"name": key, "arg": argument(item)} for key, item in arguments.items()]
        node = {"target": f"torch.ops.aten.{target}", "inputs": inputs, "outputs": [argument(name)]}
        self.graph["nodes"].append(node)
        return self.record(name, shape)

    def save(self, path, result):
        outputs = [{"user_output": {"arg": argument(result)}}]
        module = {
            "graph": {**self.graph, "outputs": [argument(result)]},
            "signature": {"input_specs": self.specs, "output_specs": outputs},
        }
        program = {"schema_version": {"major": 8}, "graph_module": module}
        members = {
            "archive_format": "pt2",
            "models/model.json": json.dumps(program),
            "data/weights/model_weights_config.json": json.dumps({"config": self.weights}),
        }
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in (members | self.members).items():
                archive.writestr(f"archive/{name}", content)
        return path
