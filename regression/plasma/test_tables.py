"""Reduced diagnostics against NumPy's sums over a dump of the same step."""

import functools

import numpy as np
import pytest

from decks import (
    DIMS,
    EPSILON0,
    M_E,
    UNEVEN_CELLS,
    C,
    Grid,
    deck,
    gamma,
    listed,
    momenta,
    output,
    species,
    vector_field,
)
from harness import refused, run
from table_decks import (
    BINNED,
    BINS,
    FIELD_FUNCTION,
    NORMALISATIONS,
    OF_FIELDS,
    absorbing_layers,
    every_table,
    histogram,
    line,
    mixed_plasma,
    phase_space,
    read_histogram,
    read_table,
    table,
    table_names,
    waves,
)

STEPS = 4
TOLERANCE = 1e-12  # tables have 15 digits, and sums of random signs cancel to a hundredth of their terms
FIELDS = "Ex Ey Ez Bx By Bz jx jy jz rho rho_electrons rho_protons"
SPECIES = ("electrons", "protons", "neutrons", "absent")


def grid_of(dims):
    return Grid(UNEVEN_CELLS[dims], walls=dims > 1)


def plasma(grid):
    """Periodic in 1D and between conductors in 2D; in 3D with absorbing layers, which tables leave out."""
    setup = grid.setup(STEPS, order=(4, 2, 1)[grid.dims - 1], filtered=True)
    return (
        setup | (absorbing_layers(grid, 3) if grid.dims == 3 else {}),
        waves(grid),
        *mixed_plasma(grid),
        output(STEPS, FIELDS),
    )


@functools.cache
def full_run(dims, *arguments, **options):
    grid = grid_of(dims)
    result = run(deck(*plasma(grid), *every_table(grid)), *arguments, **options)
    return grid, result, result.last_dump()


def assert_last_row(result, name, expected):
    """`expected` holds every column after the time, in order."""
    columns = read_table(result, name)
    assert list(columns) == ["step()", "time(s)", *expected]
    assert list(columns["step()"]) == list(range(len(columns["step()"])))
    for heading, value in expected.items():
        assert columns[heading][-1] == pytest.approx(value, rel=TOLERANCE, abs=0), f"{name}: {heading}"


@pytest.mark.parametrize("dims", DIMS)
def test_tables_of_fields(dims):
    grid, result, dump = full_run(dims)
    e, b, j = (vector_field(dump, name) for name in "EBj")
    momentum = EPSILON0 * grid.cell_volume * np.cross(e, b, axis=0).reshape(3, -1).sum(axis=1)
    assert_last_row(
        result, "FieldMomentum", {f"momentum_{a}_lev0(kg*m/s)": momentum[i] for i, a in enumerate("xyz")}
    )

    peaks = {}
    for name, field, unit in (("E", e, "V/m"), ("B", b, "T")):
        peaks |= {f"max_{name}{a}_lev0({unit})": abs(field[i]).max() for i, a in enumerate("xyz")}
        peaks[f"max_|{name}|_lev0({unit})"] = np.linalg.norm(field, axis=0).max()
    assert_last_row(result, "FieldMaximum", peaks)

    arguments = zip(OF_FIELDS.strip("()").split(","), [*grid.vector(grid.centres()), *e, *b, *j], strict=True)
    values = eval(FIELD_FUNCTION, dict(arguments))
    label = f"of {FIELD_FUNCTION} (SI units)"
    assert_last_row(result, "Maximum", {f"Maximum {label}": values.max()})
    assert_last_row(result, "Minimum", {f"Minimum {label}": values.min()})
    assert_last_row(result, "Integral", {f"Sum {label}": values.sum() * grid.cell_volume})

    extremes = {"max_rho": dump.fields["rho"].max(), "min_rho": dump.fields["rho"].min()}
    extremes |= {f"max_{name}_|rho|": abs(dump.fields[f"rho_{name}"]).max() for name in SPECIES[:2]}
    extremes["max_absent_|rho|"] = 0
    assert_last_row(result, "RhoMaximum", {f"{name}_lev0(C/m^3)": value for name, value in extremes.items()})
    assert_last_row(result, "Timestep", {"timestep[0](s)": grid.dt})


@pytest.mark.parametrize("dims", DIMS)
def test_sums_over_species(dims):
    _, result, dump = full_run(dims)

    def sums(quantity):
        each = {name: np.sum(quantity(dump.species[name])) for name in SPECIES}
        return {"total": sum(each.values())} | each

    counts, weights = sums(lambda p: len(p["id"])), sums(lambda p: p["weighting"])
    numbers = {f"{name}_macroparticles()": n for name, n in counts.items()}
    assert_last_row(
        result, "ParticleNumber", numbers | {f"{name}_weight()": w for name, w in weights.items()}
    )

    totals = {a: sums(lambda p, a=a: p["weighting"] * p[f"momentum/{a}"]) for a in "xyz"}
    expected = {f"{name}_{a}(kg*m/s)": totals[a][name] for name in weights for a in "xyz"}
    expected |= {
        f"{name}_mean_{a}(kg*m/s)": totals[a][name] / (w or 1) for name, w in weights.items() for a in "xyz"
    }
    assert_last_row(result, "ParticleMomentum", expected)


def coordinates(particles):
    """{name: (values, unit)}"""
    found = {a: (particles[f"position/{a}"], "m") for a in "xyz"}
    found |= {f"p{a}": (particles[f"momentum/{a}"], "kg*m/s") for a in "xyz"}
    return found | {"gamma": (gamma(momenta(particles)), "")}


@pytest.mark.parametrize("dims", DIMS)
def test_extrema_and_beam_moments(dims):
    grid, result, dump = full_run(dims)
    electrons = dump.species["electrons"]
    weights, each = electrons["weighting"], coordinates(electrons)
    extrema = {}
    for name, (values, unit) in (each | {"w": (weights, ("1/m^2", "1/m", "")[dims - 1])}).items():
        short = name.replace("gamma", "g")
        extrema |= {f"{short}min({unit})": values.min(), f"{short}max({unit})": values.max()}
    assert_last_row(result, "ParticleExtrema", extrema)

    each = {name: pair for name, pair in each.items() if name not in set("xyz") - set(grid.axes)}
    beam = {f"{name}_mean({unit})": np.average(v, weights=weights) for name, (v, unit) in each.items()}
    beam |= {
        f"{name}_rms({unit})": np.cov(v, aweights=weights, ddof=0) ** 0.5 for name, (v, unit) in each.items()
    }
    sigma = {a: np.cov(each[a][0], each[f"p{a}"][0] / (M_E * C), aweights=weights, ddof=0) for a in grid.axes}
    emittance = {a: np.linalg.det(sigma[a]) ** 0.5 for a in grid.axes}
    beam |= {f"emittance_{a}(m)": emittance[a] for a in grid.axes}
    beam |= {f"alpha_{a}()": -sigma[a][0, 1] / emittance[a] for a in grid.axes[:-1]}
    beam |= {f"beta_{a}(m)": sigma[a][0, 0] / emittance[a] for a in grid.axes[:-1]}
    assert_last_row(result, "BeamRelevant", beam | {"charge(C)": np.sum(weights * electrons["charge"])})


def test_spread_of_a_narrow_beam_does_not_drown_in_its_mean():
    """Summed squares would lose a spread of 1e-9 of the mean altogether; offsets keep 1e-16 / 1e-9 of it."""
    grid = grid_of(1)
    pair = listed([0, 0, 0], [[0, 0, 1e4 - 1e-5], [0, 0, 1e4 + 1e-5]])
    result = run(deck(grid.setup(0), species("beam", pair), table("moments", "BeamRelevant", species="beam")))
    assert read_table(result, "moments")["pz_rms(kg*m/s)"][0] / (M_E * C) == pytest.approx(1e-5, rel=1e-6)


@pytest.mark.parametrize("dims", DIMS)
def test_histograms(dims):
    grid, result, dump = full_run(dims)
    electrons = dump.species["electrons"]
    z, weights, (ux, uy, uz) = electrons["position/z"], electrons["weighting"], momenta(electrons).T
    binned = eval(BINNED, {"t": dump.time, "z": z, "ux": ux})
    edges = np.linspace(*BINS[1:], BINS[0] + 1)
    masks = [(uz < 0.2) & (binned >= low) & (binned < low + edges[1] - edges[0]) for low in edges[:-1]]
    sums, counts = np.array([weights[mask].sum() for mask in masks]), np.sum(masks, axis=1)
    assert 0 < counts.sum() < np.sum(uz < 0.2) < len(uz)
    headings = [f"bin{i + 1}={centre:f}()" for i, centre in enumerate((edges[1:] + edges[:-1]) / 2)]
    expected = (sums, counts, sums / sums.max(), sums / (sums @ np.diff(edges)))
    for name, values in zip(NORMALISATIONS, expected, strict=True):
        assert_last_row(result, name, dict(zip(headings, values, strict=True)))

    for name, values in (("weights", weights), ("flow", weights * ux * (uy > 0))):
        bins, attributes = read_histogram(result, name, STEPS)
        wanted, *edges = np.histogram2d(
            uz, z, (5, 7), [(-0.3, 0.5), (grid.lo[-1], grid.hi[-1])], weights=values
        )
        assert abs(bins - wanted).max() < TOLERANCE * abs(wanted).max()
        assert list(attributes["axisLabels"]) == [b"uz", b"z"]
        assert list(attributes["gridGlobalOffset"]) == [e[0] for e in edges]
        assert attributes["gridSpacing"] == pytest.approx([e[1] - e[0] for e in edges], rel=1e-14, abs=0)
    assert attributes["filter"] == b"uy>0"


def assert_same_tables(one, other, steps=STEPS):
    assert table_names(one) == table_names(other)
    for name in table_names(one):
        texts = [(result.folder / f"diags/reducedfiles/{name}.txt").read_text() for result in (one, other)]
        assert texts[0] == texts[1], name
    for name in ("weights", "flow"):
        assert (
            read_histogram(one, name, steps)[0].tobytes() == read_histogram(other, name, steps)[0].tobytes()
        )


@pytest.mark.cpu
@pytest.mark.parametrize(("dims", "patch_size"), [(3, 8), (1, 32)], ids=["many patches", "an idle rank"])
def test_same_bits_on_any_ranks_and_threads(dims, patch_size):
    grid = grid_of(dims)
    options = {"rapidity.patch_size": patch_size, "reduced_diags.precision": 17}
    text = deck(*plasma(grid), *every_table(grid), options)
    assert_same_tables(run(text), run(text, ranks=3, threads=2))


@pytest.mark.cpu
@pytest.mark.parametrize("dims", [2, 3])
def test_tables_do_not_change_the_simulation(dims):
    """Their probe of order 4 even widens the ghosts."""
    grid, _, with_tables = full_run(dims, "rapidity.backend=cpu")
    without = run(deck(*plasma(grid))).last_dump()
    for name, values in without.fields.items():
        assert np.array_equal(values, with_tables.fields[name]), name
    assert np.array_equal(momenta(without.species["electrons"]), momenta(with_tables.species["electrons"]))


@pytest.mark.cpu
def test_histograms_with_different_intervals_get_their_own_steps():
    grid, together, _ = full_run(1, "rapidity.backend=cpu")
    tables = [histogram(f"every{n}", "electrons", intervals=n) for n in (3, 2)]
    result = run(deck(*plasma(grid), *tables, histogram("other", "protons")))
    for n in (3, 2):
        for heading, column in read_table(together, "default").items():
            assert np.array_equal(read_table(result, f"every{n}")[heading], column[::n])


def test_empty_species():
    grid = grid_of(2)
    result = run(deck(*plasma(grid), *every_table(grid, of="absent"), {"max_step": 1}))
    for name in ("BeamRelevant", *NORMALISATIONS):
        assert not np.any(list(read_table(result, name).values())[2:]), name
    assert not read_histogram(result, "weights", 1)[0].any()
    extrema = [column[-1] for column in read_table(result, "ParticleExtrema").values()]
    assert extrema[2:] == [np.inf, -np.inf] * 8


def test_undefined_function_shows_and_its_text_stays_on_one_line():
    function = {f"reduced_function{OF_FIELDS}": '"sqrt(z)\n   + Ex"'}
    tables = [table(r, "FieldReduction", function, reduction_type=r) for r in ("Maximum", "Minimum")]
    result = run(deck(grid_of(1).setup(0), *tables))
    for name in ("Maximum", "Minimum"):
        assert np.isnan(read_table(result, name)[f"{name} of sqrt(z) + Ex (SI units)"]).all()


def test_second_run_moves_probes_and_histograms_aside(tmp_path):
    grid = grid_of(1)
    tables = line("line", grid, 0.1, 0.9), phase_space("weights", "electrons", grid)
    for _ in range(2):
        run(deck(*plasma(grid), *tables), folder=tmp_path)
    folder = tmp_path / "diags/reducedfiles"
    assert (folder / "earlier-1/line.txt").read_text() == (folder / "line.txt").read_text()
    assert (folder / "weights/earlier-1/openpmd_000000.h5").exists()


def test_bad_keys_are_refused_by_name():
    grid = grid_of(3)
    faults = {
        "BeamRelevant.species=electron": "electrons",
        "default.bin_max=-0.4": "must be above",
        "max_to_unity.bin_number=0": "1",
        "area_to_unity.normalization=area": "area_to_unity",
        "weights.bin_number_ord=5e6": "7 x 5000000 bins",
        "Integral.reduction_type=Mean": "Maximum",
        "line.resolution=1": "2",
        "fluence.interp_order=5": "4",
        "Timestep.type=ColliderRelevant": "not implemented",
    }
    lines = refused(deck(*plasma(grid), *every_table(grid)), *faults).splitlines()
    for fault, words in faults.items():
        key = fault.partition("=")[0]
        assert any(key in text and words in text for text in lines), (fault, lines)
