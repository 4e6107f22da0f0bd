import os
from pathlib import Path

import pytest
from hypothesis import settings

import numkiln as nk

ROOT = Path(__file__).resolve().parent.parent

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
def radar_systems():
    folder = Path(os.environ.get("NUMKILN_TEST_DATA", ROOT.parent / "shared/data")) / "systems"
    if not folder.exists():
        pytest.skip(f"{folder} is absent")
    return folder


@pytest.fixture(scope="session")
def gpu():
    if len(nk.devices()) < 2:
        pytest.skip("there is no GPU")
    return "cuda:0"


@pytest.fixture(scope="session", params=["cpu", "gpu"])
def device(request):
    return "cpu" if request.param == "cpu" else request.getfixturevalue("gpu")
