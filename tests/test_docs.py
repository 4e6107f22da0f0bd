"""Runs the examples of the manual, in a folder with the files that they name."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import numkiln as nk
from bench.jobs import arc

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(language, pages=PAGES):
    return [
        pytest.param(code, id=page.name)
        for page in pages
        for code in re.findall(
            rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE
        )
    ]


def write_arrays():
    rng = np.random.default_rng(0)
    x, y = rng.random((2, 1024), np.float32)
    points = rng.random((200, 3))
    decaying = nk.exponential_decay(800, v=0.5)
    energies = np.diag(np.tile([-9.0, 9.0], 400))
    files = {"a.npy": decaying, "b.npy": decaying, "x.npy": x, "y.npy": y, "z0.npy": np.sin(x + y)}
    files |= {"scan.ply": points, "atoms.xyz": 20 * points, "query.fvecs": np.ones((5, 3))}
    files |= {"base.bvecs": (255 * points).astype(np.uint8), "p.mtx.gz": decaying[:99, :99]}
    for name, array in files.items():
        nk.write(name, array)
    for name, matrix in {"h.mtx": energies + decaying, "s.mtx": np.eye(800)}.items():
        nk.write(name, nk.TileMatrix(matrix, tolerance=1e-12).to_triplets())


def write_collections(code):
    from scipy.io import savemat

    band, positions, ranges = arc(48, 48)
    history, turn = np.ones((48, 48), np.complex64), np.arctan2(positions[:, 1], positions[:, 0])
    Path("flight").mkdir()
    names = "phase_history", "frequencies", "antenna_positions", "r0"
    for name, array in zip(names, (history, band, positions, ranges), strict=True):
        np.save(f"flight/{name}.npy", array)
    Path("pass1/HH").mkdir(parents=True)
    fields = {"fp": history, "freq": band[:, None], "r0": ranges, "th": np.degrees(turn) + 2}
    savemat("pass1/HH/sector.mat", {"data": fields | dict(zip("xyz", positions.T, strict=True))})
    if ".cphd" in code:
        pytest.importorskip("sarkit")
        import cphd_files

        cphd_files.write(Path("port.cphd"), {"VV": cphd_files.simulate()})


@pytest.fixture
def in_folder(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(ROOT / "tests/python")
    Path("examples").symlink_to(ROOT / "examples")
    write_arrays()
    write_collections(code)


def has(device):
    return f"{device}:0" in map(str, nk.devices())


def run_in_shell(code, prefix):
    """The installation stands in for ~/.local."""
    Path(".local").symlink_to(prefix)
    places = {"HOME": os.getcwd(), "PKG_CONFIG_PATH": str(next(prefix.rglob("pkgconfig")))}
    places["PATH"] = f"{prefix}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}"
    places["PYTHONPATH"] = str(Path(nk.__file__).parents[1])
    result = subprocess.run(
        ["sh", "-ec", code], env=os.environ | places, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.usefixtures("in_folder")
@pytest.mark.parametrize(
    "code", [block for block in blocks("python") if "mpi4py" not in block.values[0]]
)
def test_python(code):
    """tests/mpi runs the one for ranks."""
    assert "assert " in code
    if "import torch" in code:
        pytest.importorskip("torch")
    if "torch.cuda" in code and not has("cuda"):
        pytest.skip("there is no cuda:0")
    exec(code, {})


@pytest.mark.usefixtures("in_folder")
@pytest.mark.parametrize(
    "code", blocks("sh", [page for page in PAGES if page.stem not in ("README", "install")])
)
def test_shell(code, prefix):
    """test_install.py runs those of install.md, and .ci/elsewhere those of the README."""
    if re.search("opencl|numkiln kernel", code) and not has("opencl"):
        pytest.skip("there is no opencl:0")
    (program,) = blocks("c")
    Path("nearest.c").write_text(program.values[0])
    shutil.copy("examples/magma.cpp", "program.cpp")
    run_in_shell(code if has("cuda") else code.replace("--device cuda", "--device cpu"), prefix)


@pytest.mark.parametrize("code", blocks("cmake"))
def test_cmake(code, prefix, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ((target, library),) = re.findall(r"\((\w+) PRIVATE numkiln::(\w+)", code)
    source = ROOT / "examples" / f"{library.replace('numkiln', 'solve')}.cpp"
    Path("CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.25)\nproject(user CXX)\n"
        f"add_executable({target} {source})\n{code}"
    )
    build = "cmake -G Ninja -B build -DCMAKE_PREFIX_PATH=$HOME/.local >&2; cmake --build build >&2"
    assert run_in_shell(f"{build}; build/{target}", prefix)


def test_no_example_is_in_another_language():
    fences = {
        fence
        for page in PAGES
        for fence in re.findall(r"^```(\w+)", page.read_text(), re.MULTILINE)
    }
    assert fences <= {"c", "cmake", "python", "sh", "text"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
