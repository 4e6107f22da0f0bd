"""Tables and charts, and their places in docs/performance.md."""

import re
from pathlib import Path
from typing import Any, TypedDict


class Axes(TypedDict, total=False):
    y_label: str
    log_x: bool


class Chart(Axes):
    title: str
    x_label: str
    curves: dict[str, list[tuple[float, float]]]
    """Without a `y_label`, y is the ratio to the fastest peer."""


class Section(TypedDict):
    text: str
    chart: Chart | None


def table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def format_time(seconds: float) -> str:
    """In milliseconds."""
    return f"{seconds * 1e3:,.0f}" if seconds >= 0.1 else f"{seconds * 1e3:.3g}"


def save(figure: Any, path: Path) -> None:
    import matplotlib

    # The same results then give the same file.
    with matplotlib.rc_context({"svg.hashsalt": "numkiln", "svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def draw(chart: Chart, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7.5, 3.6), layout="constrained")
    axes = figure.subplots()
    for label, points in chart["curves"].items():
        axes.plot(*zip(*points, strict=True), marker="o", markersize=3, label=label)
    y_label = chart.get("y_label", "times the fastest peer")
    axes.set(title=chart["title"], xlabel=chart["x_label"], ylabel=y_label)
    axes.set_yscale("log")
    if chart.get("log_x"):
        axes.set_xscale("log")
    if axes.get_ylim()[0] < 10:
        axes.set_ylim(bottom=min(1, axes.get_ylim()[0]))
    low, high = axes.get_ylim()
    from_ten = [digit * 10**power for power in range(1, 5) for digit in (1, 2, 5)]
    marks = (0.1, 0.2, 0.5, 1, 2, 3, 5, *from_ten)
    ticks = [tick for tick in marks if low <= tick <= high]
    axes.set_yticks(ticks, [str(tick) for tick in ticks])
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend(ncols=4)
    save(figure, path)


def publish(results: dict[str, Section], page: Path) -> None:
    """Replaces what lies between each section's markers. The rest of the page stays."""
    text = page.read_text()
    for name, section in results.items():
        body = section["text"]
        if chart := section["chart"]:
            draw(chart, page.with_name(f"{name}.svg"))
            body = f"![{chart['title']}]({name}.svg)\n\n{body}"
        place = re.search(f"<!-- {name} -->\n(.*?)<!-- end -->", text, re.DOTALL)
        if place is None:
            raise LookupError(f"{page} has no place for {name}")
        text = f"{text[: place.start(1)]}{body}\n{text[place.end(1) :]}"
    page.write_text(text)
