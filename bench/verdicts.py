"""Turns the measurements of bars.py into rows, judges them against the bars, and prints them."""

import operator
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

# One part's measurements, by workload.
Results = dict[str, Any]

PEERS = ("peer-int8", "peer-tuned")
RELATIONS = {"<": operator.lt, "≤": operator.le, "≥": operator.ge}
FLOAT_NOISE_PERCENT = 0.01


@dataclass
class Row:
    title: str
    values: dict[str, float]
    digits: str = ".2f"
    bar: tuple[str, float] | None = None
    of_mean: bool = False  # The bar is for the geometric mean, not for each workload.

    @property
    def mean(self) -> float | None:
        return statistics.geometric_mean(self.values.values()) if self.of_mean else None

    @property
    def met(self) -> bool | None:
        if self.bar is None:
            return None
        relation, limit = self.bar
        judged = self.values.values() if self.mean is None else [self.mean]
        return all(RELATIONS[relation](value, limit) for value in judged)


def each(results: Results, value: Callable[[Any], float]) -> dict[str, float]:
    return {name: value(result) for name, result in results.items()}


def combine(
    operation: Callable[[float, float], float], left: dict[str, float], right: dict[str, float]
) -> dict[str, float]:
    return {name: operation(left[name], right[name]) for name in left}


def model_rows(results: Results) -> Iterator[Row]:
    """Where batch sizes or peer files differ, ours is taken at its worst and theirs at its best."""

    def pick(choose: Any, key: str, *files: str, batch: int | None = None) -> dict[str, float]:
        def wanted(row: dict[str, Any]) -> bool:
            return row["file"] in files and batch in (None, row["batch"])

        return each(results, lambda rows: choose(row[key] for row in filter(wanted, rows)))

    # For embeddings this is a mean cosine, which float32 cannot hold to more digits.
    agreement = {name: round(value, 4) for name, value in pick(min, "agree", "model").items()}
    yield Row("fp32: same answers as Optimum's export, %", agreement, bar=("≥", 100))
    yield Row("fp32: error, %", pick(max, "error", "model"), ".1g", ("≤", FLOAT_NOISE_PERCENT))

    ours, theirs = pick(max, "error", "model_int8"), pick(min, "error", *PEERS)
    yield Row("int8: error, %", ours)
    yield Row("The better peer's error, %", theirs)
    ratio = combine(operator.truediv, ours, theirs)
    yield Row("int8: error over the peer's, each", ratio, bar=("<", 1))
    yield Row("int8: error over the peer's", ratio, bar=("≤", 0.45), of_mean=True)

    ours, theirs = pick(min, "score", "model_int8"), pick(max, "score", "peer-fp32")
    yield Row("fp32: task score", theirs)
    yield Row("int8: task score", ours)
    yield Row("int8: points below fp32", combine(operator.sub, theirs, ours), bar=("≤", 0.8))

    ours, theirs = pick(max, "mb", "model_int8"), pick(min, "mb", *PEERS)
    yield Row("int8: size, MB", ours, ".1f")
    ratio = combine(operator.truediv, ours, theirs)
    yield Row("int8: size over the smaller peer's", ratio, ".3f", ("≤", 1.06))

    for batch, limit in ((1, 0.8), (32, 1.3)):
        yield Row(f"int8, batch {batch}: ms per text", pick(max, "ms", "model_int8", batch=batch))
        speed = pick(min, "vs_best", "model_int8", batch=batch)
        title = f"int8, batch {batch}: speed over the faster peer's"
        yield Row(title, speed, bar=("≥", limit), of_mean=True)


def padding_rows(results: Results) -> Iterator[Row]:
    for key, words in (("batched", "in a batch"), ("padded", "padded to 128")):
        ours = {name: files["model_int8"][key] for name, files in results.items()}
        theirs = {name: min(files[peer][key] for peer in PEERS) for name, files in results.items()}
        yield Row(f"int8: change when {words}, %", ours, ".1g", ("≤", FLOAT_NOISE_PERCENT))
        yield Row(f"The better peer's change when {words}, %", theirs)


def convert_rows(results: Results) -> Iterator[Row]:
    def pick(route: str, key: str) -> dict[str, float]:
        return each(results, lambda routes: routes[route][key])

    theirs = pick("peer", "seconds")
    yield Row("Optimum's export and `quantize_dynamic`: seconds", theirs, ".1f")
    yield Row("Optimum's export and `quantize_dynamic`: peak MiB", pick("peer", "mib"), ".0f")
    for route, words, speed, memory in (
        ("quick", "`convert --quick`", 30, ("≤", 96)),
        ("verified", "`convert`", 3, None),
    ):
        ours = pick(route, "seconds")
        ratio = combine(operator.truediv, theirs, ours)
        yield Row(f"{words}: seconds", ours)
        yield Row(f"{words}: times faster", ratio, ".1f", ("≥", speed))
        yield Row(f"{words}: peak MiB", pick(route, "mib"), ".0f", memory)


ROWS = {"models": model_rows, "padding": padding_rows, "convert": convert_rows}


def markdown(rows: list[Row], workloads: list[str]) -> str:
    table = [["", *workloads, "geometric mean", "bar", "met"]]
    table.append(["---", *["---:"] * (len(workloads) + 2), "---"])
    for row in rows:
        values = [format(row.values[n], row.digits) if n in row.values else "" for n in workloads]
        mean = "" if row.mean is None else format(row.mean, row.digits)
        bar = "{} {:g}".format(*row.bar) if row.bar else ""
        met = {None: "", True: "yes", False: "**no**"}[row.met]
        table.append([row.title, *values, mean, bar, met])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in table)
