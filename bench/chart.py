#!/usr/bin/env python3
"""Draws the Authority's time on each workload as SVG. Usage: chart.py < LINES > CHART"""

import json
import math
import sys

# The lines that are drawn, by peer and variant, and their colours.
SERIES: dict[tuple[str, str], str] = {
    ("revenant", "default"): "#1f6feb",
    ("bevy_replicon 0.45.5", "tuned"): "#bf8700",
    ("naia 0.25.0", "tuned"): "#8c959f",
}
LEFT, DECADE, BAR, GAP, TOP = 100, 135, 17, 14, 52
LOWEST_US, DECADES = 100, 4


def x_of(microseconds: float) -> float:
    return LEFT + DECADE * math.log10(microseconds / LOWEST_US)


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{words}</text>'


def read_times() -> dict[str, dict[tuple[str, str], float]]:
    """By workload and series. Revenant's lines come first, and a smaller world is left out."""
    times: dict[str, dict[tuple[str, str], float]] = {}
    sizes: dict[str, int] = {}
    for line in map(json.loads, sys.stdin):
        series, workload = (line["peer"], line["variant"]), line["workload"]
        if series in SERIES and line["correct"]:
            if sizes.setdefault(workload, line["entities"]) == line["entities"]:
                times.setdefault(workload, {})[series] = line["server_and_write_us_p50"]
    return times


def main() -> None:
    bars: list[str] = []
    y = TOP
    for workload, times in read_times().items():
        bars.append(text(LEFT - 10, y + 12, workload, "end"))
        for series, time in times.items():
            width = x_of(time) - LEFT
            bars.append(f'<rect x="{LEFT}" y="{y}" width="{width:.0f}" height="{BAR - 2}" fill="{SERIES[series]}"/>')
            bars.append(text(LEFT + width + 6, y + 12, f"{series[0].split()[0]} {time / 1000:.3g}"))
            y += BAR
        y += GAP
    print(f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 {y}" font-family="sans-serif" font-size="12">')
    print('<rect width="100%" height="100%" fill="#fff"/>')
    print(text(LEFT, 18, "Server time for one frame, in milliseconds. The scale is logarithmic, and shorter is better."))
    for time in (LOWEST_US * 10**decade for decade in range(DECADES + 1)):
        print(f'<path d="M{x_of(time):.0f} {TOP - 6}V{y - GAP}" stroke="#d0d7de"/>')
        print(text(x_of(time), TOP - 12, f"{time / 1000:g}", "middle"))
    print(*bars, "</svg>", sep="\n")


main()
