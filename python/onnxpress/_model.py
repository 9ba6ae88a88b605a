"""A loaded model, which answers texts, recordings or pictures."""

from __future__ import annotations

import ctypes as c
import os
import threading
import weakref
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NoReturn, overload

from ._calls import exception, warn, watched
from ._errors import UsageError
from ._library import library
from ._results import Answer, Finding
from ._structs import MODALITIES, oxp_error, oxp_model_options, oxp_run_options, oxp_text
from ._values import PathLike, each, make_options, measured, optional_text, string, text

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


def read_vectors(handle: c.c_void_p) -> NDArray[np.float32] | None:
    rows, width = c.c_size_t(), c.c_size_t()
    numbers = library().oxp_answer_vectors(handle, rows, width)
    if not numbers:
        return None
    import numpy as np  # Only here, so that the command starts quickly.

    vectors = np.empty((rows.value, width.value), np.float32)
    c.memmove(vectors.ctypes.data, numbers, vectors.nbytes)
    return vectors


def read_answer(handle: c.c_void_p) -> Answer:
    lib = library()
    return Answer(
        findings=tuple(
            Finding(
                optional_text(f.label), optional_text(f.text), measured(f.score), f.start, f.end
            )
            for f in each(lib.oxp_answer_finding, handle)
        ),
        vectors=read_vectors(handle),
        truncated=lib.oxp_answer_truncated(handle),
        json=text(lib.oxp_answer_json(handle)),
    )


def as_text(value: object) -> oxp_text:
    if not isinstance(value, str):
        raise TypeError(f"the model takes strings, or pairs of them, not {type(value).__name__}")
    encoded = value.encode()
    return oxp_text(encoded, len(encoded))


def as_texts(item: object) -> tuple[oxp_text, oxp_text]:
    if isinstance(item, tuple | list) and len(item) == 2:
        return as_text(item[0]), as_text(item[1])
    return as_text(item), oxp_text()


def is_single(inputs: object) -> bool:
    # Going through bytes or a mapping would give numbers or keys.
    single = isinstance(inputs, str | bytes | os.PathLike | Mapping)
    return single or not isinstance(inputs, Iterable)


def paired(firsts: Any, seconds: Any) -> list[tuple[object, object]]:
    """A single text on either side goes with each on the other."""
    if is_single(firsts):
        return [(firsts, second) for second in ([seconds] if is_single(seconds) else seconds)]
    if is_single(seconds):
        return [(first, seconds) for first in firsts]
    firsts, seconds = list(firsts), list(seconds)
    if len(firsts) != len(seconds):
        raise UsageError(f"{len(firsts)} texts cannot be paired with {len(seconds)}")
    return list(zip(firsts, seconds))


class Model:
    """What `load` gives. Threads may share it, and then take turns."""

    def __init__(self, handle: c.c_void_p, options: oxp_model_options) -> None:
        lib = library()
        self._handle = handle
        self._options = options  # The handle still points at their callback.
        self._lock = threading.Lock()
        self._free = weakref.finalize(self, lib.oxp_model_free, handle)
        self._free.atexit = False  # A daemon thread may be running it then.
        self.task: str = text(lib.oxp_model_task(handle))
        self.modality: str = MODALITIES[lib.oxp_model_modality(handle)]

    @overload
    def __call__(  # type: ignore[overload-overlap]  # A string is an iterable of strings too.
        self,
        inputs: PathLike,
        pair: str | None = None,
        *,
        candidates: Iterable[str] | None = None,
        hypothesis: str | None = None,
        multi_label: bool = False,
        no_answer: Literal["allow", "never"] | None = None,
    ) -> Answer: ...

    @overload
    def __call__(
        self,
        inputs: Iterable[PathLike | Sequence[str]],
        pair: Iterable[str] | None = None,
        *,
        candidates: Iterable[str] | None = None,
        hypothesis: str | None = None,
        multi_label: bool = False,
        no_answer: Literal["allow", "never"] | None = None,
    ) -> list[Answer]: ...

    def __call__(
        self,
        inputs: Any,
        pair: Any = None,
        *,
        candidates: Iterable[str] | None = None,
        hypothesis: str | None = None,
        multi_label: bool = False,
        no_answer: Literal["allow", "never"] | None = None,
    ) -> Answer | list[Answer]:
        """Answers one text or path, or gives a list of answers for several. `pair` is the second
        text, such as a question's context. `candidates` are the labels for zero-shot classification
        or a multiple-choice model's choices."""
        if isinstance(candidates, str):
            raise TypeError("candidates must be a list of strings, not one string")
        listed = None if candidates is None else list(candidates)
        if listed == []:
            raise UsageError("there are no candidates")
        if self.modality != "text" and any((pair, listed, hypothesis, multi_label, no_answer)):
            raise UsageError(f"a model of {self.modality} takes only paths, and no options")
        options = make_options(
            oxp_run_options,
            candidates=listed,
            candidate_count=len(listed or ()),
            hypothesis=hypothesis,
            multi_label=multi_label,
            no_answer=no_answer,
        )
        single = is_single(inputs) and is_single(pair)
        items = paired(inputs, pair) if pair is not None else [inputs] if single else inputs
        answers = [self._answer(item, options) for item in items]
        if cut := sum(answer.truncated for answer in answers):
            which = "the text is" if single else f"{cut} of {len(answers)} texts are"
            warn(f"{which} longer than the model takes, so the end is left out")
        return answers[0] if single else answers

    def _answer(self, item: object, options: oxp_run_options) -> Answer:
        lib, handle, failure = library(), c.c_void_p(), oxp_error()
        try:
            with self._lock:
                if not self._free.alive:
                    raise UsageError("the model is closed")
                if self.modality == "text":
                    lib.oxp_run_with(self._handle, *as_texts(item), options, handle, failure)
                else:
                    lib.oxp_run_file(self._handle, string("input", item), handle, failure)
            if not handle:
                raise exception(failure)
            return read_answer(handle)
        finally:
            lib.oxp_answer_free(handle)

    def close(self) -> None:
        """Frees the model now, and not when it is collected."""
        with self._lock:
            self._free()

    def __enter__(self) -> Model:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a loaded model cannot be copied or pickled; load it in each process")

    def __repr__(self) -> str:
        return f"<onnxpress.Model for {self.task}>"


def load(
    model: PathLike,
    *,
    precision: str | None = None,
    task: str | None = None,
    threads: int | None = None,
) -> Model:
    """Loads a converted folder's most exact file, the one that `precision` names, or an .onnx file
    with its config and tokenizer beside it."""
    path = string("model", model)
    options = make_options(oxp_model_options, precision=precision, task=task, threads=threads)

    def work() -> Model:
        handle, failure = c.c_void_p(), oxp_error()
        if library().oxp_model_open(path, options, handle, failure):
            raise exception(failure)
        return Model(handle, options)

    return watched(work, options, progress=False)
