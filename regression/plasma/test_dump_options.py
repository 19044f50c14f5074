"""What a Full diagnostic can select and derive, against NumPy on a plain dump and against analytic fields."""

import h5py
import numpy as np
import pytest
from openpmd_validator.check_h5 import check_file
from openpmd_viewer import OpenPMDTimeSeries

from decks import (
    AT_REST,
    DIMS,
    EPS,
    M_E,
    Q_E,
    C,
    Grid,
    applied_field,
    deck,
    density_for,
    initial_field,
    lattice,
    momenta,
    output,
    scattered,
    species,
    thermal,
)
from harness import refused, run
from theory import SIGMAS, relative_error

CELLS = {1: (48,), 2: (20, 24), 3: (18, 10, 12)}
RATIOS = {1: (3,), 2: (4, 1), 3: (1, 2, 3)}
STEPS = 4
# Of Ex .. Bz, per (x, y, z), in V/m^2 or T/m.
SLOPES = np.array([[1, 2, 3], [5, -1, 2], [-3, 4, 1], [0, 2, -3], [1, 0, 4], [-2, 5, 1]]) * 1e6
COMPONENTS = [f"{field}/{axis}" for field in "EB" for axis in "xyz"]


def diagnostic(name, fields="none", **keys):
    return output(STEPS, fields, name) | {f"{name}.{key}": value for key, value in keys.items()}


def linear_fields():
    functions = [
        "+".join(f"({slope})*{axis}" for slope, axis in zip(row, "xyz", strict=True)) for row in SLOPES
    ]
    return initial_field("E", functions[:3]) | initial_field("B", functions[3:])


def corners(grid, low, high):
    return {"diag_lo": grid.lo + low * grid.spacing, "diag_hi": grid.hi - high * grid.spacing}


def read_with_coordinates(result, name, component):
    """By an independent reader: the first dump's values, and the (x, y, z) of each."""
    series = OpenPMDTimeSeries(str(result.folder / "diags" / name), backend="openpmd-api")
    values, info = series.get_field(*component.split("/"), iteration=0)
    axes = list(info.axes.values())
    places = dict(zip(axes, np.meshgrid(*(getattr(info, axis) for axis in axes), indexing="ij"), strict=True))
    return values, np.array([places.get(axis, 0 * values) for axis in "xyz"])


def assert_valid(result, *names):
    for name in names:
        errors, _ = check_file(str(result.dump_paths(name)[-1]), force_extension_pic=True)
        assert errors == 0, name


@pytest.mark.parametrize("dims", DIMS)
def test_every_value_lies_where_the_file_says(dims):
    """Averaging leaves a linear field as it is, so any error of half a cell shows."""
    grid, ratios = Grid(CELLS[dims]), RATIOS[dims]
    fields = "Ex Ey Ez Bx By Bz"
    parts = [
        diagnostic("part", fields, plot_raw_fields=1, **corners(grid, 4.5, 3.3)),
        diagnostic("coarse", fields, coarsening_ratio=ratios, **corners(grid, 4.5, 4.3)),
    ]
    result = run(
        deck(grid.setup(0), linear_fields(), {"warpx.do_initial_div_cleaning": 0}, *parts), ranks=dims
    )
    assert_valid(result, "part", "coarse")
    cells, ratios = np.array(grid.cells), np.array(ratios)
    shapes = {"part": cells - 7, "coarse": -(-(cells - 4) // ratios) - 4 // ratios}
    for name, suffix in (("part", ""), ("part", "_raw"), ("coarse", "")):
        for component, slopes in zip(COMPONENTS, SLOPES, strict=True):
            values, places = read_with_coordinates(result, name, component.replace("/", f"{suffix}/"))
            assert values.shape == tuple(shapes[name][::-1])
            assert relative_error(values, np.tensordot(slopes, places, 1)) < 50 * EPS, (
                name,
                suffix,
                component,
            )


@pytest.mark.parametrize(
    ("dims", "order", "scheme"),
    [
        (1, 4, {}),
        (2, 2, {"interpolation.galerkin_scheme": 0}),
        (2, 1, {"algo.field_gathering": "momentum-conserving"}),
        (3, 3, {}),
    ],
)
def test_fields_at_the_particles(dims, order, scheme):
    """Any shape above order 0 interpolates a linear field exactly, away from the periodic seam."""
    grid = Grid(CELLS[dims])
    variables = {"e.variables": "x y z Ex By", "e.additional_variables": "Ey Ez Bx Bz"}
    parts = species("e", scattered(1, 1e20), AT_REST), applied_field("E", [1e3, 0, 0]), scheme
    dump = diagnostic("diag", write_species=1, **variables, **corners(grid, 3.5, 3.5))
    text = deck(grid.setup(0, order=order), linear_fields(), *parts, dump)
    particles = run(text, "warpx.do_initial_div_cleaning=0", ranks=dims).last_dump().species["e"]
    places = [particles[f"position/{axis}"] for axis in "xyz"]
    for name, slopes in zip(("ex", "ey", "ez", "bx", "by", "bz"), SLOPES, strict=True):
        assert relative_error(particles[name], slopes @ places) < 50 * EPS, name


def test_a_region_moves_with_the_window():
    grid = Grid(CELLS[2], walls=True)
    window = {"warpx.do_moving_window": 1, "warpx.moving_window_dir": "z", "warpx.moving_window_v": 1}
    ions = species("ions", scattered(2, 1e20), AT_REST, kind="proton")
    moment = {"particle_fields_to_plot": "z", "particle_fields.z(x,y,z,ux,uy,uz)": "z"}
    part = diagnostic("part", write_species=1, **moment, **corners(grid, 4.5, 6.5))
    result = run(deck(grid.setup(STEPS), window, ions, part))
    shift = int(STEPS * C * grid.dt / grid.spacing[1])
    assert shift > 0
    series = OpenPMDTimeSeries(str(result.folder / "diags/part"))
    mean_z, info = series.get_field("z_ions", iteration=STEPS)
    assert info.z[0] == pytest.approx(grid.lo[1] + (shift + 4.5) * grid.spacing[1], rel=1e-14, abs=0)
    assert abs(mean_z - info.z[:, None]).max() < grid.spacing[1] / 2
    assert len(result.last_dump("part").species["ions"]["id"]) == 2 * mean_z.size


def test_raw_guards_hold_the_nodes_on_the_high_walls():
    grid = Grid(CELLS[2], walls=True)
    raw = diagnostic("diag", "Ey", plot_raw_fields=1, plot_raw_fields_guards=1)
    result = run(deck(grid.setup(0), initial_field("E", ["0", "1", "0"]), raw))
    assert_valid(result, "diag")
    expected = np.pad(np.ones(np.subtract(grid.cells, 1)[::-1]), 1)
    np.testing.assert_allclose(result.last_dump().fields["E_raw/y"], expected, rtol=4 * EPS)


MOMENTS = {
    "particle_fields_to_plot": "uz jx fast",
    "particle_fields_species": "electrons",
    "particle_fields.uz(x,y,z,ux,uy,uz)": "uz+1e5*z",
    "particle_fields.jx(x,y,z,ux,uy,uz)": "ux",
    "particle_fields.jx.do_average": 0,
    "particle_fields.fast(x,y,z,ux,uy,uz)": "uy",
    "particle_fields.fast.filter(x,y,z,ux,uy,uz)": "uy>0.2",
}
IN_CELLS = "T_electrons part_per_cell_ions part_per_grid proc_num eb_covered divB"


@pytest.fixture(scope="module", params=[(1, 2, True), (2, 4, False), (3, 1, False)], ids=str)
def plasma(request):
    """The grid, a deck with every kind of dump, and its run on 3 ranks."""
    dims, order, walls = request.param
    grid = Grid(CELLS[dims], walls)
    density = density_for(0.2 / grid.dt)
    electrons = species("electrons", scattered(4, density), thermal(0.3))
    ions = species("ions", lattice([1] * dims, density), AT_REST, kind="proton")
    filters = {
        "electrons.plot_filter_function(t,x,y,z,ux,uy,uz)": f'"(uz > 0.1)*(z > {grid.lo[-1]} + 2*clight*t)"',
        "electrons.uniform_stride": 3,
        "ions.random_fraction": 0,
    }
    text = deck(
        grid.setup(STEPS, order=order),
        electrons,
        ions,
        diagnostic("diag", f"Ez {IN_CELLS}", **MOMENTS),
        diagnostic("coarse", IN_CELLS, coarsening_ratio=RATIOS[dims], write_species=0, **MOMENTS),
        diagnostic("filtered", **filters),
        diagnostic("sampled", **{"electrons.random_fraction": 0.3}),
        diagnostic("inside", "Ez", species="electrons", **corners(grid, 2.5, 0)),
        diagnostic("region", "Ez", **corners(grid, 2.5, 0)),
    )
    return grid, text, run(text, ranks=3)


def assert_holds(part, whole, chosen):
    assert 0 < chosen.sum() < len(chosen)
    assert part.keys() == whole.keys()
    for name, values in whole.items():
        np.testing.assert_array_equal(part[name], values[chosen])


def test_filters(plasma):
    grid, _, result = plasma
    whole, filtered = result.last_dump(), result.last_dump("filtered")
    electrons = whole.species["electrons"]
    beyond = electrons["position/z"] > grid.lo[-1] + 2 * C * whole.time
    chosen = (momenta(electrons)[:, 2] > 0.1) & beyond & (electrons["id"] % 3 == 0)
    assert_holds(filtered.species["electrons"], electrons, chosen)
    assert len(filtered.species["ions"]["id"]) == 0

    inside = np.all(grid.positions(electrons) >= grid.lo + 2 * grid.spacing, axis=1)
    assert_holds(result.last_dump("inside").species["electrons"], electrons, inside)
    assert not result.last_dump("region").species
    assert "region has no particles" in result.output
    assert_valid(result, "diag", "coarse", "filtered", "sampled", "inside", "region")


def test_filters_act_on_absorbed_particles():
    grid = Grid(CELLS[2], walls=True)
    electrons = species("e", scattered(8, 1e20), thermal(1), save_particles_at_zhi=1)
    filters = {"e.plot_filter_function(t,x,y,z,ux,uy,uz)": '"(ux > 0)*(x > 0)"', "e.uniform_stride": 2}
    lists = [
        diagnostic(name, diag_type="BoundaryScraping", **keys)
        for name, keys in (("all", {}), ("some", filters))
    ]
    result = run(deck(grid.setup(STEPS), electrons, *lists), ranks=2)
    whole, part = (result.last_dump(f"{name}/particles_at_zhi").species["e"] for name in ("all", "some"))
    assert_holds(part, whole, (whole["momentum/x"] > 0) & (whole["position/x"] > 0) & (whole["id"] % 2 == 0))


def test_a_random_fraction_is_part_of_the_whole(plasma):
    _, _, result = plasma
    electrons, sample = (result.last_dump(name).species["electrons"] for name in ("diag", "sampled"))
    assert_holds(sample, electrons, np.isin(electrons["id"], sample["id"]))


@pytest.mark.statistical
def test_each_step_draws_the_random_fraction_afresh():
    grid, count = Grid((50,)), 50000
    gas = species("e", lattice([count // 50], 1), AT_REST)
    result = run(deck(grid.setup(STEPS), gas, diagnostic("sampled", **{"e.random_fraction": 0.3})))
    first, last = (dump.species["e"]["id"] for dump in result.dumps("sampled"))
    for found, chance in ((last, 0.3), (np.intersect1d(first, last), 0.09)):
        assert abs(len(found) / count - chance) < SIGMAS * np.sqrt(chance * (1 - chance) / count)


def test_moments_in_cells(plasma):
    grid, _, result = plasma
    dump = result.last_dump()
    electrons, fields = dump.species["electrons"], dump.fields
    u, weight = momenta(electrons), electrons["weighting"]

    def total(values, particles=electrons):
        extent = np.transpose([grid.lo, grid.hi])
        return np.histogramdd(grid.positions(particles), grid.cells, extent, weights=values)[0].T

    def mean(values, weights=weight):
        return total(weights * values) / np.maximum(total(weights), 1e-300)

    variance = sum(mean(column**2) - mean(column) ** 2 for column in u.T)
    expected = {
        "uz_electrons": mean(u[:, 2] + 1e5 * electrons["position/z"]),
        "j_electrons/x": total(weight * u[:, 0]),
        "fast_electrons": mean(u[:, 1], weight * (u[:, 1] > 0.2)),
        "T_electrons": variance * M_E * C**2 / (3 * Q_E),
        "part_per_cell_ions": total(None, dump.species["ions"]),
    }
    for name, values in expected.items():
        assert relative_error(fields[name], values) < 50 * EPS, name
    assert "uz_ions" not in fields
    assert not fields["eb_covered"].any()
    assert set(np.unique(fields["proc_num"])) == {0, 1, 2}
    with h5py.File(result.dump_paths()[-1]) as file:
        counts = sum(
            group["particlePatches/numParticles"][()] for group in file[f"data/{STEPS}/particles"].values()
        )
    np.testing.assert_array_equal(
        fields["part_per_grid"][(slice(None, None, 8),) * grid.dims].ravel(), counts
    )

    coarse = result.last_dump("coarse").fields
    for name, values in expected.items():
        for axis, ratio in enumerate(RATIOS[grid.dims][::-1]):
            middle = np.arange(ratio // 2, values.shape[axis], ratio)
            values = (values.take(middle - (ratio > 1), axis) + values.take(middle, axis)) / 2
        assert relative_error(coarse[name], values) < 50 * EPS, name


@pytest.mark.cpu
def test_same_bits_on_any_ranks_and_with_any_output(plasma):
    _, text, result = plasma
    if result.status()["backend"] != "cpu":
        result = run(text, ranks=3)
    serial = run(text, threads=2)
    plain = run(
        text, "diagnostics.diags_names=diag", "diag.fields_to_plot=Ez", "diag.particle_fields_to_plot=uz"
    )
    pairs = [(name, serial) for name in ("diag", "coarse", "filtered", "sampled", "inside")]
    for name, other in [*pairs, ("diag", plain)]:
        expected, found = result.last_dump(name), other.last_dump(name)
        for field in found.fields.keys() - {"proc_num"}:
            np.testing.assert_array_equal(found.fields[field], expected.fields[field])
        np.testing.assert_equal(found.species, expected.species)


def test_bad_options_are_refused():
    grid = Grid(CELLS[2])
    function = {"particle_fields.rho(x,y,z,ux,uy,uz)": 1}
    cases = [
        (diagnostic("a", coarsening_ratio=[2, 5]), "5 does not divide the 24 cells along z"),
        (diagnostic("b", diag_lo=[1, 0]), "b.diag_lo: the region misses the domain"),
        (diagnostic("c", **corners(grid, 15, 15)), "is below diag_lo's"),
        (diagnostic("d", "rho_e", particle_fields_to_plot="rho", **function), "written as rho_e"),
        (diagnostic("k", particle_fields_to_plot="uz"), "k.particle_fields.uz(x,y,z,ux,uy,uz)"),
        (diagnostic("f", particle_fields_to_plot="a/b"), "'a/b' cannot name a field"),
        (diagnostic("g", **{"e.random_fraction": 1.5}), "g.e.random_fraction"),
        (diagnostic("h", **{"e.uniform_stride": 0}), "h.e.uniform_stride"),
        (diagnostic("i", **{"e.additional_variables": "phi"}), "phi needs warpx.do_electrostatic"),
        (diagnostic("l", diag_type="BoundaryScraping", **{"e.variables": "Ex"}), "only at live particles"),
        (diagnostic("j", "T_ions"), "'ions' is not among particles.species_names"),
    ]
    parts, messages = zip(*cases, strict=True)
    printed = refused(deck(grid.setup(1), species("e", lattice([1, 1], 1e20), AT_REST), *parts))
    for message in messages:
        assert message in printed
