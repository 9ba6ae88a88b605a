"""Small modules that between them use each operator, for scripts/record_exports.py.

Each returns a dictionary, so that a failing test names the expression. `aten` spells the overloads
that only decompositions and older PyTorch write."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import nn
from torch.nn import functional as F

import export_archives
from export_case import Case, Function, floats

aten = torch.ops.aten
INF = math.inf


def arithmetic(x: Any, y: Any, n: Any) -> dict[str, Any]:
    odd, positive, away = 2 * n - 7, x.abs() + 0.5, y + 0.03
    return {
        "add": [x + y, x + 2, torch.add(x, n, alpha=3), aten.add.Scalar(n, 0.5), (x > 0) + (y > 0)],
        "sub": [x - y, torch.sub(x, y, alpha=0.5), aten.sub.Scalar(x, 2), 3 - n],
        "rsub": torch.rsub(x, y, alpha=2),
        "mul": [x * y, n * 0.5, aten.mul.Scalar(x, 3), torch.multiply(x, y), (x > 0) * (y > 0)],
        "wraps": n.to(torch.uint8) * 60,
        "wide": [x.double() * y, x * y.sum().double()],
        "pow": [x**2, positive**-0.5, positive**y, 2**x, n**2],
        "extremes": [x.maximum(y), x.max(n), x.minimum(y), torch.min(n, odd)],
        "div": [x / away, n / odd, aten.div.Scalar(x, 3), x.true_divide(away)],
        "floored": [
            x // away,
            odd // 3,
            n // odd,
            aten.div.Scalar_mode(x, 0.3, rounding_mode="floor"),
        ],
        "truncated": [x.div(away, rounding_mode="trunc"), odd.div(3, rounding_mode="trunc")],
        "remainder": [x % away, odd % 3, n % odd, x % -0.75],
        "fmod": [x.fmod(away), odd.fmod(3)],
        "fused": [x.addcmul(x, y, value=2), x.addcdiv(y, positive), x.lerp(y, 0.3), x.lerp(y, x)],
        "clamp": [x.clamp(-0.5, 1), x.clamp(min=y), n.clip(max=3), x.clamp_min(0), x.clamp_max(0)],
        "clamp_infinite": (1 / (x - x)).clamp(min=0),
    }


def functions(x: Any, y: Any, n: Any) -> dict[str, Any]:
    positive, small = x.abs() + 0.5, x.tanh() * 0.9
    special = torch.where(n > 3, x / 0, x)
    return {
        "signs": [-x, -n, x.abs(), x.sign(), (n - 3).sign()],
        "powers": [
            positive.reciprocal(),
            n.sqrt(),
            positive.rsqrt(),
            x.square(),
            x.exp(),
            x.exp2(),
        ],
        "logs": [positive.log(), positive.log2(), positive.log10()],
        "near_zero": [(x * 1e-6).log1p(), positive.log1p(), (x * 1e-6).expm1(), x.expm1()],
        "angles": [x.sin(), n.cos(), small.tan(), small.asin(), small.acos(), x.atan(), y.atan2(x)],
        "others": [x.sinh(), x.cosh(), x.erf()],
        "rounding": [x.floor(), x.ceil(), (8 * x).round(), (3 * x).trunc(), n.floor()],
        "specials": [special.nan_to_num(1.0, 7.0, -9.0), special.nan_to_num().sign()],
        "tests": [special.isnan(), special.isinf(), special.isfinite()],
    }


def logic(x: Any, y: Any, n: Any) -> dict[str, Any]:
    p, q = x > 0, y <= 0.25
    either = p.clone()
    either |= q
    return {
        "tensors": [x == y, x != y, x < y, x <= n, n > x, x >= y, p == q],
        "numbers": [n == 2, n != 2, n < 2.5, n >= 2.5, x <= 0, n.to(torch.uint8) > 2],
        "promotion": [x * 0 + 0.1 == 0.1, x * 0 + 0.1 == torch.tensor(0.1, dtype=torch.float64)],
        "widened": (x * 0 + 0.1).double() == 0.1,
        "logical": [x.logical_and(q), p.logical_or(n), p.logical_xor(q), n.logical_not()],
        "bitwise": [p & q, p | q, p ^ q, p & True, ~p, ~n, either],
        "named": [p.bitwise_and(q), p.bitwise_and(True), p.bitwise_or(q), p.bitwise_xor(q)],
        "where": [p.where(q, ~q), x.where(p, n), torch.where(p, 1.0, 0), torch.where(p, 2, n)],
        "where_other": torch.where(p, x, -INF),
        "filled": [x.masked_fill(q[:1], -INF), n.masked_fill(p, n.max())],
    }


def activations(x: Any, y: Any, n: Any) -> dict[str, Any]:
    hidden = x.masked_fill(n[..., :1] > 3, -INF)
    return {
        "plain": [x.relu(), (n - 3).relu(), x.sigmoid(), x.tanh(), F.selu(x), F.silu(x), F.mish(x)],
        "gelu": [F.gelu(x), F.gelu(x, approximate="tanh")],
        "leaky": [F.leaky_relu(x), F.leaky_relu(x, 0.3), F.prelu(x.mT, y[0, 0])],
        "elu": [F.elu(x, 0.7), aten.elu(x, 0.7, 1.5, 0.4), F.celu(x, 0.6)],
        "hard": [F.hardtanh(x), F.relu6(5 * x), F.hardsigmoid(3 * x), F.hardswish(3 * x)],
        "soft": [F.softplus(30 * x), F.softplus(x, 2, 1), F.logsigmoid(9 * x)],
        "gates": [F.threshold(x, 0.25, -2), F.glu(x)],
        "softmax": [x.softmax(-1), n.softmax(1, dtype=torch.float32), x.log_softmax(0)],
        "safe": aten._safe_softmax(hidden, -1),
        "dropout": [F.dropout(x, 0.5, False), F.dropout1d(x, 0.5, False), F.alpha_dropout(x, 0.5)],
    }


def sizes(x: Any, y: Any, n: Any) -> dict[str, Any]:
    batch, length, _ = x.shape
    root, least = torch._sym_sqrt(length), n.min().item()
    tests = [batch == 3, batch != 3, batch < 3, batch <= 3, length > 5, length >= 5]
    return {
        "integers": [batch + length, batch - length, batch * length, -length, length**2],
        "floored": [length // 2, (batch - length) // 2, (batch - length) % 3],
        "extremes": [torch.sym_max(batch, length - 2), torch.sym_min(batch, length - 2)],
        "floats": [x * (length / batch), x * root, x * torch.sym_float(length)],
        "rounded": [math.trunc(-length / 3)],
        "tests": [
            *tests,
            tests[0] & tests[4],
            tests[0] | tests[4],
            torch.sym_not(tests[0] & tests[4]),
        ],
        "counts": [x + n.max().item(), y[:, : least + 1].sum(1)],
    }


def views(x: Any, y: Any, n: Any) -> dict[str, Any]:
    batch, length, _ = x.shape
    return {
        "same": [aten.alias(x), x.detach(), aten.lift_fresh(x + 1), x.mT.contiguous()],
        "cast": [x.to(torch.int64), n.to("cpu", torch.float32), n.to(x), n.type_as(x), x.to("cpu")],
        "reshape": [x.view(batch, -1, 2), x.mT.reshape(-1), aten._unsafe_view(x, [-1, 4])],
        "like": [x.view(-1).view_as(y), x.mT.reshape_as(y)],
        "flatten": [x.flatten(), x.flatten(0, 1), x.flatten(1), x.unflatten(-1, (2, -1))],
        "squeeze": [
            x[:, :1].squeeze(1),
            x.squeeze(2),
            x[:1, :, :1].squeeze((0, 2)),
            x[0, :1].squeeze(),
        ],
        "unsqueeze": [x.unsqueeze(-1), x.unsqueeze(1)],
        "transpose": [x.transpose(0, -1), x.swapaxes(0, 1), x[0].t(), x[0].T, x[0, 0].t()],
        "permute": [x.permute(2, 0, 1), x.movedim(0, 2), x.movedim(-1, 0)],
        "expand": [
            x[:, :1].expand(3, -1, length, -1),
            x[0, 0].broadcast_to(2, 4),
            x[0].expand_as(y),
        ],
        "broadcast": torch.broadcast_tensors(x[0], y[:, :1]),
        "grid": [
            *torch.meshgrid(x[0, 0], y[0, :, 0], indexing="ij"),
            *torch.meshgrid(x[0, 0], y[0, :, 0], indexing="xy"),
        ],
        "slice": [x[:, 1:], x[:, : length - 1], x[..., ::2], x[:, -2:], x[:, :99], x[:, -1]],
        "narrow": [x.narrow(1, 1, length - 2), x.narrow(2, -2, 2)],
        "split": [*x.split(3, -1), *x.split([1, length - 1], 1), *x.chunk(3, 2), *x.unbind(2)],
        "windows": [
            x.unfold(1, 2, 2),
            x.diagonal(0, 1, 2),
            x.diagonal(1, 2, 1),
            x.diagonal(-1, 1, 2),
        ],
        "scatter": [x.slice_scatter(y[:, :, :2], 2, 0, 4, 2), x.select_scatter(y[:, 0], 1, -1)],
        "copies": [aten.view_copy(x, [-1]), aten.t_copy(x[0])],
    }


def writes(x: Any, y: Any, n: Any) -> dict[str, Any]:
    filled, crossed, parts, masked = x.clone(), x.clone(), x.clone(), x.clone()
    filled[:, 0] = 3
    filled[:, 1:, ::2] += y[:, 1:, :2]
    earlier, flat = crossed[:, -1], crossed.view(-1)
    before = earlier * 1
    crossed.mT[:, 1].mul_(2)
    crossed.add_(1)
    flat[1:3].zero_()
    left, right = parts.chunk(2, -1)
    left.copy_(right.neg_()[:1])
    masked[y > 0] = 0.5
    masked[:, [0, 2]] = n[:, :2].float()
    shared, copied, same, other = x + 0, x + 0, x + 0, x + 0
    shared.reshape(-1).relu_()
    copied.mT.reshape(-1).relu_()
    copied.mT.contiguous().relu_()
    same.to(torch.float32).fill_(2)
    other.to(torch.float64).fill_(2)
    through = x + 0
    F.dropout(through, 0.1, False).diagonal(0, 1, 2).fill_(n.max())
    with torch.no_grad():
        through[0].unsqueeze_(0).pow_(2)
    return {
        "assigned": [filled, masked],
        "crossed": [before, earlier, flat, crossed],
        "parts": [parts, left, right],
        "by_layout": [shared, copied, same, other],
        "through": through,
    }


def rearranging(x: Any, y: Any, n: Any) -> dict[str, Any]:
    length = x.shape[1]
    return {
        "cat": [torch.cat([x, n], 1), torch.concat([x, y], -1), torch.cat([x, torch.tensor([])])],
        "stack": torch.stack([x, y], -2),
        "repeat": [
            x.repeat(2, 1, 2, 1),
            x.tile(2),
            x.repeat_interleave(2, 1),
            x.repeat_interleave(2),
        ],
        "flip": [
            x.flip(1, 2),
            x.roll(2, 1),
            x.roll((-1, 5), (1, 2)),
            x.roll(3),
            x.roll(length - 1, 1),
        ],
        "pad": [F.pad(x, (1, 2)), F.pad(n, (0, -1, length, 0), value=7), F.pad(x > 0, (1, 0))],
        "modes": [F.pad(x, (2, 1, 1, 0), mode) for mode in ("reflect", "replicate", "circular")],
        "reflection": [aten.reflection_pad1d(x, [1, 2]), aten.reflection_pad2d(x, [1, 0, 1, 1])],
        "replication": [aten.replication_pad1d(x, [1, 2]), aten.replication_pad2d(x, [1, 0, 1, 1])],
        "triangle": [x.tril(), x.triu(1), (x > 0).tril(length - 5)],
        "pixels": [F.pixel_shuffle(torch.cat([x, y], 2).permute(2, 0, 1), 2)],
    }


def creation(x: Any, y: Any, n: Any) -> dict[str, Any]:
    batch, length, _ = x.shape
    torch._assert_async((n >= 0).all(), "negative")
    return {
        "zeros": [
            torch.zeros(batch, 2),
            n.new_zeros(length),
            torch.zeros_like(x, dtype=torch.bool),
        ],
        "ones": [torch.ones(length, dtype=torch.int32), x.new_ones(()), torch.ones_like(n)],
        "full": [torch.full((batch,), length), x.new_full((2,), -INF), torch.full_like(n, 2.7)],
        "empty": [
            torch.empty(batch).fill_(1),
            x.new_empty(2).zero_(),
            torch.empty_like(x).copy_(n),
        ],
        "scalar": torch.scalar_tensor(length),
        "arange": [torch.arange(length), torch.arange(2, length), torch.arange(length, 0, -2)],
        "fractions": [torch.arange(0, length, 0.3), torch.linspace(-1, 2, 6)],
        "hann": [torch.hann_window(8), torch.hann_window(7, False)],
        "hamming": [torch.hamming_window(8), torch.hamming_window(7, False)],
        "eye": [torch.eye(length), torch.eye(2, length), F.one_hot(n, 7)],
    }


def indexing(x: Any, y: Any, n: Any) -> dict[str, Any]:
    few, rows = n % 3, torch.arange(x.shape[0])
    cube = x[..., None] * y[:, :, None]
    order = y.argsort(stable=True, dim=-1)
    return {
        "select": [F.embedding(few, x[0]), x.index_select(1, few[0, 0]), x.gather(2, few[:, :2])],
        "scatter": [
            x.scatter(2, order[..., :2], y),
            x.scatter(2, few, 9),
            x.scatter_add(2, few, y),
        ],
        "index_add": x.index_add(2, few[0, 0], y, alpha=2),
        "nonzero": [(x > 0).nonzero(), *x.relu().nonzero(as_tuple=True), *torch.where(y > 0)],
        "masked": [x.masked_select(y[0] > 0), x.masked_scatter(n > 2, y)],
        "one_index": [x[:, few - 1], x[y > 0], x[y[..., 0] > 0], aten._unsafe_index(x, [rows])],
        "neighbours": [x[rows, few[:, 0, 0]], cube[:, few[0], few[0, 0]]],
        "apart": cube[:, few[0], :, few[0, 0]],
        "put": [x.index_put((rows, few[:, 0, 0]), y[:, 0]), x.index_put((y[..., 0] > 0,), y[0, 0])],
        "accumulate": x.index_put((rows[:, None], few[:, 0]), y[0, 0], accumulate=True),
    }


def reductions(x: Any, y: Any, n: Any) -> dict[str, Any]:
    p = x > 1
    return {
        "sum": [
            x.sum(),
            x.sum((0, 2), True),
            p.sum(1),
            n.sum(-1, dtype=torch.float32),
            x.sum().sum(),
        ],
        "mean": [x.mean(), x.mean(1), x[0, 0].prod(), n.prod(2), x.logsumexp(1)],
        "extremes": [x.amax((1, 2)), x.max(), n.amin(1, True), x.min(), p.max()],
        "any": [p.any(), p.any(1), p.any((0, 1)), n.all(), n.all(2, True), n.all((1, 2))],
        "places": [x.argmax(), n.argmax(1), x.argmin(-1, True), x.argmin(keepdim=True)],
        "both": [*x.max(1), *n.min(2, True)],
        "var": [aten.var.default(x), x.var(1, False), x.var((1, 2), correction=2, keepdim=True)],
        "std": [aten.std.default(x), x.std(1, True), x.std(correction=0)],
        "var_mean": [*torch.var_mean(x, 1, False), *torch.var_mean(x, correction=0)],
        "std_mean": [*torch.std_mean(x, 1, True), *torch.std_mean(x, 2, correction=0)],
        "norm": [torch.linalg.vector_norm(x, order, 1) for order in (2, 1, 0, 3, INF, -INF)],
        "old_norm": [aten.norm.Scalar(x), aten.norm.ScalarOpt_dim(x, 1, [2], True)],
        "linalg": [torch.linalg.norm(x, dim=-1), F.normalize(x, dim=-1)],
        "cosine": F.cosine_similarity(x, y[:1], -1),
        "cumsum": [x.cumsum(1), p.cumsum(-1)],
        "topk": [*(x + torch.arange(4) / 99).topk(2), x.topk(3, 1, False).values],
        "sort": [x.sort(1).values, *n.sort(descending=True, stable=True)],
        "argsort": (x + torch.arange(4) / 99).argsort(),
    }


def products(x: Any, y: Any, n: Any) -> dict[str, Any]:
    attend = F.scaled_dot_product_attention
    q, k = torch.stack([x, y, x * y, -x], 1), torch.stack([y, x], 1)
    seen = (n[..., :1] > 1) & (n[..., 1] > 0)[:, None]
    bias = (x @ y.mT).masked_fill(~seen, -INF)
    return {
        "linear": [F.linear(x, y[0]), F.linear(x[0], y[0], y[0, :, 0]), F.linear(x, y[0, 0])],
        "matmul": [x @ y.mT, x[0].mm(y[0].T), x.bmm(y.mT), x[0].mv(y[0, 0]), x[0, 0].dot(y[0, 0])],
        "integers": n @ n.mT,
        "added": [y[0, 0].addmm(x[0].T, y[0], beta=2, alpha=3), bias.baddbmm(x, y.mT, beta=0)],
        "outer": x[0, 0].outer(y[0, :, 0]),
        "einsum": [torch.einsum("b i k, b j k -> b i j", x, y), torch.einsum("...ij->...ji", x)],
        "attention": [attend(x, y, y), attend(x, y[:, 1:], y[:, 1:], is_causal=True, scale=0.7)],
        "masked": [attend(x, y, y, seen), attend(x, y, y, bias)],
        "grouped": attend(q, k, k, enable_gqa=True),
    }


def spectra(x: Any, y: Any, n: Any) -> dict[str, Any]:
    signal, z = x.flatten(1), torch.complex(x, y[:1])
    turned = torch.view_as_complex(x.unflatten(-1, (2, 2))) * torch.polar(
        y[..., :2].abs(), y[..., 2:]
    )
    window = torch.hann_window(4)
    return {
        "parts": [z.real, z.imag, z.abs(), z.angle(), torch.view_as_real(turned)],
        "arithmetic": [z + y, z - z.flip(1), z * y, z * 2, z / 3],
        "moved": [z.mT[:, 1:].reshape(-1), z.clone(), *z.unbind(2)],
        "stft": [
            torch.stft(signal, 6, 2, 4, window, return_complex=True),
            torch.stft(
                signal[0], 4, center=False, normalized=True, onesided=False, return_complex=True
            ),
            torch.stft(signal, 4, window=window, return_complex=False),
        ],
        "rfft": [
            torch.fft.rfft(x),
            torch.fft.rfft(x, 5, 2, "ortho"),
            torch.fft.rfft(x, 3, 1, "forward"),
        ],
    }


def control(x: Any, y: Any, n: Any) -> dict[str, Any]:
    def inner(a: Any, b: Any) -> Any:
        return torch.cond(a.shape[1] > 4, torch.sin, torch.cos, (a,)), b + n

    with torch.autocast("cpu", enabled=False), torch.no_grad():
        wrapped = x @ y.mT
    return {
        "wrapped": wrapped,
        "cond": torch.cond(x.sum() > 0, inner, lambda a, b: (a * b, b.flip(1)), (x, y)),
        "other_branch": torch.cond(x.sum() <= 0, inner, lambda a, b: (a * b, b.flip(1)), (x, y)),
    }


class Layers(nn.ModuleDict):
    """Gives each layer the first input that has as many axes as the digit that ends its name."""

    def __init__(self, layers: dict[str, Any]) -> None:
        super().__init__(layers)
        for name, tensor in self.state_dict().items():
            if "norm" in name and tensor.is_floating_point():
                tensor.copy_(floats(*tensor.shape).abs() + 0.5)

    def forward(self, picture: Any) -> dict[str, Any]:
        inputs = {"1": picture[0, :, 0, 0], "2": picture[0, :, 0], "3": picture[:, :, 0]}
        inputs |= {"4": picture, "5": torch.stack([picture, picture.flip(1), -picture], 2)}
        return {name: layer(inputs[name[-1]]) for name, layer in self.items()}


def convolutions() -> Any:
    return Layers(
        {
            "unbatched2": nn.Conv1d(4, 2, 3),
            "strided3": nn.Conv1d(4, 2, 3, 2, 2, 2, groups=2, bias=False),
            "same3": nn.Conv1d(4, 2, 4, padding="same"),
            "plain4": nn.Conv2d(4, 2, (2, 3), (2, 1), (1, 0)),
            "same4": nn.Conv2d(4, 2, (2, 3), padding="same", dilation=(1, 2)),
            "plain5": nn.Conv3d(4, 1, 2),
            "valid5": nn.Conv3d(4, 1, 2, padding="valid"),
            "transposed3": nn.ConvTranspose1d(4, 2, 3, 2, 1, 1),
            "transposed4": nn.ConvTranspose2d(4, 2, 2, 2, groups=2, dilation=2),
            "transposed5": nn.ConvTranspose3d(4, 1, 2),
            "weighted3": nn.utils.parametrizations.weight_norm(nn.Conv1d(4, 2, 3), dim=2),
        }
    )


def norms() -> Any:
    return Layers(
        {
            "layer_norm1": nn.LayerNorm(4, bias=False),
            "bare4": Function(lambda x: F.layer_norm(x[..., :3, :2], (3, 2), eps=0.1)),
            "rms_norm1": nn.RMSNorm(4),
            "group_norm4": nn.GroupNorm(2, 4),
            "channel_norm3": nn.GroupNorm(4, 4),
            "batch_norm4": nn.BatchNorm2d(4),
            "bare_batch_norm3": nn.BatchNorm1d(4, affine=False),
            "untracked_norm3": nn.BatchNorm1d(4, track_running_stats=False),
            "instance_norm4": nn.InstanceNorm2d(4, affine=True),
            "tracked_norm3": nn.InstanceNorm1d(4, track_running_stats=True),
        }
    )


def pools() -> Any:
    return Layers(
        {
            "max3": Function(lambda x: F.max_pool1d(x[..., :5], 2)),
            "max4": nn.MaxPool2d(3, 2, 1, ceil_mode=True),
            "dilated4": nn.MaxPool2d(2, 1, dilation=2),
            "max5": nn.MaxPool3d(2),
            "mean2": nn.AvgPool1d(3, 1, 1),
            "mean4": nn.AvgPool2d(3, 2, 1, ceil_mode=True),
            "inside4": nn.AvgPool2d(3, 2, 1, count_include_pad=False),
            "mean5": nn.AvgPool3d(2),
            "global3": nn.AdaptiveAvgPool1d(1),
            "adaptive4": nn.AdaptiveAvgPool2d((3, 4)),
            "global5": nn.AdaptiveAvgPool3d(1),
            "peak3": nn.AdaptiveMaxPool1d(1),
            "peaks4": nn.AdaptiveMaxPool2d((2, 3)),
        }
    )


def resampling() -> Any:
    def sampled(mode: str, edge: str) -> Any:
        return Function(
            lambda x: F.grid_sample(x, x[:, :2].movedim(1, 3) * 0.77, mode, edge, edge == "border")
        )

    return Layers(
        {
            "nearest3": nn.Upsample(scale_factor=1.5),
            "nearest4": nn.Upsample((14, 5)),
            "nearest5": nn.Upsample(scale_factor=(1, 2, 1)),
            "linear3": nn.Upsample(1, mode="linear"),
            "linear4": nn.Upsample(scale_factor=1.5, mode="bilinear"),
            "corners4": nn.Upsample((4, 11), mode="bilinear", align_corners=True),
            "scaled_corners4": nn.Upsample(None, 1.5, "bilinear", align_corners=True),
            "linear5": nn.Upsample((2, 3, 4), mode="trilinear"),
            "cubic4": nn.Upsample((4, 11), mode="bicubic"),
            "grid4": sampled("bilinear", "zeros"),
            "border4": sampled("nearest", "border"),
        }
    )


class Recurrent(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(4, 3, 2, batch_first=True, bidirectional=True)
        self.gru = nn.GRU(4, 3, 2, bias=False)
        self.rnn = nn.RNN(4, 3, bidirectional=True)
        self.lstm_cell, self.gru_cell = nn.LSTMCell(4, 3), nn.GRUCell(4, 3)

    def forward(self, x: Any) -> dict[str, Any]:
        steps, state = x.transpose(0, 1), x[:, 0, :3]
        return {
            "lstm": self.lstm(x),
            "gru": self.gru(steps, torch.stack([state, -state])),
            "rnn": self.rnn(steps),
            "cells": [self.lstm_cell(steps[1], (state, -state)), self.gru_cell(steps[1], state)],
        }


def of_function(function: Callable[..., Any], **settings: Any) -> Case:
    return Case(
        function.__name__,
        build=lambda: Function(function),
        inputs=lambda *size: (floats(*size, 4), floats(*size, 4), torch.randint(6, (*size, 4))),
        sizes=[(2, 5), (1, 7), (3, 4)],
        **settings,
    )


def of_layers(build: Callable[[], Any], **settings: Any) -> Case:
    return Case(
        build.__name__,
        build=build,
        inputs=lambda batch, *area: (floats(batch, 4, *area),),
        sizes=[(2, 6, 7), (1, 7, 10), (3, 8, 6)],
        **settings,
    )


CASES = [
    *map(of_function, (arithmetic, functions, logic, activations, sizes, views, writes)),
    *map(of_function, (rearranging, creation, indexing, reductions, products, spectra, control)),
    *map(of_layers, (convolutions, norms, pools, resampling)),
    Case(
        "recurrent",
        build=Recurrent,
        inputs=lambda batch: (floats(batch, 5, 4),),
        sizes=[(2,), (1,), (3,)],
        forms=("default", "functional"),
    ),
    *export_archives.CASES,
]
