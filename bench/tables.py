"""The rows that bars.py prints for each part, with the bars that they must meet."""

import operator
from collections.abc import Iterator

from verdicts import Results, Row, combine

FLOAT_NOISE_PERCENT = 0.01
PEERS = ("default", "tuned")
FILES = {
    "int8": "onnxpress int8",
    "default": "`quantize_dynamic`",
    "tuned": "`quantize_dynamic`, tuned",
    "openvino": "OpenVINO int8",
    "fp32": "onnxpress fp32",
    "skip": "onnxpress fp32, `--padding skip`",
    "optimum": "Optimum fp32",
}
SETTINGS = {"single": "batch 1", "arrival": "batch 32", "sorted": "batch 32, sorted"}
ROUTES = {
    "cp": "`cp` of the files that `--quick` writes",
    "quick": "`convert --quick`",
    "verified": "`convert`",
    "optimum": "Optimum and `quantize_dynamic`",
    "bare": "A bare script and `quantize_dynamic`",
}

Values = dict[str, float]
Bar = tuple[str, float] | None


def pick(results: Results, *keys: str) -> Values:
    """The figure under `keys`, for each workload that has it."""
    for key in keys:
        results = {name: nested[key] for name, nested in results.items() if key in nested}
    return results


def over(top: Values, bottom: Values) -> Values:
    return combine(operator.truediv, {n: top[n] for n in top if n in bottom}, bottom)


def best_peer(results: Results, *keys: str) -> Values:
    """The lower figure of ONNX Runtime's two int8 files."""
    default, tuned = (pick(results, *keys, peer) for peer in PEERS)
    return combine(min, default, tuned)


def speed_over_peer(results: Results, setting: str, file: str) -> Values:
    return over(best_peer(results, setting, "ms"), pick(results, setting, "ms", file))


def speed_rows(results: Results) -> Iterator[Row]:
    def speed(setting: str, ours: str, theirs: str) -> Values:
        return over(pick(results, setting, "ms", theirs), pick(results, setting, "ms", ours))

    for setting, limit in (("single", 1.15), ("arrival", 2.0), ("sorted", 1.1)):
        title = f"int8 over the faster `quantize_dynamic` file, {SETTINGS[setting]}"
        values = speed_over_peer(results, setting, "int8")
        yield Row(title, values, bar=("≥", limit), of_mean=True)
        if setting == "single":
            yield Row("The same, for each model", values, bar=("≥", 1))
    for setting, words in SETTINGS.items():
        values = speed(setting, "int8", "openvino")
        yield Row(f"int8 over OpenVINO's, {words}", values, of_mean=True)
    for setting in ("single", "arrival"):
        values = speed(setting, "fp32", "optimum")
        yield Row(f"fp32 over Optimum's, {SETTINGS[setting]}", values, bar=("≥", 1))
    title = "fp32 with `--padding skip` over Optimum's, batch 32"
    yield Row(title, speed("arrival", "skip", "optimum"), bar=("≥", 1.7), of_mean=True)


def time_rows(results: Results) -> Iterator[Row]:
    for setting, words in SETTINGS.items():
        for file, title in FILES.items():
            yield Row(f"{title}, {words}", pick(results, setting, "ms", file))


def error_rows(results: Results) -> Iterator[Row]:
    for setting in ("single", "arrival"):
        words = SETTINGS[setting]
        for file in ("int8", *PEERS, "openvino"):
            yield Row(f"{FILES[file]}, {words}, %", pick(results, setting, "error", file))
        ratio = over(pick(results, setting, "error", "int8"), best_peer(results, setting, "error"))
        title = f"int8 over the better `quantize_dynamic` file, {words}"
        yield Row(title, ratio, bar=("≤", 0.45), of_mean=True)
    for file in ("fp32", "skip"):
        error = pick(results, "arrival", "error", file)
        yield Row(f"{FILES[file]}, batch 32, %", error, ".1g", ("≤", FLOAT_NOISE_PERCENT))


def sample_rows(results: Results) -> Iterator[Row]:
    yield Row("Texts in all", pick(results, "texts"), ",")
    yield Row("Mean length, tokens", pick(results, "length"), ".0f")
    for setting, words in SETTINGS.items():
        yield Row(f"Texts timed, {words}", pick(results, setting, "texts"), ",")
        if setting != "single":
            yield Row("Padding in their batches", pick(results, setting, "padding"), ".0%")
            yield Row("Padding in all batches", pick(results, setting, "all_padding"), ".0%")


def file_rows(results: Results) -> Iterator[Row]:
    ours = pick(results, "mb", "int8")
    yield Row("int8: size, MB", ours, ".1f")
    title = "int8: size over the smaller `quantize_dynamic` file's"
    yield Row(title, over(ours, best_peer(results, "mb")), ".3f", ("≤", 1.06))
    yield Row("int8: size over OpenVINO's", over(ours, pick(results, "mb", "openvino")), ".3f")
    for way, words in (("batched", "in a batch"), ("padded", "padded to 128")):
        change = pick(results, way, "int8")
        yield Row(f"int8: change when {words}, %", change, ".1g", ("≤", FLOAT_NOISE_PERCENT))
        yield Row("The steadier `quantize_dynamic` file's, %", best_peer(results, way))


def convert_rows(results: Results) -> Iterator[Row]:
    def ratio(key: str, top: str, bottom: str) -> Values:
        return over(pick(results, key, top), pick(results, key, bottom))

    for route, title in ROUTES.items():
        yield Row(f"{title}: seconds", pick(results, "seconds", route))
    for route in ("quick", "verified", "optimum", "bare"):
        bar: Bar = ("≤", 48) if route == "quick" else None
        yield Row(f"{ROUTES[route]}: peak MiB", pick(results, "mib", route), ",.0f", bar)
    yield Row("`--quick`: time over `cp`'s", ratio("seconds", "quick", "cp"), bar=("≤", 2))
    for route, words, limit in (("quick", "`--quick`", 60), ("verified", "`convert`", 5)):
        faster = ratio("seconds", "optimum", route)
        yield Row(f"{words}: times faster than Optimum", faster, ".1f", ("≥", limit))
        faster = ratio("seconds", "bare", route)
        yield Row(f"{words}: times faster than the bare script", faster, ".1f")
    peaks = pick(results, "mib", "quick")
    if {"seeded", "distilbert"} <= peaks.keys():
        growth = {"seeded": peaks["seeded"] / peaks["distilbert"]}
        yield Row("`--quick`: memory over distilbert's", growth, bar=("≤", 1.1))
    memory = ratio("mib", "verified", "optimum")
    yield Row("`convert`: memory over Optimum's", memory, bar=("≤", 0.6))
    yield Row("`convert`: texts verified", pick(results, "samples"), "d", ("≥", 64))
