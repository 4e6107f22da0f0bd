"""`read_collection` on Gotcha's MATLAB files."""

import numpy as np
import pytest
from collection_checks import BY_PULSE, assert_bad_file, assert_refused, focus

import numkiln as nk


@pytest.fixture
def write_sector(tmp_path):
    """Writes three pulses as Gotcha does. A sample holds its azimuth, and `mark` as imaginary."""
    savemat = pytest.importorskip("scipy.io").savemat

    def write(degree, channel="HH", flight=1, *, name=None, mark=0, **changes):
        azimuths = degree - 1 + np.array([0, 0.375, 0.75], np.float32)
        fields = {
            "fp": np.tile(azimuths + 1j * mark, (4, 1)).astype(np.complex64),
            "freq": np.arange(1, 5, dtype=np.float32)[:, None],
            "x": azimuths + 1,
            "y": azimuths + 2,
            "z": azimuths + 3,
            "r0": azimuths + 4,
            "th": azimuths,
        } | changes
        file = tmp_path / (name or f"data_3dsar_pass{flight}_az{degree:03}_{channel}.mat")
        savemat(file, {"data": {key: v for key, v in fields.items() if v is not None}})
        return file

    return write


def degrees_of(collection):
    return (collection.phase_history[::3, 0].real + 1).tolist()


def test_gotcha_gives_exactly_the_values_of_its_files(gotcha):
    files = sorted(gotcha.glob("*.mat"))
    names = {"positions": "antenna_positions", "reference_ranges": "r0"}
    for source in gotcha, files[::-1], gotcha.glob("*.mat"):
        collection = nk.read_collection(source)
        for name in [*BY_PULSE, "frequencies"]:
            expected = np.load(gotcha / f"{names.get(name, name)}.npy")
            np.testing.assert_array_equal(getattr(collection, name), expected, strict=True)
            assert getattr(collection, name).flags.c_contiguous
        assert collection.receivers is collection.origin is collection.axes is None
        assert collection.pulse_count == 469
    peak = focus(collection, [[-15.5, 21.5, 0]])[0] * collection.phase_history.size
    assert peak == pytest.approx(np.load(gotcha / "reference_image.npy")[143, 69], rel=1e-7)

    second = nk.read_collection(files[1], channel="HH")
    np.testing.assert_array_equal(second.phase_history, collection.phase_history[117:234])


@pytest.mark.parametrize(
    "degrees", [[2, 3, 10], [359, 360, 1, 2], [300, 20], list(range(1, 361, 10))], ids=len
)
def test_sectors_are_joined_along_their_arc_whatever_their_names(tmp_path, write_sector, degrees):
    for degree in degrees:
        write_sector(degree, name=f"{1000 - degree}.MAT")
    assert degrees_of(nk.read_collection(tmp_path)) == degrees


def test_pulses_are_selected_across_sectors(tmp_path, write_sector):
    write_sector(1)
    write_sector(2)
    part = nk.read_collection(tmp_path, pulses=[2, 3, -1])
    assert part.pulse_count == 6
    assert part.phase_history.tolist() == [[0.75] * 4, [1] * 4, [1.75] * 4]
    assert part.positions.tolist() == [[1.75, 2.75, 3.75], [2, 3, 4], [2.75, 3.75, 4.75]]
    assert part.reference_ranges.tolist() == [4.75, 5, 5.75]
    assert nk.read_collection(tmp_path, pulses=slice(0)).phase_history.shape == (0, 4)


def test_sectors_may_differ_in_frequencies_but_not_in_their_number(tmp_path, write_sector):
    write_sector(1)
    write_sector(2, freq=[5, 6, 7, 8])
    assert nk.read_collection(tmp_path).frequencies[:, 0].tolist() == [1, 1, 1, 5, 5, 5]
    assert nk.read_collection(tmp_path, pulses=[4, 5]).frequencies.tolist() == [5, 6, 7, 8]
    write_sector(3, freq=[1, 2], fp=np.ones((2, 3)))
    assert_refused(nk.ArgumentError, "az003_HH.mat has 2; read them apart", tmp_path)


def test_polarisations_are_channels_and_strangers_are_passed_over(tmp_path, write_sector):
    for degree in 1, 2:
        write_sector(degree, "VV", mark=5)
        write_sector(degree, "HH", mark=7)
    (tmp_path / "notes.mat").write_text("not radar")
    assert_refused(nk.ArgumentError, "one of ['HH', 'VV']", tmp_path)
    for channel, mark in ("VV", 5), (0, 7):
        samples = nk.read_collection(tmp_path, channel=channel).phase_history
        assert samples[:, 0].imag.tolist() == [mark] * 6


def test_passes_are_joined_only_from_a_list(tmp_path, write_sector):
    files = [write_sector(d, flight=flight, mark=flight) for flight in (10, 2) for d in (2, 1)]
    assert_refused(nk.ArgumentError, "has passes [2, 10]; give a list", tmp_path)
    assert nk.read_collection(files).phase_history[::3, 0].tolist() == [2j, 1 + 2j, 10j, 1 + 10j]


def test_an_azimuth_that_comes_twice_is_refused(tmp_path, write_sector):
    files = [write_sector(1, name=name) for name in ("horizontal.mat", "vertical.mat")]
    assert_refused(nk.ArgumentError, f"{files[0]} and {files[1]} overlap", tmp_path)
    assert_refused(nk.ArgumentError, "overlap", [files[0], files[0]])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"r0": None}, "one structure 'data' with fp, freq, x, y, z, r0, th; this lacks r0"),
        ({"x": [1, 2]}, "data.x must have 3 values, like data.fp, but has 2"),
        ({"fp": np.ones((3, 4))}, "data.freq must have 3 values"),
        ({"fp": np.ones((4, 3, 2))}, "data.fp must be samples by pulses"),
        ({"fp": np.ones((0, 0))}, "data.fp must be samples by pulses"),
        ({"y": [1, 2, 3j]}, "data.y cannot be of type complex128"),
        ({"fp": np.full((4, 3), 1e39j)}, "data.fp must be within the range of complex64"),
        ({"y": "far"}, "data.y must hold numbers"),
        ({"z": [1, np.nan, 3]}, "data.z must be finite"),
    ],
)
def test_a_sector_with_wrong_fields_is_refused(write_sector, changes, message):
    assert_bad_file(message, write_sector(1, **changes))
