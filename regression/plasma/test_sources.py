"""Momentum distributions, Gaussian beams, several sources in a species, and the user's attributes."""

import numpy as np
import pytest
from scipy import integrate, special, stats
from scipy.spatial.transform import Rotation

from decks import (
    AT_REST,
    CELL,
    EPS,
    Q_E,
    UNEVEN_CELLS,
    Grid,
    deck,
    drifting,
    gamma,
    lattice,
    listed,
    momenta,
    output,
    scattered,
    species,
    thermal,
    window,
)
from harness import SEED, refused, run
from sources import CENTRE, CHARGE, COUNT, RMS, U_MEAN, U_SPREAD, beam, juttner, mixture, per_axis, source
from theory import P_VALUE, SIGMAS


def loaded(grid, *parts, order=1, **options):
    return run(deck(grid.setup(0, order=order), *parts, output(1, "none")), **options).dumps()[0].species


def positions(particles):
    return np.transpose([particles[f"position/{axis}"] for axis in "xyz"])


def assert_mean(samples, expected):
    """Within the scatter that the samples themselves show."""
    assert np.all(
        np.abs(samples.mean(axis=0) - expected) < SIGMAS * samples.std(axis=0) / np.sqrt(len(samples))
    )


def assert_normal(columns):
    """Standard normal, and independent."""
    for column in columns.T:
        assert stats.kstest(column, stats.norm.cdf).pvalue > P_VALUE
    assert_mean(np.einsum("ni,nj->nij", columns, columns), np.eye(columns.shape[1]))


def gases(**distributions):
    grid = Grid((20,))
    parts = (species(name, scattered(COUNT // 20, 1e20), keys) for name, keys in distributions.items())
    return loaded(grid, *parts)


@pytest.mark.statistical
def test_uniform_and_maxwellian_momenta():
    least, most, mean, spread = [-1, 0.2, 3], [2, 0.3, 3], [0.5, 0, -2], [0.1, 0.2, 0.3]
    maxwellian = {"momentum_distribution_type": "maxwellian"}
    parsed = {f"maxwellian_u_{part}_distribution_type": "parser" for part in ("mean", "std")}
    parsed |= per_axis("u{}_mean_function(x,y,z)", [f"{m}*z/{CELL}" for m in mean])
    parsed |= per_axis("u{}_std_function(x,y,z)", [f"{s}*(6+z/{CELL})" for s in spread])
    got = gases(
        box={"momentum_distribution_type": "uniform"}
        | per_axis("u{}_min", least)
        | per_axis("u{}_max", most),
        constant=maxwellian | per_axis("u{}_mean", mean) | per_axis("u{}_std", spread),
        parsed=maxwellian | parsed,
    )
    box = momenta(got["box"])
    assert np.abs(box[:, 2] - 3).max() < 12 * EPS
    assert_normal(stats.norm.ppf((box - least)[:, :2] / np.subtract(most, least)[:2]))
    assert_normal((momenta(got["constant"]) - mean) / spread)
    z = got["parsed"]["position/z"][:, None] / CELL
    assert_normal((momenta(got["parsed"]) - mean * z) / (spread * (6 + z)))


def mean_gamma(theta):
    return special.kve(3, 1 / theta) / special.kve(2, 1 / theta) - theta


@pytest.mark.statistical
def test_a_juttner_gas_at_rest_at_any_temperature():
    thetas = {f"gas{i}": theta for i, theta in enumerate([1e-6, 0.09, 1, 300])}
    got = gases(**{name: juttner(theta) for name, theta in thetas.items()})
    for name, theta in thetas.items():
        u = momenta(got[name])
        size = np.linalg.norm(u, axis=1)
        energy = size**2 / (1 + gamma(u)) / theta
        root = np.linspace(0, 7, 20001)  # of the energy, in which the density is smooth
        x = root**2
        total = integrate.cumulative_trapezoid(
            np.exp(-x) * x * (1 + theta * x) * np.sqrt(2 + theta * x), root, initial=0
        )
        assert stats.kstest(np.interp(energy, x, total / total[-1]), "uniform").pvalue > P_VALUE
        assert_mean(energy, (mean_gamma(theta) - 1) / theta)
        cosine, angle = u[:, 2] / size, np.arctan2(u[:, 1], u[:, 0]) / np.pi
        assert_normal(stats.norm.ppf((np.transpose([cosine, angle]) + 1) / 2))


@pytest.mark.statistical
def test_a_drifting_juttner_gas_has_the_fluxes_of_an_ideal_fluid():
    drift, theta = np.array([1.0, -2.0, 0.5]), 0.7
    parsed = {
        "momentum_distribution_type": "maxwell_juttner",
        "theta_distribution_type": "parser",
        "theta_function(x,y,z)": "if(z<0,0.05,2)",
        "maxwell_juttner_u_mean_distribution_type": "parser",
    } | per_axis("u{}_mean_function(x,y,z)", [f"if(z<0,{u},0)" for u in drift])
    got = gases(constant=juttner(theta, drift), parsed=parsed)
    below, u = got["parsed"]["position/z"] < 0, momenta(got["parsed"])
    for gas, t, mean in (
        (momenta(got["constant"]), theta, drift),
        (u[below], 0.05, drift),
        (u[~below], 2, 0 * drift),
    ):
        enthalpy, lorentz = mean_gamma(t) + t, gamma(mean)
        assert_mean(gas / gamma(gas)[:, None], mean / lorentz)
        assert_mean(gas, enthalpy * mean)
        assert_mean(gamma(gas), enthalpy * lorentz - t / lorentz)


BIG = {dims: Grid((64,) * dims, walls=True) for dims in (1, 2, 3)}
for _grid in BIG.values():
    _grid.lo, _grid.hi = -0.5 * _grid.length, 0.5 * _grid.length
COARSE = {"amr.n_cell": "16 16 16"}


@pytest.mark.statistical
@pytest.mark.parametrize("dims", [1, 2, 3])
def test_a_beam_has_its_moments_and_charge_within_its_cuts(dims):
    counted = {key: value for key, value in beam(npart_real=1e7).items() if key != "q_tot"}
    cut = species("cut", beam(z_cut=1.5, zmin=CENTRE[2] - RMS[2]))
    got = loaded(BIG[dims], COARSE, species("whole", beam()), species("counted", counted), cut, order=2)
    present = ["xyz".index(axis) for axis in BIG[dims].axes]
    whole = got["whole"]
    assert_normal(
        np.hstack([((positions(whole) - CENTRE) / RMS)[:, present], (momenta(whole) - U_MEAN) / U_SPREAD])
    )
    across = np.delete(RMS, present).prod()
    assert np.allclose(whole["weighting"], -CHARGE / Q_E / COUNT / across, rtol=8 * EPS, atol=0)
    assert np.allclose(got["counted"]["weighting"], 1e7 / COUNT / across, rtol=8 * EPS, atol=0)
    assert len(whole["id"]) == COUNT

    z = (got["cut"]["position/z"] - CENTRE[2]) / RMS[2]
    assert -1 <= z.min() < z.max() <= 1.5
    assert stats.kstest(z, stats.truncnorm(-1, 1.5).cdf).pvalue > P_VALUE
    assert stats.binomtest(len(z), COUNT, stats.norm.cdf(1.5) - stats.norm.cdf(-1)).pvalue > P_VALUE
    assert np.all(got["cut"]["weighting"] == whole["weighting"][0])  # what is cut takes its charge along


def test_focusing_turning_and_mirroring_act_on_the_same_draws():
    distance, angle, axis = 40 * CELL, 0.7, np.array([1.0, 2.0, -2.0])
    heading = np.array([0.6, 0, 0.8])
    turn = {
        "do_gaussian_beam_rotation": 1,
        "gaussian_beam_rotation_angle": angle,
        "gaussian_beam_rotation_axis": axis,
    }

    def made(count=500, **keys):
        got = loaded(
            BIG[3], COARSE, species("b", beam(npart=count, **keys), per_axis("u{}_m", 50 * heading))
        )["b"]
        assert np.isclose(got["weighting"].sum(), -CHARGE / Q_E, rtol=count * EPS)
        return positions(got) / CELL, momenta(got)

    def assert_same(a, b):
        assert np.abs(a - b).max() < 20 * 64 * EPS  # twenty roundings of numbers up to 64

    (x, u), centre = made(), CENTRE / CELL
    start, same_u = made(focal_distance=distance)
    assert_same(same_u, u)
    assert_same(start @ heading, x @ heading)
    at_focus = start + u * ((distance / CELL - (start - centre) @ heading) / (u @ heading))[:, None]
    assert_same(np.cross(at_focus, heading), np.cross(x, heading))

    rotation = Rotation.from_rotvec(angle * axis / 3)
    for with_momenta in (0, 1):
        turned, turned_u = made(**turn, do_gaussian_beam_rotation_momenta=with_momenta)
        assert_same(turned - centre, rotation.apply(x - centre))
        assert_same(turned_u, rotation.apply(u) if with_momenta else u)

    mirrors = [np.diag([sx, sy, 1]) for sy in (1, -1) for sx in (1, -1)]
    mirrors += [mirror[[1, 0, 2]] for mirror in mirrors]
    for images in (4, 8):
        all_x, all_u = made(500 * images + 3, do_symmetrize=1, symmetrization_order=images)
        for image, mirror in enumerate(mirrors[:images]):
            assert_same(all_x[image::images], x @ mirror.T)
            assert_same(all_u[image::images], u @ mirror.T)


@pytest.mark.cpu
def test_the_same_bits_on_any_ranks_and_threads_and_others_with_another_seed():
    grid = Grid(UNEVEN_CELLS[3])
    text = deck(grid.setup(6, order=2), mixture(grid), window(grid, 2, 1), output(6, "Ex"))
    alone, shared = run(text).dumps(), run(text, ranks=3, threads=2).dumps()
    assert alone[-1].species["e"]["id"].max() > alone[0].species["e"]["id"].max()
    assert np.array_equal(alone[-1].fields["E/x"], shared[-1].fields["E/x"])
    for name, values in alone[-1].species["e"].items():
        assert np.array_equal(values, shared[-1].species["e"][name]), name
    first, other = (
        alone[0].species["e"],
        run(text, f"warpx.random_seed={SEED + 1}", "max_step=0").dumps()[0].species["e"],
    )
    for name in (f"{record}/{axis}" for record in ("position", "momentum") for axis in "xyz"):
        assert len(np.unique(np.concatenate([first[name], other[name]]))) == len(first[name]) + len(
            other[name]
        )


def test_sources_take_from_their_species_what_they_do_not_set():
    grid = Grid((10,))
    single = {
        "injection_style": "SingleParticle",
        "single_particle_pos": [0, 0, 0],
        "single_particle_u": [0, 0, 7],
    }
    sources = source("one", single, {"single_particle_weight": 5}) | source(
        "fast", {"uz": 2, "zmin": 0, "ux_th": 1}
    )
    parts = (lattice([1], 3 / CELL), drifting([1, 0, 0]), sources, source("unlisted", {"density": 1}))
    result = run(deck(grid.setup(0), species("e", *parts, injection_sources="one fast"), output(1, "none")))
    got = result.dumps()[0].species["e"]
    assert np.allclose(momenta(got), [[1, 0, 0]] * 10 + [[0, 0, 7]] + [[1, 0, 2]] * 5, rtol=4 * EPS, atol=0)
    assert list(got["weighting"]) == [3] * 10 + [5] + [3] * 5
    assert "e.fast.ux_th" in result.output  # as having no effect
    assert "e.unlisted.density" in result.output


def test_attributes_stay_with_their_particles_and_are_named_as_in_warpx():
    grid, steps = Grid(UNEVEN_CELLS[2]), 20
    functions = {"orig_z": "z", "Energy": "ux^2+uy^2+uz^2", "column": f"x/{CELL}", "seven": 7.9}
    attributes = {f"attribute.{name}(x,y,z,ux,uy,uz,t)": function for name, function in functions.items()}
    attributes |= {"addRealAttributes": "orig_z Energy", "addIntegerAttributes": "column seven"}
    parts = (
        species("plasma", scattered(3, 1e24), thermal(1), attributes),
        species("listed", listed([-3.7 * CELL, 0, 9 * CELL], [1, 2, 3]), attributes),
        species("plain", lattice([1, 1], 1e24), AT_REST),
        output(steps, "none") | {"diag.listed.variables": "x z ux uy uz orig_z"},
    )
    first, last = run(deck(grid.setup(steps, order=2), *parts), ranks=2).dumps()
    assert "origZ" not in last.species["plain"]
    for name in ("plasma", "listed"):
        start, end = first.species[name], last.species[name]
        assert np.all(end["position/z"] != start["position/z"])
        assert np.abs(end["origZ"] - start["position/z"]).max() < 4 * EPS * grid.hi[1]
        assert np.allclose(end["energy"], np.sum(momenta(start) ** 2, axis=1), rtol=16 * EPS, atol=0)
        assert end["column"].dtype.kind == "i"
        assert np.array_equal(end["column"], np.trunc(start["position/x"] / CELL))
        assert np.all(end["seven"] == 7)


PLASMA = lattice([1, 1], 1e20)
NEGATIVE_THETA = {"theta_distribution_type": "parser", "theta_function(x,y,z)": "x"}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (beam(q_tot=1e-12), "e.q_tot: must have the sign of the species' charge"),
        (beam(npart_real=1), "e.q_tot: cannot be set together with e.npart_real"),
        (beam(y_rms=0), "e.y_rms: must be above 0 in 2D"),
        (beam(npart=1e15), "e.npart: too large for memory"),
        (beam(do_symmetrize=1, symmetrization_order=2), "must be 4 or 8"),
        (beam(focal_distance=1, uz_m=0), "mean momentum, which is 0"),
        (PLASMA | juttner(0) | NEGATIVE_THETA, "e.theta_function(x,y,z): it leads to the value -"),
        (PLASMA | AT_REST | {"injection_sources": "a", "a.densty": 1}, "did you mean e.a.density?"),
        ({"addRealAttributes": "a"}, "e.attribute.a(x,y,z,ux,uy,uz,t): is required"),
        ({"addRealAttributes": "Mass", "attribute.Mass(x,y,z,ux,uy,uz,t)": 1}, "names something else"),
        (
            PLASMA | AT_REST | {"addIntegerAttributes": "n", "attribute.n(x,y,z,ux,uy,uz,t)": "1/y"},
            "is no integer",
        ),
    ],
)
def test_refusals(keys, message):
    assert message in refused(deck(BIG[2].setup(1), species("e", keys)))
