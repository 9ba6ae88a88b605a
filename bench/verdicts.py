"""Rows of figures, judged against their bars and printed as a Markdown table."""

import operator
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

# One part's measurements, by workload.
Results = dict[str, Any]

RELATIONS = {"<": operator.lt, "≤": operator.le, "≥": operator.ge}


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


def markdown(rows: list[Row], workloads: list[str]) -> str:
    """Rows without values, and columns that no row fills, are left out."""
    table = [["", *workloads, "geometric mean", "bar", "met"]]
    for row in rows:
        if not row.values:
            continue
        values = [format(row.values[n], row.digits) if n in row.values else "" for n in workloads]
        mean = "" if row.mean is None else format(row.mean, row.digits)
        bar = "{} {:g}".format(*row.bar) if row.bar else ""
        met = {None: "", True: "yes", False: "**no**"}[row.met]
        table.append([row.title, *values, mean, bar, met])
    columns = [column for column in zip(*table) if any(column[1:])]
    ruled = [(name, "---" if name in ("", "met") else "---:", *cells) for name, *cells in columns]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in zip(*ruled))
