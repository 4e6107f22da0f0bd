"""The README's chart: every ratio to the fastest peer that docs/performance.md holds."""

import re
import statistics
from pathlib import Path

from .report import save

# The sections of each row, with the heading of their ratio. None takes every bold figure.
ROWS: dict[str, list[tuple[str, str | None]]] = {
    "linear algebra, GPU": [("solve-gpu", None), ("linalg-gpu", None)],
    "linear algebra, one core": [("solve-cpu", None), ("linalg-cpu", None)],
    "neighbours, GPU": [("neighbors-gpu", None), ("neighbors-sweep-gpu", None)],
    "neighbours, one core": [("neighbors-cpu", None), ("neighbors-sweep-cpu", None)],
    "products with decay, GPU": [("spamm-gpu", None), ("spamm-sweep-gpu", None)],
    "products with decay, one core": [("spamm-cpu", None), ("spamm-sweep-cpu", None)],
    "radar images, GPU": [("radar-gpu", "Ratio")],
    "radar images, one core": [("radar-cpu", "Ratio"), ("radar-sweep-cpu", "Ratio")],
    "transforms, GPU": [("fft-gpu", None)],
    "transforms, one core": [("fft-cpu", None)],
    "formulas, GPU, against eager": [("formulas-gpu", "Times eager PyTorch")],
    "formulas, one core": [("formulas-cpu", "Ratio")],
}


def ratios_in(text: str, section: str, heading: str | None) -> list[float]:
    (body,) = re.findall(f"<!-- {section} -->\n(.*?)<!-- end -->", text, re.DOTALL)
    rows = [
        [cell.strip() for cell in line.split("|")]
        for line in body.splitlines()
        if line.startswith("|") and "mean" not in line
    ]
    cells = [row[rows[0].index(heading)] if heading else " ".join(row) for row in rows]
    return [float(ratio) for ratio in re.findall(r"\*\*([\d.]+)\*\*", " ".join(cells))]


def draw_summary(page: Path) -> None:
    from matplotlib.figure import Figure

    text = page.read_text()
    figure = Figure(figsize=(7.5, 4.2), layout="constrained")
    axes = figure.subplots()
    for place, sections in enumerate(ROWS.values()):
        ratios = [ratio for section in sections for ratio in ratios_in(text, *section)]
        color = "C0" if sections[0][0].endswith("gpu") else "C1"
        axes.plot(ratios, [place] * len(ratios), "o", color=color, alpha=0.3, markeredgewidth=0)
        axes.plot(statistics.median(ratios), place, "k|", markersize=14, markeredgewidth=2)
    axes.set_yticks(range(len(ROWS)), list(ROWS))
    axes.invert_yaxis()
    axes.set_xscale("log")
    ticks = (0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 500)
    axes.set_xticks(ticks, [str(tick) for tick in ticks])
    axes.minorticks_off()
    axes.axvline(1, color="k", linewidth=0.8)
    axes.grid(axis="x", alpha=0.3)
    axes.set_xlabel("times the fastest peer: a dot for each measured shape, and their median")
    save(figure, page.with_name("summary.svg"))
