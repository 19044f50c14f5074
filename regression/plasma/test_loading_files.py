"""Beams and profiles from openPMD files: our own output, and files in the forms that other writers use."""

import h5py
import numpy as np
import pytest
from scipy.interpolate import RegularGridInterpolator

from decks import (
    AT_REST,
    CELL,
    EPS,
    M_E,
    Q_E,
    UNEVEN_CELLS,
    C,
    Grid,
    deck,
    lattice,
    momenta,
    output,
    scattered,
    species,
    thermal,
    window,
)
from harness import generator, refused, run
from openpmd_files import component, from_file, profile, series, write_mesh
from theory import SIGMAS, relative_error


@pytest.mark.parametrize(("dims", "per_cell", "ranks"), [(1, 1600, 1), (2, 3, 1), (3, 7, 3)])
def test_a_run_starts_from_its_own_output(dims, per_cell, ranks):
    """In 1D there are more particles than a rank reads at a time."""
    grid = Grid(UNEVEN_CELLS[dims])
    ions = species("ions", scattered(per_cell, f"1e20*(2 + sin(z/{CELL}))"), thermal(1), kind="alpha")
    first = run(
        deck(grid.setup(0, order=2), species("e", lattice([1] * dims, 1), AT_REST), ions, output(1, "none"))
    )
    path = first.folder / "diags/diag/openpmd_%T.h5"
    again = run(deck(grid.setup(0, order=3), from_file("ions", path), output(1, "none")), ranks=ranks)
    with h5py.File(first.dump_paths()[0]) as file:  # new ids follow the file's order
        order = np.argsort(np.argsort(file["data/0/particles/ions/id"][()]))
    got, expected = again.dumps()[0].species["ions"], first.dumps()[0].species["ions"]
    for name in got.keys() - {"id"}:
        assert np.abs(got[name] - expected[name][order]).max() <= 8 * EPS * np.abs(expected[name]).max(), name


WEIGHTS = np.array([2.0, 4.0, 8.0, 1.0])
CELLS = np.array([[-2, 6], [0, 7], [9, 12], [1, 11]], dtype=np.int32)


def write_beam(path):
    """Positions as a cell and a fraction, and the momentum and charge of whole macroparticles."""
    with series(path) as file:
        group = file.create_group("data/300/bodies/any")
        for i, axis in enumerate("xz"):
            component(group, f"position/{axis}", np.full(4, 0.25, dtype=np.float32), CELL)
            component(group, f"positionOffset/{axis}", CELLS[:, i], CELL)
        component(group, "momentum/x", 0.0, count=4)
        component(group, "momentum/z", WEIGHTS * [1, 2, 3, 4], 3 * M_E * C)
        component(group, "weighting", WEIGHTS / 2, 2.0)
        component(group, "charge", -2 * WEIGHTS, Q_E)
        component(group, "mass", 3.0, M_E, count=4)
        for record in ("momentum", "charge", "weighting"):
            group[record].attrs.update(macroWeighted=1, weightingPower=1.0)


def test_units_offsets_constants_and_weighting_conventions(tmp_path):
    write_beam(tmp_path / "beam.h5")
    grid = Grid(UNEVEN_CELLS[2], walls=True)
    shifted = from_file("b", tmp_path / "beam.h5", z_shift=2 * CELL, xmax=5 * CELL)
    heavy = from_file("heavy", tmp_path / "beam.h5", mass=6 * M_E)
    both = run(deck(grid.setup(0), shifted, heavy, output(1, "none"))).dumps()[0].species
    got, kept = both["b"], [0, 1, 3]
    assert relative_error(grid.positions(got), CELL * (CELLS[kept] + [0.25, 2.25])) < 4 * EPS
    assert relative_error(momenta(got), [[0, 0, 1], [0, 0, 2], [0, 0, 4]]) < 8 * EPS
    assert list(got["weighting"]) == list(WEIGHTS[kept])
    assert relative_error(got["charge"], -2 * Q_E) < 4 * EPS
    assert relative_error(got["mass"], 3 * M_E) < 4 * EPS
    assert relative_error(momenta(both["heavy"])[:, 2], [0.5, 1, 1.5, 2]) < 8 * EPS


@pytest.mark.parametrize(
    ("labels", "order", "position", "ranks"), [("z", "C", 0, 1), ("zx", "F", 0.25, 1), ("yzx", "C", 0, 3)]
)
def test_a_density_is_interpolated_also_ahead_of_a_window(tmp_path, labels, order, position, ranks):
    grid, steps = Grid(UNEVEN_CELLS[len(labels)]), 120
    ends = {"x": (-2.9, 9.2, 7), "y": (2, 15.1, 5), "z": (5.3, 190, 83)}
    lines = [CELL * np.linspace(*ends[axis]) for axis in labels]
    density = 1e20 * (1 + generator().random([len(line) for line in lines]))
    write_mesh(tmp_path / "n.h5", "density", {"": density}, lines, labels, order, position)
    keys = {"do_continuous_injection": 1, "do_not_deposit": 1}
    plasma = species("e", lattice([1] * grid.dims, 0), profile(tmp_path / "n.h5"), AT_REST, keys)
    parts = (grid.setup(steps), plasma, window(grid, grid.dims - 1, 1), output(steps // 2, "none"))
    interpolate = RegularGridInterpolator(lines, density, bounds_error=False, fill_value=0)
    for dump in run(deck(*parts), ranks=ranks).dumps():
        got = dump.species["e"]
        expected = interpolate(np.transpose([got[f"position/{axis}"] for axis in labels]))
        assert (
            relative_error(got["weighting"] / grid.cell_volume, expected) < 400 * EPS
        )  # positions up to 200 cells
        centres = dict(zip(grid.axes, grid.centres(), strict=True))
        centres["z"] = centres["z"] + np.floor(C * dump.time / grid.spacing[-1]) * grid.spacing[-1]
        assert len(expected) == np.count_nonzero(interpolate(np.stack([centres[a] for a in labels], axis=-1)))


def test_a_density_from_our_own_charge_density():
    grid = Grid(UNEVEN_CELLS[2])
    ripple = species("e", lattice([2, 2], f"1e20*(2 + sin({grid.phase(2 * np.pi / grid.length)}))"), AT_REST)
    first = run(deck(grid.setup(0), ripple, output(1, "rho_e")))
    keys = profile(first.dump_paths()[0], density_mesh_name="rho_e")
    parts = (species(name, lattice([n, n], 0), keys, AT_REST) for name, n in (("centres", 1), ("finer", 2)))
    got = run(deck(grid.setup(0), *parts, output(1, "none"))).dumps()[0].species
    expected = first.dumps()[0].fields["rho_e"].ravel() / -Q_E * grid.cell_volume
    assert relative_error(got["centres"]["weighting"], expected) < 100 * EPS
    assert len(got["finer"]["id"]) == 4 * len(expected)  # the outer half cells are filled too


@pytest.mark.statistical
def test_a_maxwellian_from_files(tmp_path):
    grid = Grid((20,))
    line = np.array([grid.lo[0], grid.hi[0]])
    mean, spread = np.array([[0, 1], [2, 2], [0, -3]]), np.array([[0.1, 0.3], [0.2, 0.2], [1, 0.1]])
    keys = {"momentum_distribution_type": "maxwellian"}
    for name, values in (("u_mean", mean), ("u_std", spread)):
        write_mesh(
            tmp_path / f"{name}.h5", name, dict(zip(("/x", "/y", "/z"), values, strict=True)), [line], "z"
        )
        keys[f"maxwellian_{name}_distribution_type"] = "read_from_file"
        keys[f"read_{name}_from_path"] = str(tmp_path / f"{name}.h5")
    got = (
        run(deck(grid.setup(0), species("e", scattered(750, 1e20), keys), output(1, "none")))
        .dumps()[0]
        .species["e"]
    )
    for u, ends, widths in zip(momenta(got).T, mean, spread, strict=True):
        normal = (u - np.interp(got["position/z"], line, ends)) / np.interp(got["position/z"], line, widths)
        assert abs(normal.mean()) < SIGMAS / np.sqrt(len(u))
        assert abs(normal.std() - 1) < SIGMAS / np.sqrt(2 * len(u))


def edit(name, values):
    def change(path):
        with h5py.File(path, "r+") as file:
            group = file["data/300/bodies/any"]
            group.pop(name, None)
            if values is not None:
                group[name] = values

    return change


def spoil_a_chunk(path):
    with h5py.File(path) as file:
        start = file["data/300/bodies/any/momentum/z"].id.get_chunk_info(0).byte_offset
    with path.open("r+b") as stream:
        stream.seek(start)
        stream.write(b"rubbish")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.unlink(), "No such file"),
        (lambda path: path.write_text("x y z"), "not an HDF5 file"),
        (lambda path: path.write_bytes(path.read_bytes()[:3000]), "the file is damaged"),
        (lambda path: h5py.File(path, "w").close(), "no iteration"),
        (spoil_a_chunk, "momentum/z is damaged"),
        (edit("position/x", None), "it has no /data/300/bodies/any/position/x"),
        (edit("position/z", [0.0]), "position/z has 1 values"),
        (edit("position/z", [0, 0, np.nan, 0]), "has the z nan"),
        (edit("weighting", [1, 1, 1, -1]), "has the weighting -1"),
        (edit("/data/400", [0]), "2 iterations"),
        (edit("/data/300/bodies/more", [0]), "several species (any, more), and none is named b"),
    ],
)
def test_a_bad_beam_file_is_refused(tmp_path, damage, message):
    write_beam(tmp_path / "beam.h5")
    damage(tmp_path / "beam.h5")
    text = refused(deck(Grid(UNEVEN_CELLS[2]).setup(1), from_file("b", tmp_path / "beam.h5")))
    assert "b.injection_file: " in text
    assert message in text


def test_a_mesh_that_does_not_fit_is_refused(tmp_path):
    write_mesh(tmp_path / "n.h5", "n", {"": np.ones((2, 2))}, [np.arange(2)] * 2, "xy")
    text = deck(Grid((8, 8)).setup(1), species("e", lattice([1, 1], 0), profile(tmp_path / "n.h5"), AT_REST))
    assert "it has no mesh named density, but: n." in refused(text)
    assert "needs a mesh whose axisLabels are x and z" in refused(text, "e.density_mesh_name=n")
