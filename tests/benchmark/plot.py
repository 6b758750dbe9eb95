"""Compile time against run time, both relative to llc -O2, as an SVG picture."""

import math
from xml.sax.saxutils import escape

from tests.benchmark.table import Table

WIDTH, HEIGHT, MARGIN = 640, 420, 56
COLOURS = {"llc -O2": "#444444", "llc -O0": "#d55e00", "dagc": "#0072b2"}
COMPILE_TICKS = [0.02, 0.05, 0.1, 0.2, 0.5, 1]
RUN_TICKS = [0.8, 1, 1.25, 1.5, 2, 3, 4]


def _position(value: float, bounds: list[float], start: float, end: float) -> float:
    low, high = min(bounds) / 1.1, max(bounds) * 1.1
    return round(start + (end - start) * math.log(value / low) / math.log(high / low), 1)


def _text(x: float, y: float, text: str, attributes: str = "") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="middle" {attributes}>{escape(text)}</text>'


def draw(compile_time: Table, run_time: Table) -> str:
    points = [
        (name, compiler, compiles[compiler] / compiles["llc -O2"], runs[compiler] / runs["llc -O2"])
        for name, runs in run_time.rows.items()
        if (compiles := compile_time.rows.get(name))
        for compiler in COLOURS
    ]

    def x_of(ratio: float) -> float:
        return _position(ratio, COMPILE_TICKS + [p[2] for p in points], MARGIN, WIDTH - 16)

    def y_of(ratio: float) -> float:
        return _position(ratio, RUN_TICKS + [p[3] for p in points], HEIGHT - MARGIN, 36)

    parts = [f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>']
    for tick in COMPILE_TICKS:
        parts.append(f'<path d="M{x_of(tick)} 36V{HEIGHT - MARGIN}" stroke="#dddddd"/>')
        parts.append(_text(x_of(tick), HEIGHT - MARGIN + 18, str(tick)))
    for tick in RUN_TICKS:
        parts.append(f'<path d="M{MARGIN} {y_of(tick)}H{WIDTH - 16}" stroke="#dddddd"/>')
        parts.append(_text(MARGIN - 16, y_of(tick) + 4, str(tick)))
    parts.append(_text(WIDTH / 2, HEIGHT - 12, "compile time, relative to llc -O2"))
    parts.append(_text(-HEIGHT / 2, 16, "run time, relative to llc -O2", 'transform="rotate(-90)"'))
    for i, (compiler, colour) in enumerate(COLOURS.items()):
        parts.append(_text(WIDTH / 2 + 100 * (i - 1), 20, f"● {compiler}", f'fill="{colour}"'))
    for name, compiler, x, y in points:
        parts.append(
            f'<circle cx="{x_of(x)}" cy="{y_of(y)}" r="4.5" fill="{COLOURS[compiler]}" '
            f'fill-opacity="0.75"><title>{escape(name)}</title></circle>'
        )
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}"'
    return "\n".join([f'{head} font-family="sans-serif" font-size="13">', *parts, "</svg>\n"])
