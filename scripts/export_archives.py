"""Modules whose archives try something other than an operator, for tests/test_aten_archives.py."""

import collections
import json
from typing import Any

import torch
from torch import nn
from torch.export import Dim

from export_case import Case, Function, floats

Pair = collections.namedtuple("Pair", "first second")
torch.utils._pytree._register_namedtuple(Pair, serialized_type_name="Pair")


class Storage(nn.Module):  # type: ignore[misc]
    """Every way in which an archive keeps a tensor."""

    def __init__(self) -> None:
        super().__init__()
        self.table, self.head = nn.Embedding(40, 16), nn.Linear(16, 40, bias=False)
        self.head.weight = self.table.weight
        whole = floats(8, 40)
        self.register_buffer("turned", whole.T[2:18])
        self.register_buffer("offset", whole[3], persistent=False)
        self.register_buffer("mask", torch.full((40,), -torch.inf).where(whole[0] > 1, 0))
        self.register_buffer("waves", torch.complex(whole[1], whole[2]))
        self.register_buffer("calls", torch.zeros(()))
        self.plain = floats(1).expand(40)

    def forward(self, ids: Any) -> Any:
        self.calls += 1
        hidden = self.table(ids)
        scores = self.head(hidden) + self.offset + self.plain * self.waves.abs()
        return Pair(
            scores, {"turned": hidden @ self.turned, "none": None, "mask": scores + self.mask}
        )


class Branching(nn.Module):  # type: ignore[misc]
    def forward(self, x: Any, extra: dict[str, Any], *, twice: bool = True) -> Any:
        x = x + extra["bias"]
        x = x * 2 if x.shape[1] > 4 and twice else x
        return x + 1 if x.shape[1] % 2 == 0 else x


class Frozen(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.frames, self.gru = nn.Conv1d(1, 4, 10, 5), nn.GRU(4, 3, batch_first=True)

    def forward(self, samples: Any) -> Any:
        return self.gru(self.frames(samples[:, None]).mT)[0]


class Unsupported(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.first = Function(lambda x: x.lgamma().digamma().lgamma())
        self.second = nn.Sequential(nn.AvgPool2d(2, divisor_override=3), Function(torch.erfinv))

    def forward(self, x: Any) -> Any:
        torch.rand_like(x).cummax(0)  # Nothing reads it.
        counts = x.long() & 3
        return self.first(x), self.second(x[None]), counts, torch.fft.rfft(x).exp().abs()


def untraceable(x: Any) -> Any:
    x = x.clone()
    torch.view_as_complex(x[:, :2]).real.zero_()
    return x


def narrow(kind: Any) -> Case:
    return Case(
        str(kind).removeprefix("torch."),
        build=lambda: nn.Sequential(nn.Conv1d(4, 3, 2), nn.BatchNorm1d(3), nn.GELU()).to(kind),
        inputs=lambda *size: (floats(size[0], 4, size[1]).to(kind),),
        sizes=[(2, 5), (3, 7)],
        forms=("default",),
    )


def refused(name: str, build: Any) -> Case:
    return Case(name, build, lambda: (floats(2, 4),), sizes=[()], forms=("default",))


BOTH_AXES = {0: Dim.AUTO, 1: Dim.AUTO}
NAMES = {"inputs": ["a"], "outputs": ["sum"], "axes": {"a": {"0": "rows"}, "sum": {"0": "all"}}}

CASES = [
    Case("storage", Storage, lambda *size: (torch.randint(40, size),), [(2, 5), (1, 7)]),
    Case(
        "branching",
        Branching,
        lambda *size: {"x": floats(*size), "extra": {"bias": floats(*size)}, "twice": True},
        sizes=[(2, 6), (3, 8)],
        dynamic_shapes={"x": BOTH_AXES, "extra": {"bias": BOTH_AXES}, "twice": None},
        forms=("default",),
    ),
    Case(
        "frozen",
        Frozen,
        lambda batch: (floats(batch, 30),),
        sizes=[(2,), (3,)],
        dynamic_shapes={"samples": BOTH_AXES},
        forms=("default", "functional"),
    ),
    Case(
        "named",
        lambda: Function(lambda x, y: (torch.cat([x, y]), x)),
        lambda rows, more: (floats(rows, 4), floats(more, 4)),
        sizes=[(2, 3), (4, 1)],
        forms=("default",),
        extra_files={"onnxpress.json": json.dumps(NAMES)},
    ),
    *map(narrow, (torch.float16, torch.bfloat16, torch.float64)),
    Case(
        "bits",
        lambda: Function(lambda n: (n & 5, n | n.flip(0), n ^ (n + 1))),
        lambda count: (torch.randint(-9, 9, (count,)),),
        sizes=[(4,), (9,)],
        forms=("default",),
    ),
    refused("unsupported", Unsupported),
    refused("training", lambda: Function(lambda x: nn.functional.dropout(x, 0.5))),
    refused("untraceable", lambda: Function(untraceable)),
]
