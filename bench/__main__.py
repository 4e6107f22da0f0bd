"""Measures on the devices present, and rewrites their tables and charts in docs/performance.md."""

import argparse
import json
import sys
from collections.abc import Callable
from pathlib import Path

from . import (
    calls,
    density_gpu,
    files,
    formulas_cpu,
    formulas_gpu,
    growth,
    linalg_cpu,
    linalg_gpu,
    neighbors_gpu,
    neighbors_host,
    radar_cpu,
    radar_gpu,
    ranks,
    spamm_cpu,
    spamm_gpu,
    streaming_gpu,
    transforms,
)
from .machine import Machine
from .report import Section, publish
from .summary import draw_summary

SECTIONS: dict[str, Callable[[Machine], Section | None]] = {
    "solve-gpu": linalg_gpu.measure,
    "linalg-gpu": linalg_gpu.measure_others,
    "magma-gpu": linalg_gpu.measure_magma,
    "solve-cpu": linalg_cpu.measure,
    "linalg-cpu": linalg_cpu.measure_others,
    "solve-threads": linalg_cpu.measure_threads,
    "calls": calls.measure,
    "formulas-gpu": formulas_gpu.measure,
    "formulas-cpu": formulas_cpu.measure,
    "formula-calls": calls.measure_formula,
    "neighbors-gpu": neighbors_gpu.measure,
    "neighbors-auto": neighbors_host.measure_whole_machine,
    "neighbors-cpu": neighbors_host.measure_one_core,
    "neighbors-sweep-gpu": neighbors_gpu.measure_sweep,
    "neighbors-sweep-cpu": neighbors_host.measure_sweep,
    "neighbors-threads": neighbors_host.measure_threads,
    "spamm-gpu": spamm_gpu.measure,
    "spamm-error": spamm_gpu.measure_against_error,
    "spamm-tiles": spamm_gpu.measure_growth,
    "spamm-cpu": spamm_cpu.measure,
    "spamm-sweep-gpu": spamm_gpu.measure_sweep,
    "spamm-sweep-cpu": spamm_cpu.measure_sweep,
    "density-gpu": density_gpu.measure,
    "radar-gpu": radar_gpu.measure,
    "radar-cpu": radar_cpu.measure,
    "radar-sweep-cpu": radar_cpu.measure_sweep,
    "fft-gpu": transforms.measure_gpu,
    "fft-cpu": transforms.measure_cpu,
    "files": files.measure,
    "growth": growth.measure,
    "streaming-gpu": streaming_gpu.measure,
    "ranks-fixed": ranks.measure_fixed_work,
    "ranks-growing": ranks.measure_growing_work,
    "ranks-density": ranks.measure_density,
}
ROOT = Path(__file__).resolve().parent.parent


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument("--build", type=Path, default=ROOT / "build/dev", help="the CMake build")
    parser.add_argument("--save", type=Path, help="write the results here, and leave docs/ alone")
    parser.add_argument(
        "--publish", type=Path, help="take results from --save, and measure nothing"
    )
    options = parser.parse_args()

    results: dict[str, Section] = {}
    if options.publish:
        results = json.loads(options.publish.read_text())
    else:
        machine = Machine(options.build / "bench")
        for name in options.only:
            section = SECTIONS[name](machine)
            if section is None:
                print(f"{name}: skipped, for this machine lacks what it needs", file=sys.stderr)
                continue
            print(section["text"], end="\n\n", flush=True)
            results[name] = section
            if options.save:
                options.save.write_text(json.dumps(results))
    if not options.save:
        publish(results, ROOT / "docs/performance.md")
        draw_summary(ROOT / "docs/performance.md")


if __name__ == "__main__":
    main()
