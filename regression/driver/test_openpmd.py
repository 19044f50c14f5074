"""Dumps hold the right values at the right places, and the standard's own tools read them."""

import contextlib
import io

import h5py
import numpy as np
import pytest
from openpmd_viewer import OpenPMDTimeSeries

import probe

READERS = ["h5py", "openpmd-api"]
GRIDS = {1: (21,), 2: (21, 12), 3: (21, 12, 9)}
AXES = {1: "z", 2: "xz", 3: "xyz"}


def grid_keys(cells):
    return [f"n{axis}={count}" for axis, count in zip("xyz", cells, strict=False)]


def open_series(folder, reader):
    printed = io.StringIO()
    with contextlib.redirect_stdout(printed):
        series = OpenPMDTimeSeries(str(folder), backend=reader)
    assert not printed.getvalue()
    return series


@pytest.fixture(scope="module", params=GRIDS)
def dims(request):
    return request.param


@pytest.fixture(scope="module")
def result(dims):
    """Rank 0 has no particles, and in 1D rank 3 has no patch."""
    return probe.run(*grid_keys(GRIDS[dims]), "walls=1", ranks=4)


def test_values_are_in_place(result, dims):
    dump = result.last_dump()
    assert set(dump.fields) == {"j/x", "j/z", "rho"}
    for field in dump.fields.values():
        np.testing.assert_array_equal(field, probe.expected_field(*GRIDS[dims]))
    some, number = dump.species["some"], np.arange(10)
    np.testing.assert_array_equal(some["id"], 2**40 + number)
    for column, axis in enumerate("xyz"):
        expected = number + column / 8 if axis in AXES[dims] else 0 * number
        np.testing.assert_array_equal(some[f"position/{axis}"], expected)
        np.testing.assert_array_equal(some[f"momentum/{axis}"], number + (3 + column) / 8)
    np.testing.assert_array_equal(some["weighting"], number + 6 / 8)
    assert (list(some["charge"]), list(some["mass"])) == ([-2.0] * 10, [3.0] * 10)
    assert {name: len(data) for name, data in dump.species["none"].items()} == dict.fromkeys(some, 0)


def test_attributes(result, dims):
    with h5py.File(result.dump_paths()[-1]) as file:
        step = file["data/3"]
        assert (step.attrs["time"], step.attrs["dt"]) == (0.75, 0.25)
        assert file.attrs["author"] == b"A. N. Author"
        sides = [b"reflecting", b"open", b"periodic", b"periodic", b"open", b"reflecting"]
        assert list(step["fields"].attrs["fieldBoundary"]) == sides[-2 * dims :]
        assert list(step["fields"].attrs["particleBoundary"][-2:]) == [b"absorbing", b"reflecting"]
        assert step["fields/j"].attrs["timeOffset"] == -0.125
        assert list(step["fields/j"].attrs["unitDimension"]) == [-2, 0, 0, 1, 0, 0, 0]
        assert step["fields/rho"].attrs["fieldSmoothingParameters"] == b"period=1"
        assert list(step["particles/some/momentum"].attrs["unitDimension"]) == [1, 1, -1, 0, 0, 0, 0]
        patches = step["particles/some/particlePatches"]
        assert (list(patches["numParticles"]), list(patches["numParticlesOffset"])) == ([5, 5], [0, 5])
        assert (list(patches["offset/y"]), list(patches["extent/z"])) == ([2, 8], [6, 12])


def test_validator_finds_nothing(result):
    probe.assert_conforms(result.dump_paths()[-1])


@pytest.mark.parametrize("reader", READERS)
def test_viewer_reads_values_at_their_coordinates(result, dims, reader):
    series = open_series(result.folder / "diags/diag", reader)
    assert (list(series.iterations), list(series.t)) == ([0, 2, 3], [0.0, 0.5, 0.75])
    values, info = series.get_field("j", "z", iteration=2)
    np.testing.assert_array_equal(values, probe.expected_field(*GRIDS[dims]))
    assert "".join(info.axes.values()) == AXES[dims][::-1]
    for axis, (name, cells) in enumerate(zip(AXES[dims], GRIDS[dims], strict=True)):
        np.testing.assert_allclose(getattr(info, name), -1 - axis + (np.arange(cells) + 0.5) * (axis + 1) / 2)
    z, ux, weight, ids = series.get_particle(["z", "ux", "w", "id"], "some", iteration=2)
    np.testing.assert_array_equal(ids, 2**40 + np.arange(10))
    np.testing.assert_allclose([z + 4 / 8, ux * 3.0 * 299792458.0 + 3 / 8], [weight, weight])
    assert [len(data) for data in series.get_particle(["z", "uz", "w"], "none", iteration=2)] == [0, 0, 0]


@pytest.mark.parametrize(("fields", "species"), [(0, 1), (1, 0), (0, 0)])
def test_dump_without_fields_or_particles(fields, species):
    result = probe.run(f"fields={fields}", f"columns={127 if species else -1}", ranks=2)
    probe.assert_conforms(result.dump_paths()[0])
    for reader in READERS:
        series = open_series(result.folder / "diags/diag", reader)
        assert sorted(series.avail_fields or []) == ["j", "rho"] * fields
        assert sorted(series.avail_species or []) == ["none", "some"] * species


def test_only_the_wanted_columns_are_written():
    result = probe.run("ny=4", "columns=20")
    some = result.last_dump().species["some"]
    assert set(some) == {"position/y", "position/z", "momentum/y", "id", "charge", "mass"}
    for reader in READERS:
        (z,) = open_series(result.folder / "diags/diag", reader).get_particle(["z"], "some", iteration=0)
        np.testing.assert_array_equal(z, np.arange(10) + 2 / 8)


@pytest.mark.parametrize(
    ("cells", "patch", "run", "ranks"),
    [
        pytest.param((71, 68, 65), 2, 1, 2, id="20,000 scattered patches a rank"),
        pytest.param((150, 130, 120), 8, 2500, 2, id="rounds that end inside a row of patches"),
        pytest.param((130, 110, 105), 104, 1, 3, id="a patch larger than a round"),
        pytest.param((2_200_000,), 1_500_000, 1, 1, id="the same in 1D"),
    ],
)
def test_any_division_of_the_grid(cells, patch, run, ranks):
    result = probe.run(
        *grid_keys(cells), f"patch={patch}", f"run={run}", "walls=1", "max_step=0", ranks=ranks
    )
    np.testing.assert_array_equal(result.last_dump().fields["rho"], probe.expected_field(*cells))


def test_batch_longer_than_one_write():
    count = 2**24 + 5
    result = probe.run(f"particles={count}", "columns=0", "max_step=0", ranks=2)
    with h5py.File(result.dump_paths()[0]) as file:
        assert np.array_equal(file["data/0/particles/some/id"], np.arange(2**40, 2**40 + count, dtype="u8"))


@pytest.mark.parametrize("folder", ["a" * 180, "scan:1/with space/100%d"], ids=["longest", "odd"])
def test_unusual_folder(folder):
    result = probe.run(f'folder="{folder}"', "max_step=0", ranks=2)
    assert sorted(probe.contents(result.folder / folder)) == ["openpmd_000000.h5", "paraview.pmd"]
    assert (result.folder / folder / "paraview.pmd").read_text() == "openpmd_%06T.h5\n"


def test_table_has_warpx_format():
    assert (probe.run("max_step=1").folder / "diags/reducedfiles/table.txt").read_text() == (
        "#[0]step() [1]time(s) [2]third(s)\n"
        "0 0.00000000000000e+00 0.00000000000000e+00\n"
        "1 2.50000000000000e-01 8.33333333333333e-02\n"
    )
