"""Checks that includes point one way, as docs/architecture.md describes."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INCLUDE = re.compile(r'^\s*#\s*include\s*([<"])([^>"]+)[>"]', re.MULTILINE)

OPERATIONS = {"expression", "linalg", "neighbors", "program", "sar", "signal", "spamm"}
BASE = {"core", "runtime", "io", "workloads"}
# The private folders that each folder of src/ may include, besides its own.
ALLOWED = {
    "core": set[str](),
    "c": {"core"},
    "mpi": set[str](),
    "io": {"core"},
    "workloads": {"core"},
    "runtime": {"core"},
    **{operation: {"core", "runtime"} for operation in OPERATIONS},
}
VENDOR = re.compile(r"cuda|cublas|cufft|nvrtc|CL/|hwy/")


def complaint(path: Path, header: str, quoted: bool) -> str | None:
    """Why `path`, relative to the root, must not include `header`; None if it may."""
    folder = header.split("/")[0]
    if path.parts[0] == "include":
        if VENDOR.match(header) or (quoted and folder != "numkiln"):
            return "public headers include only each other and the standard library"
        return None
    layer = path.parts[1]
    if layer not in ALLOWED:
        return f"src/{layer} has no place in .ci/check_includes.py"
    if path.suffix == ".cuh" or path.is_relative_to("src/runtime/device"):
        if not quoted or folder not in (layer, "runtime"):
            return "kernels include only embedded files"
    elif not quoted:
        if re.match("cuda|nvrtc", header) and not path.is_relative_to("src/runtime/cuda"):
            return "only the CUDA runtime includes CUDA's headers"
        if header.startswith("CL/") and not path.is_relative_to("src/runtime/opencl"):
            return "only the OpenCL runtime includes OpenCL's headers"
    elif folder == "numkiln":
        if layer in BASE and Path(header).stem in {*OPERATIONS, "numkiln"}:
            return f"{layer} lies below the operations"
    elif folder != layer and folder not in ALLOWED[layer]:
        return f"{layer} may include only {sorted(ALLOWED[layer])}"
    return None


def violations() -> Iterator[str]:
    for top in ("include", "src"):
        for file in sorted((ROOT / top).rglob("*")):
            if file.suffix not in (".cpp", ".h", ".hpp", ".cu", ".cuh"):
                continue
            path = file.relative_to(ROOT)
            for opening, header in INCLUDE.findall(file.read_text()):
                if reason := complaint(path, header, quoted=opening == '"'):
                    yield f"{path}: {header}: {reason}"


if __name__ == "__main__":
    sys.exit("\n".join(violations()) or None)
