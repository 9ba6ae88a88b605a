"""Writes what torch.save writes, with Python's own pickle and zipfile and without PyTorch."""

import collections
import io
import pickle
import struct
import sys
import types
import zipfile
from dataclasses import dataclass
from unittest import mock

import numpy as np

STAND_INS = {}
CLASSES = {"f2": "Half", "f4": "Float", "f8": "Double", "i8": "Long", "u2": "BFloat16"}


def named(module, name):
    """A class that pickles as the global module.name."""
    for depth in range(module.count(".") + 1):
        path = module.rsplit(".", depth)[0]
        STAND_INS.setdefault(path, types.ModuleType(path))
    return vars(STAND_INS[module]).setdefault(name, type(name, (), {"__module__": module}))


class Call:
    def __init__(self, function, *arguments):
        self.reduced = function, arguments

    def __reduce__(self):
        return self.reduced


@dataclass(eq=False)
class Storage:
    items: np.ndarray  # uint16 stands for bfloat16


def view(storage, offset, shape, strides):
    rebuild = named("torch._utils", "_rebuild_tensor_v2")
    hooks = collections.OrderedDict()
    return Call(rebuild, storage, offset, tuple(shape), tuple(strides), False, hooks)


def row_strides(shape):
    return [int(np.prod(shape[axis + 1 :])) for axis in range(len(shape))]


def tensor(array):
    return view(Storage(array.ravel()), 0, array.shape, row_strides(array.shape))


def parameter(array):
    rebuild = named("torch._utils", "_rebuild_parameter")
    return Call(rebuild, tensor(array), True, collections.OrderedDict())


def state_dict(arrays, make=tensor, prefix=""):
    state = collections.OrderedDict((prefix + name, make(array)) for name, array in arrays.items())
    state._metadata = collections.OrderedDict({"": {"version": 1}})
    return state


def pickled(value, protocol, zipped):
    """The pickle, and the storages that it refers to by key."""
    keys, out = {}, io.BytesIO()

    class Pickler(pickle.Pickler):
        def persistent_id(self, item):
            if not isinstance(item, Storage):
                return None
            kind = named("torch", CLASSES[item.items.dtype.str[1:]] + "Storage")
            key = keys.setdefault(item, str(len(keys)))
            return ("storage", kind, key, "cuda:0", item.items.size) + (() if zipped else (None,))

    named("torch", "Tensor")
    with mock.patch.dict(sys.modules, STAND_INS):
        Pickler(out, protocol).dump(value)
    return out.getvalue(), {key: storage.items for storage, key in keys.items()}


def save_zip(path, value, protocol=2, compression=zipfile.ZIP_STORED):
    data, storages = pickled(value, protocol, zipped=True)
    with zipfile.ZipFile(path, "w", compression) as archive:
        archive.writestr("archive/data.pkl", data)
        archive.writestr("archive/byteorder", "little")
        for key, items in storages.items():
            archive.writestr(f"archive/data/{key}", items.tobytes())
        archive.writestr("archive/version", "3\n")


def save_zip64(path, value, protocol=2):
    """With the records that an archive over 4 GB has."""
    with mock.patch.object(zipfile, "ZIP64_LIMIT", 100):
        save_zip(path, value, protocol)


def save_legacy(path, value, protocol=2):
    data, storages = pickled(value, protocol, zipped=False)
    machine = {"protocol_version": 1001, "little_endian": True, "type_sizes": {"int": 4}}
    parts = [pickle.dumps(part, protocol) for part in (0x1950A86A20F9469CFC6C, 1001, machine)]
    parts += [data, pickle.dumps(sorted(storages), protocol)]
    for key in sorted(storages):
        parts += [struct.pack("<q", storages[key].size), storages[key].tobytes()]
    path.write_bytes(b"".join(parts))
