import os
import subprocess
from pathlib import Path

import pytest
from hypothesis import settings

import numkiln as nk

ROOT = Path(__file__).resolve().parent.parent
# Beside a GPU, PoCL is the second.
OPENCL = ["opencl:0", "opencl:1"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def checkout():
    return ROOT


@pytest.fixture(scope="session")
def build():
    folder = Path(os.environ.get("NUMKILN_BUILD_DIR", ROOT / "build/dev"))
    if not (folder / "numkiln").exists():
        pytest.skip(f"{folder} holds no build")
    return folder


@pytest.fixture(scope="session")
def prefix(build, tmp_path_factory):
    """An installation that has been moved since."""
    folder = tmp_path_factory.mktemp("installed")
    subprocess.run(["cmake", "--install", build, "--prefix", folder / "first"], check=True)
    return (folder / "first").rename(folder / "moved")


def data_folder(name):
    folder = Path(os.environ.get("NUMKILN_TEST_DATA", ROOT.parent / "shared/data")) / name
    if not folder.exists():
        pytest.skip(f"{folder} is absent")
    return folder


@pytest.fixture(scope="session")
def radar_systems():
    return data_folder("systems")


@pytest.fixture(scope="session")
def point_files():
    return data_folder("points")


@pytest.fixture(scope="session")
def matrix_market_files():
    return data_folder("mtx")


@pytest.fixture(scope="session")
def molecules():
    return data_folder("spamm")


@pytest.fixture(scope="session")
def gotcha():
    return data_folder("gotcha")


@pytest.fixture(scope="session")
def magma_post():
    """Somebody's program for MAGMA, after two lines of prose, in a folder beside the data."""
    for file in sorted(data_folder("").parent.glob("*/*.txt")):
        if "magma_cgesv_batched(" in (text := file.read_text("utf-8", "replace")):
            return text
    pytest.skip("no program for MAGMA lies beside the data")


def present(name):
    if name not in map(str, nk.devices()):
        pytest.skip(f"there is no {name}")
    return name


@pytest.fixture(scope="session")
def gpu():
    return present("cuda:0")


@pytest.fixture(scope="session", params=OPENCL)
def opencl(request):
    return present(request.param)


@pytest.fixture(scope="session", params=["cuda:0", *OPENCL])
def accelerator(request):
    return present(request.param)


@pytest.fixture(scope="session", params=["cpu", "cuda:0", *OPENCL])
def any_device(request):
    return present(request.param)


@pytest.fixture(scope="session", params=["cpu", "gpu"])
def device(request):
    return "cpu" if request.param == "cpu" else request.getfixturevalue("gpu")
