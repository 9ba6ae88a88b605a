"""Draws the int8 files' speed over the faster `quantize_dynamic` file's, as a small SVG."""

import math
from collections.abc import Iterator
from xml.sax.saxutils import escape

import tables
from verdicts import Results

SERIES = {"int8": "#1f6fb5", "openvino": "#e0a040"}
TITLE = "Speed over the faster quantize_dynamic file (dashed), on one thread"
WIDTH, LEFT, TOP, PANEL, LONGEST_BAR, BAR = 720, 56, 72, 220, 175, 13
GROUP = len(SERIES) * BAR + 8


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{style}>{escape(words)}</text>'


def box(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.1f}" height="{BAR - 2}" fill="{colour}"/>'


def panel(left: int, speeds: dict[str, tables.Values], unit: float) -> Iterator[str]:
    bottom = TOP + GROUP * len(speeds["int8"]) - 6
    for place, (file, values) in enumerate(speeds.items()):
        for row, speed in enumerate(values.values()):
            y = TOP + row * GROUP + place * BAR
            yield box(left, y, speed * unit, SERIES[file])
            yield text(left + max(speed, 1) * unit + 4, y + BAR - 3, f"{speed:.2f}")
    yield f'<path d="M{left + unit:.1f} {TOP - 4}V{bottom}" stroke="#222" stroke-dasharray="3"/>'


def draw(results: Results, processor: str) -> str:
    speeds = {
        setting: {file: tables.speed_over_peer(results, setting, file) for file in SERIES}
        for setting in tables.SETTINGS
    }
    top = max(v for files in speeds.values() for values in files.values() for v in values.values())
    height = TOP + GROUP * len(results) + 24
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}"'
        f' height="{height}" font-family="sans-serif" font-size="11" fill="#222" role="img">',
        f"<title>{TITLE}</title>",
        f'<rect width="{WIDTH}" height="{height}" fill="#fff"/>',
        text(8, 18, TITLE, ' font-size="13" font-weight="bold"'),
        text(8, height - 8, processor, ' fill="#666"'),
    ]
    for place, (file, colour) in enumerate(SERIES.items()):
        absent = "" if speeds["single"][file] else ": not installed"
        parts.append(box(8 + 130 * place, 28, BAR, colour))
        parts.append(text(26 + 130 * place, 38, tables.FILES[file] + absent))
    parts += [text(8, TOP + row * GROUP + BAR + 3, name) for row, name in enumerate(results)]
    for place, (setting, words) in enumerate(tables.SETTINGS.items()):
        left = LEFT + place * PANEL
        parts.append(text(left, TOP - 10, words, ' font-weight="bold"'))
        parts += panel(left, speeds[setting], LONGEST_BAR / math.ceil(top))
    return "\n".join([*parts, "</svg>\n"])
