"""Programs written for MAGMA, built against an installation through pkg-config."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

import numkiln as nk

STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
HEADERS = '#include "flops.h"\n#include "magma_lapack.h"\n#include "magma_v2.h"\n'


def output_of(*command, **environment):
    result = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    return result.stdout


def tool(name):
    return shutil.which(name) or pytest.skip(f"there is no {name}")


@pytest.fixture
def build_and_run(prefix, tmp_path):
    def run(compiler, name, text, *options, package="numkiln-magma"):
        search = str(next(prefix.rglob("pkgconfig")))
        flags = output_of(tool("pkg-config"), "--cflags", "--libs", package, PKG_CONFIG_PATH=search)
        source, program = tmp_path / name, tmp_path / "program"
        source.write_text(text)
        output_of(tool(compiler), source, "-o", program, *options, *flags.split())
        return output_of(program)

    return run


@pytest.mark.parametrize(
    ("compiler", "name", "options"),
    [
        ("g++", "program.cpp", []),
        ("g++", "program.cpp", ["-fopenmp"]),
        ("nvcc", "program.cpp", []),
        ("nvcc", "program.cu", []),
        ("nvcc", "program.cu", ["-Xcompiler", "-fopenmp"]),
    ],
)
def test_a_program_from_the_field_builds_unchanged(
    magma_post, build_and_run, compiler, name, options
):
    _, _, code = magma_post.split("\n", 2)
    printed = build_and_run(compiler, name, code, *options)
    assert printed.split()[-1] == "ok"
    assert "error" not in printed
    assert ("on cuda:0" if "cuda:0" in map(str, nk.devices()) else "on cpu") in printed


@pytest.mark.parametrize(
    ("compiler", "name", "standard"), [("gcc", "program.c", "c99"), ("g++", "program.cpp", "c++11")]
)
@pytest.mark.parametrize("cuda", ["absent", "before", "after"])
def test_the_headers_serve_c_and_cpp_beside_cudas(build_and_run, compiler, name, standard, cuda):
    options = [f"-std={standard}", *STRICT, "-fopenmp"]
    text = HEADERS
    if cuda != "absent":
        options += ["-isystem", Path(tool("nvcc")).resolve().parent.parent / "include"]
        theirs = "#include <cuda_runtime.h>\n#include <cuComplex.h>\n"
        text = theirs + text if cuda == "before" else text + theirs
        text += "cuComplex* same_number(magmaFloatComplex* z) { return z; }\n"
        text += "cudaStream_t stream(magma_queue_t q) { return magma_queue_get_cuda_stream(q); }\n"
    text += """
        #include <omp.h>
        #include <stdio.h>
        int main(void) {
          const magmaFloatComplex z = MAGMA_C_MAKE(3, 4);
          const magma_int_t one = 1;
          magma_set_lapack_numthreads(1);
          printf("%d ", magma_get_lapack_numthreads());
          magma_set_omp_numthreads(3);
          printf("%d %d ", omp_get_max_threads(), magma_get_omp_numthreads());
          printf("%g", lapackf77_clange("M", &one, &one, &z, &one, NULL));
          return magma_init();
        }
    """
    assert build_and_run(compiler, name, text, *options) == "1 3 3 5"


@pytest.mark.parametrize(
    "preamble",
    [
        "",
        "#include <algorithm>\nusing namespace std;",
        "#define max(a, b) ((a) > (b) ? (a) : (b))\n#define min(a, b) ((a) < (b) ? (a) : (b))",
        "template <class T> T max(T a, T b) { return a > b ? a : b; }",
    ],
    ids=["ours", "std", "macro", "template"],
)
def test_max_and_min_yield_to_a_programs_own(build_and_run, preamble):
    main = 'int main() { printf("%g %g", max(1.0, 2.5), min(1, 2.5)); }'
    text = f"#include <stdio.h>\n{HEADERS}{preamble}\n{main}\n"
    assert build_and_run("g++", "program.cpp", text, *STRICT) == "2.5 1"


@pytest.mark.parametrize(
    ("name", "package"), [("magma.cpp", "numkiln-magma"), ("solve.cpp", "numkiln")]
)
def test_an_example_builds_through_pkg_config(checkout, build_and_run, name, package):
    text = (checkout / "examples" / name).read_text()
    assert build_and_run("g++", name, text, "-std=c++20", package=package) == "1 2\n2 3\n"


def test_the_library_exports_only_magmas_names(build):
    symbols = output_of(
        tool("nm"), "-D", "--defined-only", "-j", build / "compat/libnumkiln_magma.so"
    ).split()
    assert "magma_cgesv_batched" in symbols
    assert [symbol for symbol in symbols if not symbol.startswith("magma_")] == []
