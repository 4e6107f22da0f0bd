"""The numkiln command, run as a user would."""

import io
import json
import os
import pty

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import numkiln as nk

M = np.array([[2.0, 1.0], [1.0, 3.0]])


@pytest.fixture(autouse=True)
def files(numkiln):
    np.save("a.npy", M)
    np.save("b.npy", [4.0, 7.0])


def test_radar_systems_match_their_reference(numkiln, radar_systems, device):
    a, b = radar_systems / "a.npy", radar_systems / "b.npy"
    assert numkiln("solve", a, b, "-o", "x.npy", "--device", device).stdout == ""
    x, expected = np.load("x.npy"), np.load(radar_systems / "x.npy")
    assert x.dtype == np.complex64
    assert (np.abs(x - expected).max(axis=1) / np.abs(expected).max(axis=1)).max() < 1e-5


@pytest.mark.parametrize("dtype", ["f", "d", "F", "D"])
def test_standard_output_carries_every_digit(numkiln, dtype):
    a = np.array([M, 3 * M], dtype) * (1 + 2j if dtype.isupper() else 1)
    b = np.array([[1, 2, 3], [-4, 5, 6]], dtype)
    np.save("a.npy", a)
    np.save("b.npy", b)
    text = numkiln("solve", "a.npy", "b.npy").stdout
    assert text.count("\n\n") == 1
    assert_array_equal(np.loadtxt(io.StringIO(text), a.dtype).reshape(2, 2, 3), nk.solve(a, b))


def test_vectors_and_the_report_for_scripts(numkiln):
    np.save("b.npy", [[4.0, 7.0], [8.0, 14.0]])
    result = numkiln("solve", "a.npy", "b.npy", "--vector", "-o", "x.npy", "--json")
    report = json.loads(result.stdout)
    assert (report["shape"], report["dtype"]) == ([2, 2], "float64")
    assert_allclose(np.load("x.npy"), [[1, 2], [2, 4]])


def test_positive_definite_systems_need_only_their_lower_triangle(numkiln, device):
    np.save("a.npy", [[2, np.nan], [1, 3]])
    numkiln("solve", "a.npy", "b.npy", "--assume", "positive", "-o", "x.npy", "--device", device)
    assert_allclose(np.load("x.npy"), [1, 2])


@pytest.mark.parametrize("assume", ["general", "positive"])
def test_padded_systems_take_their_orders_from_a_file(numkiln, assume):
    np.save("a.npy", [M, [[4, np.nan], [np.nan, np.nan]]])
    np.save("orders.npy", [2, 1])
    result = numkiln("solve", "a.npy", "b.npy", "--orders", "orders.npy", "--assume", assume)
    assert_allclose(np.loadtxt(io.StringIO(result.stdout)), [[1, 2], [1, 0]])


def test_orders_may_be_a_column_of_text(numkiln):
    np.save("a.npy", [M, [[4, np.nan], [np.nan, np.nan]]])
    np.savetxt("orders.txt", [2, 1])
    result = numkiln("solve", "a.npy", "b.npy", "--orders", "orders.txt")
    assert_allclose(np.loadtxt(io.StringIO(result.stdout)), [[1, 2], [1, 0]])
    np.savetxt("orders.txt", [2, 1.5])
    result = numkiln("solve", "a.npy", "b.npy", "--orders", "orders.txt", status=1)
    assert "whole numbers, but holds 1.5" in result.stderr


@pytest.mark.parametrize(
    ("orders", "message"),
    [([2, 3], "between 0 and 2, but system 1"), ([1.5], "must be integers"), (None, "orders.npy")],
)
def test_bad_orders_are_bad_data(numkiln, orders, message):
    if orders is not None:
        np.save("orders.npy", orders)
    assert message in numkiln("solve", "a.npy", "b.npy", "--orders", "orders.npy", status=1).stderr


@pytest.mark.parametrize(
    ("a", "flags", "message"),
    [
        (np.ones((2, 3)), [], "a must be square"),
        (np.ones((2, 2), "e"), [], "float16"),
        (np.array([M, np.ones((2, 2))]), [], "system 1 is singular"),
        (np.array([M, -M]), ["--assume", "positive"], "system 1 is not positive definite"),
        (M, ["--device", "cuda:99"], "cuda:99 is not available"),
        ("cut off", [], "a.npy: the file is cut off"),
    ],
)
def test_bad_data_exits_with_1_and_writes_nothing(numkiln, tmp_path, a, flags, message):
    if isinstance(a, str):
        os.truncate("a.npy", 140)
    else:
        np.save("a.npy", a)
    (tmp_path / "x.npy").write_text("kept")
    result = numkiln("solve", "a.npy", "b.npy", "-o", "x.npy", *flags, status=1)
    assert message in result.stderr
    assert (result.stdout, (tmp_path / "x.npy").read_text()) == ("", "kept")
    assert sorted(os.listdir()) == ["a.npy", "b.npy", "x.npy"]


def test_an_output_that_cannot_be_written_is_a_failure(numkiln):
    solve = ("solve", "a.npy", "b.npy")
    assert "No such file" in numkiln(*solve, "-o", "none/x.npy", status=1).stderr
    assert "must end in .npy" in numkiln(*solve, "-o", "x.doc", status=2).stderr
    with open("/dev/full", "w") as full:
        assert "standard output" in numkiln(*solve, stdout=full, status=1).stderr


@pytest.mark.parametrize(
    "call",
    [
        "",
        "dissolve",
        "solve a.npy",
        "solve a.npy b.npy --device gpu",
        "solve a.npy b.npy --json",
        "solve a.npy b.npy --assume symmetric",
        "solve a.npy b.npy --orders",
        "eval x x=a.npy x=b.npy",
        "eval x x=a.npy -o x",
        "knn a.npy --metric cosine --box 1",
        "knn a.npy --distances d.las",
        "spamm a.npy --keep 1 -o c.doc",
        "demo sar --picture image.jpg",
        "demo solve --order 0",
        "demo solve --batch many",
    ],
)
def test_a_wrong_call_exits_with_2(numkiln, call):
    result = numkiln(*call.split(), status=2)
    assert result.stdout == ""
    assert "--help" in result.stderr


def test_long_work_shows_a_bar_on_a_terminal_only(numkiln, monkeypatch):
    monkeypatch.setenv("NUMKILN_NUM_THREADS", "1")
    np.save("a.npy", np.broadcast_to(np.eye(128), (40, 1, 128, 128)))
    np.save("b.npy", np.ones((400, 128, 1)))
    solve = ("solve", "a.npy", "b.npy", "-o", "x.npy", "--device", "cpu", "--json")
    reader, terminal = pty.openpty()
    seconds = json.loads(numkiln(*solve, stderr=terminal).stdout)["seconds"]
    os.write(terminal, b"end")
    shown = os.read(reader, 10_000)
    os.close(reader)
    os.close(terminal)
    if seconds < 0.3:
        pytest.skip("this machine is done before the bar is due")
    assert b"] 100%\r\x1b[K" in shown
    assert numkiln(*solve).stderr == ""


def test_devices_are_listed_with_the_reason_for_a_missing_one(numkiln):
    report = json.loads(numkiln("devices", "--json").stdout)
    assert [entry["device"] for entry in report["devices"]] == [str(d) for d in nk.devices()]
    kinds = {str(device).partition(":")[0] for device in nk.devices()}
    assert set(report["missing"]) == {"cuda", "opencl"} - kinds
    assert nk.devices()[0].name in numkiln("devices").stdout


def test_the_demo_checks_each_operation_on_each_device(numkiln):
    rows = [line.split() for line in numkiln("demo").stdout.splitlines()[1:]]
    devices = [str(device) for device in nk.devices()]
    solvers = [device for device in devices if not device.startswith("opencl")]
    expected = {
        (name, d, "ok")
        for name in ("solve", "lu_factor", "lu_solve", "knn", "spamm", "backproject")
        for d in solvers
    }
    expected |= {(name, d, "ok") for name in ("evaluate", "distance") for d in devices}
    assert {(row[0], row[1], row[-1]) for row in rows} == expected


def test_the_demo_takes_a_size(numkiln):
    flags = ("--batch", 10, "--order", 9, "--rhs", 3, "--device", "cpu", "--json")
    solve, *_ = json.loads(numkiln("demo", "solve", *flags).stdout)["results"]
    assert solve["size"] == "10 x order 9, 3 rhs"
    assert 0 < solve["residual"] < 1e-6
    # LAPACK Working Note 41: 492 multiplications of 6 flops, and 420 additions of 2.
    assert solve["gflops"] * 1e9 * solve["seconds"] == pytest.approx(10 * (6 * 492 + 2 * 420))


def test_the_version_is_that_of_the_package(numkiln):
    assert numkiln("--version").stdout == f"numkiln {nk.__version__}\n"
