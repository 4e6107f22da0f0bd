"""Lists of devices and the memory limit, as Python and the environment give them."""

import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import numkiln as nk


def test_devices_are_listed_in_any_form(device):
    random = np.random.default_rng(1)
    a, b = random.normal(size=(1001, 4, 4)) + 8 * np.eye(4), random.normal(size=(1001, 4, 1))
    points = random.random((3000, 3))
    for devices in ([device, "cpu", device], (nk.devices()[0], device), f"{device},cpu", [device]):
        assert_allclose(nk.solve(a, b, device=devices), np.linalg.solve(a, b), atol=1e-14)
        assert_array_equal(nk.knn(points, k=3, device=devices)[1], nk.knn(points, k=3)[1])
        assert_array_equal(nk.evaluate("a + 1", {"a": a}, device=devices), a + 1)


@pytest.mark.parametrize(
    ("devices", "message"),
    [([], "must not be empty"), (["cpu", "auto"], "'auto'"), (["cpu", None], "'None'")],
)
def test_a_wrong_list_is_refused(devices, message):
    with pytest.raises(nk.ArgumentError, match=message):
        nk.knn(np.eye(2), device=devices)


def run_with_limit(limit, code):
    return subprocess.run(
        [sys.executable, "-c", f"import numpy as np, numkiln as nk\n{code}"],
        env=os.environ | {"NUMKILN_DEVICE_MEMORY": limit},
        capture_output=True,
        text=True,
    )


def test_data_streams_through_a_device_that_cannot_hold_it(accelerator):
    code = f"""
x = np.arange(2.0**22, dtype="f4")
assert np.array_equal(nk.evaluate("2 * x", {{"x": x}}, device="{accelerator}"), 2 * x)
print("streamed")
nk.asarray(x, device="{accelerator}")
"""
    result = run_with_limit("4M", code)
    assert result.stdout == "streamed\n", result.stderr
    assert "OutOfMemoryError" in result.stderr
    assert "NUMKILN_DEVICE_MEMORY at 4194304 bytes" in result.stderr


def test_a_wrong_limit_is_named(accelerator):
    result = run_with_limit("80%", f"nk.asarray(np.ones(3), device='{accelerator}')")
    assert "NUMKILN_DEVICE_MEMORY must be a size of 1M or more" in result.stderr


def test_pinned_arrays_stream_as_they_lie(gpu):
    torch = pytest.importorskip("torch")
    a = (torch.rand(300_000, 4, 4) + 4 * torch.eye(4)).pin_memory()
    b, x = torch.rand(300_000, 4, 1).pin_memory(), torch.full((300_000, 4, 1), np.nan).pin_memory()
    assert nk.solve(a, b, device=gpu, out=x) is x
    assert_allclose(x, np.linalg.solve(a.double(), b.double()), atol=1e-6)


@pytest.mark.parametrize("devices", [["cuda", "cuda"], ["cpu", "cpu"]])
@pytest.mark.parametrize("has_own_stream", [False, True])
def test_a_list_waits_for_the_work_that_makes_its_inputs(gpu, devices, has_own_stream):
    torch = pytest.importorskip("torch")
    geometry = np.linspace(9e9, 9.1e9, 16), np.full((8, 3), 1e3), np.full(8, 3**0.5 * 1e3)

    def image():
        return nk.backproject(samples, *geometry, np.zeros((1, 3)), device=devices)

    with torch.cuda.stream(torch.cuda.Stream() if has_own_stream else None):
        samples = torch.zeros(8, 16, dtype=torch.complex64, device=gpu)
        samples += 0
        assert image() == 0
        torch.cuda._sleep(10**8)
        samples += 1
        assert image().item() == pytest.approx(128, rel=1e-2)
