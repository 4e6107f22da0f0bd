"""Which kernels the peers' OpenBLAS runs.

It falls back to narrow ones on a processor that it does not know, or if OPENBLAS_CORETYPE names
them. That can halve a peer's speed, so a table names the kernels, and says if they are too narrow.
"""

from typing import Any

from numkiln import _core

FULL_WIDTH = {
    "AVX-512": ("SkylakeX", "Cooperlake", "SapphireRapids"),
    "AVX2": ("Haswell", "Zen"),
}
WHEEL_FOLDERS = {"numpy.libs": "NumPy", "scipy.libs": "SciPy", "faiss": "FAISS"}
SYSTEM = "the C++ loop"


def owner_of(library: dict[str, Any]) -> str:
    found = (name for folder, name in WHEEL_FOLDERS.items() if folder in library["filepath"])
    return next(found, SYSTEM)


def blas_kernels(*peers: str) -> str:
    """Sentences for a heading, each after a space. The peers must have been loaded."""
    from threadpoolctl import threadpool_info

    kernels = {
        owner_of(library): library["architecture"]
        for library in threadpool_info()
        if library["internal_api"] == "openblas"
    }
    used = {peer: kernels[peer] for peer in peers if peer in kernels}
    if not used:
        return ""
    names = ", ".join(f"{kernel} in {peer}" for peer, kernel in used.items())
    text = f" OpenBLAS's kernels: {names}."
    best = FULL_WIDTH.get(_core.instruction_set())
    if best and not set(used.values()) <= set(best):
        text += f" **That slows a peer, and flatters numkiln.** Set `OPENBLAS_CORETYPE={best[0]}`."
    return text
