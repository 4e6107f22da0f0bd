"""Writing to a real file system that is full."""

import subprocess
import sys

import pytest

CHECKS = """
import os, pathlib, subprocess, sys, numpy as np, numkiln as nk
disk, command, device = pathlib.Path(sys.argv[1]), *sys.argv[2:]
points = np.random.default_rng(0).random((100_000, 3), np.float32)
for name in ("a.npy", "a.ply", "a.csv", "a.xyz", "a.fvecs", "a.mtx", "a.npy.gz", "a.png"):
    (disk / name).write_text("old")
    try:
        nk.write(disk / name, points.view(np.uint8) if name == "a.png" else points)
    except nk.FileError as error:
        assert "No space left" in str(error) and name in str(error), error
    else:
        raise AssertionError(name)
    assert [file.read_text() for file in disk.iterdir()] == ["old"], name
    (disk / name).unlink()

np.save(disk.parent / "points.npy", points[:2000])
words = [command, "knn", disk.parent / "points.npy", "-k", "3", "--device", "cpu"]
both = ["--distances", disk / "small.npy", "-o", disk / "large.npy"]
result = subprocess.run(words + both, capture_output=True, text=True)
assert result.returncode == 1 and "No space left" in result.stderr, result
assert not list(disk.iterdir())
for buffering in ("0", "L", "4096"):
    with open(disk / "printed", "w") as printed:
        status = subprocess.run(["stdbuf", "-o", buffering, *words], stdout=printed).returncode
    assert status == 1, buffering

os.environ["NUMKILN_CACHE_DIR"] = str(disk / "cache")
assert nk.evaluate("x * 3 + 1", {"x": np.float32([2])}, device=device).tolist() == [7]
"""


def test_nothing_is_lost_and_kernels_still_compile(build, any_device, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mount = 'mount -t tmpfs -o size=64k none "$0" && exec "$@"'
    on_small_disk = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, disk]
    if subprocess.run([*on_small_disk, "true"], capture_output=True).returncode != 0:
        pytest.skip("this user cannot mount a file system in a namespace")
    words = [sys.executable, "-c", CHECKS, disk, build / "numkiln", any_device]
    result = subprocess.run([*on_small_disk, *words], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
