"""The steps of `export`: trace, save, convert on trial, compare with the model, convert."""

import dataclasses
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from . import _axes, _live, _tracing
from ._calls import log, warn
from ._convert import convert
from ._errors import OnnxpressWarning, UnsupportedError, UsageError, VerificationError
from ._example import Example, leaves, named_outputs, renamed, save_arrays
from ._results import ExportReport, LiveComparison, Report
from ._values import PathLike


@dataclasses.dataclass(frozen=True)
class Request:
    input_names: Sequence[str] | None
    output_names: Sequence[str] | None
    dynamic_axes: Mapping[str, Any] | None
    tokenizer: Any
    options: dict[str, Any]  # of `convert`


def unwrapped(model: Any) -> Any:
    if isinstance(model, torch.jit.ScriptModule):
        raise UnsupportedError(
            "torch.export takes no TorchScript", "Give the module that it was made from."
        )
    if not isinstance(model, torch.nn.Module):
        raise TypeError(f"model must be a torch.nn.Module, not {type(model).__name__}")
    if isinstance(model, torch.nn.DataParallel | torch.nn.parallel.DistributedDataParallel):
        return unwrapped(model.module)
    compiled = getattr(model, "_orig_mod", None)
    return model if compiled is None else unwrapped(compiled)


def warn_of_dropped(result: Any) -> None:
    for path, leaf in leaves(result):
        if leaf is not None and not torch.is_tensor(leaf):
            warn(f"the output {'.'.join(path)} is left out: a {type(leaf).__name__} is no tensor")


def describe(comparison: LiveComparison) -> str:
    return ", ".join(f"{name} {list(shape)}" for name, shape in comparison.shapes.items())


class Exporter:
    """For a model in eval mode, with a scratch folder that it may fill."""

    def __init__(self, model: Any, inputs: Any, request: Request, scratch: Path) -> None:
        self.model, self.request, self.scratch = model, request, scratch
        self.archive = scratch / "source" / f"{type(model).__name__}.pt2"
        self.given = Example.bind(model, inputs, request.input_names)
        result = self.given.run(model)
        warn_of_dropped(result)
        outputs = named_outputs(result)
        defaults = [f"{name}_out" if name in self.given.names else name for name in outputs]
        self.output_names = renamed("output_names", defaults, request.output_names)
        names = [*self.given.names, *self.output_names]
        if twice := {name for name in names if names.count(name) > 1}:
            raise UsageError(f"two inputs or outputs are named {min(twice)}")
        ranks = {name: t.ndim for name, t in zip(names, [*self.given.tensors, *outputs.values()])}
        self.axes = _axes.named_axes(request.dynamic_axes or {}, ranks)
        wanted = _axes.batch_axes(self.given) if request.dynamic_axes is None else self.axes
        self.traced = _axes.widened(model, self.given, wanted)

    def translate(self, free: Mapping[str, Any], *, decompose: bool = False) -> Report:
        """Saves the archive, and makes a trial fp32 file of it in the scratch folder."""
        program = _tracing.trace(self.model, self.traced, free, decompose)
        names = {"inputs": self.given.names, "outputs": self.output_names, "axes": self.axes}
        self.archive.parent.mkdir(exist_ok=True)
        _tracing.save(program, self.archive, names)
        with warnings.catch_warnings():  # The conversion that follows gives the same ones.
            warnings.simplefilter("ignore", OnnxpressWarning)
            return convert(
                self.archive,
                self.scratch / "trial",
                precision="fp32",
                quick=True,
                opset=self.request.options.get("opset"),
                progress=False,
            )

    def translate_somehow(self) -> Report:
        chosen = self.request.dynamic_axes is not None
        free = self.axes if chosen else _axes.longer_axes(self.traced)
        try:
            return self.translate(free)
        except UnsupportedError as error:
            if error.__cause__:  # It is PyTorch that fails, and not the translation.
                raise
            log.debug("decomposing the graph, since %s", error.message)
            try:
                return self.translate(free, decompose=True)
            except UnsupportedError:
                raise error from None

    def warn_of_fixed(self, free: Mapping[str, list[int]]) -> None:
        for name, shape in self.traced.shapes.items():
            for axis in self.axes.get(name, {}).keys() - free.get(name, ()):
                warn(f"axis {axis} of {name} is fixed at {shape[axis]}, since the model needs that")

    def compare(self, example: Example, trial: Report) -> LiveComparison:
        threads = self.request.options.get("threads")
        comparison = _live.compare_live(
            self.model, example, trial.folder, self.output_names, threads
        )
        log.info(
            "compared with PyTorch at %s: %s", describe(comparison), comparison.reason or "agrees"
        )
        return comparison

    def own_samples(self, examples: Sequence[Example]) -> Path | None:
        """The examples are likelier than seeded numbers to be what the model will meet."""
        options = self.request.options
        chosen = any(options.get(name) for name in ("data", "calibration", "fix"))
        if chosen or not examples or self.request.tokenizer is not None or self.given.is_blank:
            return None
        folder = self.scratch / "example_inputs"
        folder.mkdir()
        for i, example in enumerate(examples):
            save_arrays(folder / f"{i}.npz", example.names, example.tensors)
        return folder

    def export(self, output: PathLike) -> ExportReport:
        options = self.request.options
        trial = self.translate_somehow()
        free = _axes.free_axes(trial.inputs)
        self.warn_of_fixed(free)
        examples = []
        if options.get("verify", True) and not options.get("quick"):
            examples = _live.examples_to_compare(self.model, self.given, self.traced, free)
        compared = tuple(self.compare(example, trial) for example in examples)
        if not all(comparison.agrees for comparison in compared):
            raise disagreement(dataclasses.replace(trial, folder=Path(output), files=()), compared)
        if self.request.tokenizer is not None:
            self.request.tokenizer.save_pretrained(self.archive.parent)
        if samples := self.own_samples(examples):
            options = options | {"data": samples}
        try:
            return ExportReport(**vars(convert(self.archive, output, **options)), compared=compared)
        except VerificationError as error:
            error.report = ExportReport(**vars(error.report), compared=compared)
            raise


def disagreement(report: Report, compared: tuple[LiveComparison, ...]) -> VerificationError:
    failed = next(comparison for comparison in compared if not comparison.agrees)
    error = VerificationError(
        f"the graph disagrees with the PyTorch model at {describe(failed)}: {failed.reason}",
        "It agrees on the example, so the model may branch on a size. Name in dynamic_axes only "
        "the axes that may change."
        if compared[0].agrees
        else "Does the model draw random numbers, or keep state between calls? verify=False writes "
        "the files all the same.",
    )
    error.report = ExportReport(**vars(report), compared=compared)
    return error


def export_module(model: Any, inputs: Any, output: PathLike, request: Request) -> ExportReport:
    model = unwrapped(model)
    with _tracing.for_inference(model), tempfile.TemporaryDirectory(prefix="onnxpress-") as scratch:
        return Exporter(model, inputs, request, Path(scratch)).export(output)
