"""Each way of installing, used from outside the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import numkiln as nk
from numkiln import _core

# Without optimisation, a build takes a fraction of the time.
QUICK_FLAGS = "CMAKE_CXX_FLAGS_RELEASE=-Og"
# With paths alike, ccache compiles the library once for all of these tests.
# The one spelling that both `build` and Debian 12's pip take.
QUICK_PIP = (
    f"--config-setting=cmake.define.{QUICK_FLAGS}",
    "--config-setting=build-dir=build/release",
)
SOLUTIONS = "1 2\n2 3\n"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outside")
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment["TMPDIR"] = str(folder)
    if shutil.which("ccache"):
        environment |= dict.fromkeys(
            ["CMAKE_CXX_COMPILER_LAUNCHER", "CMAKE_CUDA_COMPILER_LAUNCHER"], "ccache"
        )
        environment["CCACHE_BASEDIR"] = str(tmp_path_factory.getbasetemp())
        environment.setdefault("CCACHE_DIR", str(folder / "ccache"))

    def run(*command, cwd=folder, **variables):
        result = subprocess.run(
            command, cwd=cwd, env=environment | variables, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    return run


@pytest.fixture(scope="module")
def packed(run, checkout, tmp_path_factory):
    """The folder that `./run wheel` would fill."""
    pytest.importorskip("auditwheel")
    folder = tmp_path_factory.mktemp("dist")
    tools = f"{sysconfig.get_path('scripts')}:{os.environ['PATH']}"
    run(checkout / "cmake/pack.sh", folder, *QUICK_PIP, PATH=tools)
    return folder


def check_pip_install(run, folder, *what):
    """Returns the package, in a new environment."""
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/pip", "install", "--no-cache-dir", *what)
    code = "import numkiln as nk; print(nk.__version__, nk.solve([[2]], [6], device='auto'))"
    assert run(folder / "bin/python", "-c", code) == f"{nk.__version__} [3.]\n"
    (folder / "points.csv").write_text("x\n0\n1\n3\n")
    assert run(folder / "bin/numkiln", "knn", folder / "points.csv") == "0 1 1\n1 0 1\n2 1 2\n"
    (package,) = folder.glob("lib/*/site-packages/numkiln")
    assert {"py.typed", "_core.pyi"} <= {file.name for file in package.iterdir()}
    return package


def test_find_package_after_the_prefix_is_moved(run, checkout, prefix, tmp_path):
    run(
        "cmake",
        "-G",
        "Ninja",
        "-S",
        checkout / "examples",
        "-B",
        tmp_path,
        f"-DCMAKE_PREFIX_PATH={prefix}",
    )
    run("cmake", "--build", tmp_path)
    assert run(tmp_path / "example_solve") == SOLUTIONS
    assert run(tmp_path / "example_magma") == SOLUTIONS
    printed = run(tmp_path / "example_gputool")
    assert list(map(float, printed.split())) == pytest.approx([0, 0, 1, -1, 2, 0, 1, 1], abs=1e-6)
    assert "ok" in run(prefix / "bin/numkiln", "demo", "solve", "--batch", "3")


def test_pkg_config_after_the_prefix_is_moved(run, checkout, prefix, tmp_path):
    (description,) = prefix.glob("**/numkiln.pc")
    flags = run(
        "pkg-config", "--cflags", "--libs", "numkiln", PKG_CONFIG_PATH=str(description.parent)
    )
    run(
        "c++",
        "-std=c++20",
        checkout / "examples/solve.cpp",
        "-o",
        tmp_path / "solve",
        *flags.split(),
    )
    assert run(tmp_path / "solve") == SOLUTIONS


def test_a_wheel_carries_its_libraries_and_finds_every_device(run, build, packed, tmp_path):
    package = check_pip_install(run, tmp_path, *packed.glob("*manylinux*.whl"))
    # Without a GPU, the reason must be the machine's, and not that the wheel lacks CUDA.
    commands = tmp_path / "bin/numkiln", build / "numkiln"
    ours, wanted = (json.loads(run(each, "devices", "--json"))["missing"] for each in commands)
    assert ours == wanted
    code = "import numkiln as nk; print(*(nk.norm([3, 4], device=d) for d in nk.devices()))"
    assert run(tmp_path / "bin/python", "-c", code).split() == ["5.0"] * len(nk.devices())
    for binary in (package / "bin/numkiln", *package.glob("_core*.so")):
        for name, path in re.findall(r"(\S+) => (\S+)", run("ldd", binary)):
            is_everywhere = re.match(r"lib(c|m|z|gcc_s|stdc\+\+|dl|pthread|rt)\.so", name)
            assert is_everywhere or Path(path).is_relative_to(tmp_path), name


def test_an_sdist(run, packed, tmp_path):
    check_pip_install(run, tmp_path, *QUICK_PIP, *packed.glob("*.tar.gz"))


def test_pip_install_from_git(run, checkout, tmp_path):
    if not (checkout / ".git").exists():
        pytest.skip("this is no git checkout")
    check_pip_install(run, tmp_path, *QUICK_PIP, f"git+file://{checkout}")


def test_add_subdirectory(run, packed, tmp_path):
    run("tar", "-xf", *packed.glob("*.tar.gz"), cwd=tmp_path)
    (library,) = tmp_path.iterdir()
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.25)
        project(user CXX)
        add_subdirectory({library.name} numkiln EXCLUDE_FROM_ALL)
        add_executable(solve {library.name}/examples/solve.cpp)
        target_link_libraries(solve PRIVATE numkiln::numkiln)
    """)
    settings = "-DCMAKE_BUILD_TYPE=Release", f"-D{QUICK_FLAGS}"
    run("cmake", "-G", "Ninja", "-S", tmp_path, "-B", library / "build/release", *settings)
    run("cmake", "--build", library / "build/release")
    assert run(library / "build/release/solve") == SOLUTIONS


def test_the_manuals_commands_as_they_stand(run, packed, tmp_path):
    run("tar", "-xf", *packed.glob("*.tar.gz"), cwd=tmp_path)
    (library,) = tmp_path.iterdir()
    name, flags = QUICK_FLAGS.split("=")
    (toolchain := tmp_path / "quick.cmake").write_text(f'set({name} {flags} CACHE STRING "")')
    quick = {"CMAKE_TOOLCHAIN_FILE": str(toolchain), "SKBUILD_BUILD_DIR": "build/python"}
    page = (library / "docs/install.md").read_text()
    for code in re.findall(r"^```sh\n(.*?)^```", page, re.DOTALL | re.MULTILINE):
        run("sh", "-ec", code.replace("~", str(tmp_path)), cwd=library, **quick)
    for command in (tmp_path / ".local/bin/numkiln", library / "env/bin/numkiln"):
        assert run(command, "eval", "a * a", "a=3") == "9\n"


def exports_of(run, file):
    return run("nm", "-D", "--demangle", "--defined-only", "--just-symbols", file).splitlines()


def test_a_module_exports_only_its_entry(run, prefix):
    assert exports_of(run, _core.__file__) == ["PyInit__core"]
    for module in prefix.glob("**/libnumkiln_mpi.so"):
        assert len(exports_of(run, module)) == 1


@pytest.mark.parametrize("library", ["numkiln", "numkiln_c", "numkiln_magma", "numkiln_gputool"])
def test_only_what_a_header_declares_is_exported(run, prefix, library):
    headers = "".join(file.read_text() for file in prefix.glob("include/**/*.h*"))
    if library == "numkiln_magma":
        headers = run("cc", "-E", *prefix.glob("**/magma_v2.h"))
    words = set(re.findall(r"\w+", re.sub(r"//.*|/\*(?s:.*?)\*/", "", headers)))
    (file,) = prefix.glob(f"**/lib{library}.so")
    symbols = exports_of(run, file)
    assert len(symbols) > 20
    for symbol in symbols:
        name = re.sub(r"^.* for |\[abi.*|\(.*", "", symbol)
        assert set(re.findall(r"\w+", name)) <= words - {"std", "State"}, symbol
