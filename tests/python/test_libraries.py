"""Arrays of numkiln, PyTorch, CuPy and JAX."""

import gc
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import numkiln as nk

M = np.float32([[2, 1], [1, 3]])
B = np.float32([4, 7])
X = [1, 2]


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def cupy(gpu):
    return pytest.importorskip("cupy")


@pytest.fixture
def jax():
    return pytest.importorskip("jax")


@pytest.fixture(params=["numpy", "numkiln", "torch", "cupy", "jax"])
def convert(request, device):
    """Makes an array of one library on `device`; NumPy's stay on the CPU, and CuPy's on the GPU."""
    if request.param == "numpy":
        return np.array
    if request.param == "numkiln":
        return lambda array: nk.asarray(array, device=device)
    library = request.getfixturevalue(request.param)
    if request.param == "torch":
        if device != "cpu" and not library.cuda.is_available():
            pytest.skip("this PyTorch has no CUDA")
        return lambda array: library.tensor(array, device=device)
    if request.param == "jax":
        return lambda array: library.device_put(array, library.devices(device.split(":")[0])[0])
    return library.array


def to_numpy(array):
    if hasattr(array, "get"):
        return array.get()
    if hasattr(array, "cpu"):
        return array.cpu().numpy()
    return array.numpy() if isinstance(array, nk.Array) else np.asarray(array)


def test_radar_systems_match_their_reference(convert, device, radar_systems):
    a, b, expected = (np.load(radar_systems / f"{name}.npy") for name in "abx")
    x = to_numpy(nk.solve(convert(a), convert(b), device=device))
    errors = np.abs(x - expected).max(axis=1) / np.abs(expected).max(axis=1)
    assert errors.max() < 1e-5


@pytest.mark.parametrize("where", [None, "cpu", "auto"])
def test_results_are_of_the_kind_and_on_the_device_that_came(convert, where):
    a, b = convert(M), convert(B)
    lu, pivots = nk.lu_factor(a, device=where)
    x, info = nk.lu_solve_ex(lu, pivots, b, device=where)
    for result in (lu, pivots, x, info):
        assert type(result) is type(a)
        assert result.__dlpack_device__() == a.__dlpack_device__()
    assert_allclose(to_numpy(x), X, rtol=1e-6)
    assert to_numpy(info) == 0


def test_an_empty_batch_works(convert):
    x, info = nk.solve_ex(convert(np.zeros((0, 2, 2), "f")), convert(B))
    assert (tuple(x.shape), tuple(info.shape)) == ((0, 2), (0,))


def test_any_array_can_be_written_and_kept(convert, tmp_path):
    nk.write(tmp_path / "m.npy", convert(M))
    assert_array_equal(np.load(tmp_path / "m.npy"), M, strict=True)
    kept = nk.asarray(convert(M))
    gc.collect()
    assert_array_equal(kept.numpy(), M, strict=True)


def test_a_numkiln_array_describes_itself(device):
    array = nk.asarray(M, device=device)
    assert (array.shape, array.ndim, array.dtype) == ((2, 2), 2, np.float32)
    assert array.device in set(nk.devices())
    assert str(array.device) == device
    assert pickle.loads(pickle.dumps(array.device)) == array.device
    assert repr(array) == f"<numkiln.Array (2, 2) of float32 on {device}>"


def test_a_pickled_device_names_only_what_is_public():
    assert pickle.dumps(nk.Device("cpu"), 0).startswith(b"cnumkiln\nDevice\n")
    assert nk.Device("cpu") == nk.devices()[0]
    with pytest.raises(nk.Error, match="gpu"):
        nk.Device("gpu")


@pytest.mark.parametrize("make", [nk.asarray, nk.TileMatrix])
def test_truth_and_equality_are_refused_rather_than_wrong(make):
    zeros = make(np.zeros((1, 1)))
    for test in (bool, lambda x: x == 0, lambda x: x != x, lambda x: x == None):  # noqa: E711
        with pytest.raises(nk.DTypeError, match="no truth value"):
            test(zeros)
    assert {zeros: 1}[zeros] == 1


def test_asarray_on_the_cpu_is_a_view_that_is_as_writable_as_its_source():
    source = np.zeros(2, "f")
    view = nk.asarray(source)
    assert np.shares_memory(np.from_dlpack(view), source)
    assert nk.solve(M, B, out=view) is view
    assert_allclose(source, X, rtol=1e-6)
    frozen = nk.asarray(np.broadcast_to(source, 2))
    assert not np.asarray(frozen).flags.writeable
    with pytest.raises(nk.ArgumentError, match="writable"):
        nk.solve(M, B, out=frozen)


def test_gpu_arrays_never_move_unasked(gpu):
    on_gpu = nk.asarray(M, device=gpu)
    with pytest.raises(nk.DeviceError, match="a is on cuda:0 and b is on cpu"):
        nk.solve(on_gpu, B)
    with pytest.raises(nk.DeviceError, match=r"\.numpy\(\)"):
        np.asarray(on_gpu)


def test_lazy_conjugates_and_signs_count(torch, device):
    a = torch.tensor([[1, 1j], [0, 2]], device=device)
    b = torch.tensor([1, 2 - 1j], device=device)
    assert a.mH.is_conj()
    assert_allclose(to_numpy(nk.solve(a.mH, b)), [1, 1], atol=1e-6)
    negated = torch.tensor(1j * B, device=device).conj().imag
    assert negated.is_neg()
    assert_allclose(
        to_numpy(nk.solve(torch.tensor(M, device=device), negated)), [-1, -2], rtol=1e-6
    )
    with pytest.raises(nk.ArgumentError, match="lazily conjugated"):
        nk.solve(a, b, out=torch.zeros_like(b).conj())


def test_a_tensor_that_requires_a_gradient_is_refused_where_there_is_none(torch):
    a, b = torch.tensor(M, requires_grad=True), torch.tensor(B)
    with pytest.raises(nk.ArgumentError, match="a requires a gradient"):
        nk.lstsq(a, b)
    with torch.no_grad():
        assert_allclose(nk.lstsq(a, b), X, rtol=1e-6)
    forward = torch.autograd.forward_ad
    with forward.dual_level(), pytest.raises(nk.ArgumentError, match="b requires a gradient"):
        nk.lstsq(a.detach(), forward.make_dual(b, b))


def test_a_tensor_is_written_in_place(torch, device):
    whole = torch.zeros(2, 2, device=device)
    column = whole[:, 1]
    assert (
        nk.solve(torch.tensor(M, device=device), torch.tensor(B, device=device), out=column)
        is column
    )
    assert_allclose(to_numpy(whole), [[0, 1], [0, 2]], rtol=1e-6)


def test_tensors_that_cannot_be_read_are_named(torch):
    with pytest.raises(nk.DTypeError, match="bfloat16"):
        nk.solve(torch.tensor(M).bfloat16(), B)
    with pytest.raises(nk.ArgumentError, match="dense"):
        nk.solve(torch.tensor(M).to_sparse(), B)


def test_pytorch_agrees_on_the_factors(torch, device):
    a = torch.tensor(np.random.default_rng(1).normal(size=(9, 5, 5)), device=device)
    for ours, theirs in zip(nk.lu_factor(a), torch.linalg.lu_factor(a), strict=True):
        torch.testing.assert_close(ours, theirs)


@pytest.mark.parametrize("other_library", [False, True])
def test_a_solve_follows_a_slow_fill_on_the_stream_of_pytorch(torch, cupy, gpu, other_library):
    m, b = torch.tensor(M, device=gpu), torch.tensor(B, device=gpu)
    cupy_b = cupy.array(B)
    stream = torch.cuda.Stream()
    with torch.cuda.stream(stream):
        a = torch.full_like(m, torch.nan)
        nk.solve_ex(m, b)
        torch.cuda._sleep(1_000_000_000)
        a.copy_(m)
        x = nk.solve_ex(a, cupy_b if other_library else b).x
        assert stream.query() == other_library
        assert_allclose(to_numpy(x), X, rtol=1e-6)


def test_a_solve_follows_a_slow_fill_on_the_stream_of_cupy(cupy):
    nap = "for (long long start = clock64(); clock64() - start < 500000000;) {} late = given;"
    fill_slowly = cupy.ElementwiseKernel("T given", "T late", nap, "fill_slowly")
    with cupy.cuda.Stream(non_blocking=True) as stream:
        m, b, a = cupy.array(M), cupy.array(B), cupy.full((2, 2), np.nan, "f")
        nk.solve_ex(m, b)
        fill_slowly(m, a)
        x = nk.solve_ex(a, b).x
        assert not stream.done
        assert_allclose(x.get(), X, rtol=1e-6)


def test_another_stream_waits_for_a_numkiln_array(torch, gpu):
    a, b = nk.asarray(M, device=gpu), nk.asarray(3 * B, device=gpu)
    nk.solve_ex(a, a)
    nk.solve_ex(nk.asarray(2 * M, device=gpu), b)
    torch.cuda._sleep(500_000_000)
    x = nk.solve_ex(a, b).x
    with torch.cuda.stream(torch.cuda.Stream()):
        assert_allclose(to_numpy(torch.from_dlpack(x)), [3, 6], rtol=1e-6)


def test_reversed_cupy_views_work(cupy):
    out = cupy.zeros(2, "f")
    nk.solve(cupy.array(M)[::-1], cupy.array(B)[::-1], out=out[::-1])
    assert_allclose(out.get(), X[::-1], rtol=1e-6)


def test_jax_arrays_are_neither_written_nor_traced(jax):
    a, b = jax.numpy.array(M), jax.numpy.array(B)
    with pytest.raises(nk.ArgumentError, match="out must be writable"):
        nk.solve(a, b, out=jax.numpy.zeros(2))
    with pytest.raises(nk.ArgumentError, match="out must be writable"):
        nk.solve(a, b, out=nk.asarray(jax.numpy.zeros(2)))
    with pytest.raises(nk.ArgumentError, match="traced"):
        jax.jit(nk.solve)(a, b)


def test_a_result_that_jax_would_narrow_is_an_error(jax):
    with pytest.raises(nk.DTypeError, match="JAX would narrow"):
        nk.solve(jax.device_put(M, jax.devices("cpu")[0]), np.array([4e60, 7e60]))


class Stranger:
    """An array of a library that numkiln knows only through DLPack."""

    def __init__(self, array):
        self.__dlpack_device__ = array.__dlpack_device__
        self._array = array

    def __dlpack__(self, **options):
        return self._array.__dlpack__(**options)


def test_any_dlpack_array_is_read_and_only_a_writable_one_is_written():
    frozen = Stranger(np.broadcast_to(B, 2))
    assert_allclose(nk.solve(Stranger(M), frozen).numpy(), X, rtol=1e-6)
    with pytest.raises(nk.ArgumentError, match="out must be writable"):
        nk.solve(M, B.copy(), out=frozen)


@pytest.mark.parametrize("where", [None, "cpu", "auto"])
def test_neighbours_are_of_the_kind_and_on_the_device_that_came(convert, where):
    points = convert(np.float32([[0], [1], [3], [7]]))
    batch = convert(np.int32([0, 0, 1, 1]))
    index = nk.NeighborIndex(points, batch=batch, device=where)
    searches = [
        (nk.knn(points, batch=batch, device=where), [1, 0, 3, 2]),
        (index.query(), [1, 0, 3, 2]),
        (index.query(points, query_batch=[0, 0, 0, 1]), [0, 1, 1, 3]),
        (index.within(radius=2), [1, 0]),
        (index.within(radius=0.5), []),
    ]
    for found, expected in searches:
        for result in found:
            assert type(result) is type(points)
            assert result.__dlpack_device__() == points.__dlpack_device__()
        assert to_numpy(found.indices).ravel().tolist() == expected


def test_a_search_detaches(torch):
    points = torch.tensor([[0.0], [2.0]], requires_grad=True)
    for found in (nk.knn(points * 2), nk.NeighborIndex(points * 2).query(points[:1] + 8, k=1)):
        assert not found.distances.requires_grad
        assert found.distances[0, 0] == 4


def test_a_search_follows_the_current_stream(torch, gpu):
    points = torch.zeros(50_000, 3, device=gpu)
    final = torch.rand(50_000, 3, device=gpu)
    index = nk.NeighborIndex(final)
    expected = index.query(k=2).indices
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        for method in ("scan", "tree"):
            points.zero_()
            torch.cuda._sleep(20_000_000)
            points.copy_(final)
            assert torch.equal(nk.knn(points, k=2, method=method).indices, expected)
        assert torch.equal(index.query(k=2).indices, expected)


@pytest.mark.parametrize("where", [None, "cpu", "auto"])
def test_transforms_and_images_are_of_the_kind_and_on_the_device_that_came(convert, where):
    samples = convert(np.complex64([[1, 2j]]))
    geometry = np.array([9e9, 9.1e9]), np.array([[0, 0, 1e3]]), np.array([1e3])
    image = nk.backproject(samples, *geometry, nk.Grid([0], [0]), device=where)
    spectrum, shifted = nk.fft(samples, device=where), nk.fftshift(samples, device=where)
    for result, expected in (image, [1 + 2j]), (spectrum, [1 + 2j, 1 - 2j]), (shifted, [2j, 1]):
        assert type(result) is type(samples)
        assert result.__dlpack_device__() == samples.__dlpack_device__()
        assert_allclose(to_numpy(result), [expected], rtol=1e-3)
