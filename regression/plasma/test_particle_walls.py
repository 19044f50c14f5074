"""Reflecting, thermal and absorbing walls, and the output of the particles that they absorb."""

import numpy as np
import pytest
from scipy import stats

from decks import (
    DIMS,
    EPS,
    FIELD_ENERGY,
    M_E,
    PARTICLE_ENERGY,
    Q_E,
    UNEVEN_CELLS,
    C,
    Grid,
    deck,
    density_for,
    drifting,
    gamma,
    lattice,
    listed,
    momenta,
    output,
    particle_walls,
    scattered,
    scraping,
    species,
    thermal,
    warm_plasma,
    window,
)
from harness import SEED, generator, read_dump, refused, run
from theory import P_VALUE, SIGMAS, gauss_error

FREE = {"do_not_gather": 1, "do_not_deposit": 1}


def random_flights(grid, count=200):
    """Starting points along the grid's axes, momenta, and velocities along the axes."""
    random = generator(grid.dims)
    u = random.normal(0, 1.5, (count, 3))
    velocities = C * u[:, ["xyz".index(axis) for axis in grid.axes]] / gamma(u)[:, None]
    return grid.lo + grid.length * random.random((count, grid.dims)), u, velocities


@pytest.mark.parametrize(("cells", "order", "ranks"), [((1,), 2, 1), ((11, 9), 1, 3), ((3, 10, 4), 4, 2)])
def test_free_particles_follow_billiard_paths(cells, order, ranks):
    grid, steps = Grid(cells, walls=True), 60
    start, u, velocities = random_flights(grid)
    balls = species("balls", listed(grid.vector(start.T).T, u), **FREE)
    text = deck(grid.setup(steps, order=order), particle_walls(grid, "reflecting"), balls, output(steps))
    end = run(text, ranks=ranks).last_dump()
    bounces, rest = np.divmod(start - grid.lo + velocities * end.time, grid.length)
    expected = grid.lo + np.where(bounces % 2, grid.length - rest, rest)
    assert abs((grid.positions(end.species["balls"]) - expected) / grid.spacing).max() < 10 * steps * EPS
    assert grid.velocities(end.species["balls"]) == pytest.approx(velocities * (-1) ** bounces, rel=1e-14)


@pytest.mark.parametrize("order", [1, 2])
def test_a_particle_that_lands_exactly_on_a_wall_is_kept(order):
    grid = Grid((8,), walls=True)
    start = [[0, 0, grid.lo[0] + grid.spacing[0]], [0, 0, grid.hi[0] - grid.spacing[0]]]
    photons = species("fast", listed(start, [[0, 0, -(2.0**40)], [0, 0, 2.0**40]]), **FREE)
    setup = grid.setup(3, dt=grid.spacing[0] / C, order=order)
    for dump in run(deck(setup, particle_walls(grid, "reflecting"), photons, output(1))).dumps():
        depth = abs(dump.step - 1) * grid.spacing[0]
        assert dump.species["fast"]["position/z"] == pytest.approx([grid.lo[0] + depth, grid.hi[0] - depth])


def test_a_reflection_can_reverse_the_whole_momentum():
    grid = Grid((8,), walls=True)
    ball = species("ball", listed([0, 0, grid.hi[0] - grid.spacing[0]], [1, 2, 3]), **FREE)
    text = deck(grid.setup(4), particle_walls(grid, "reflecting"), ball, output(4))
    end = run(text, "boundary.reflect_all_velocities=1").last_dump()
    assert momenta(end.species["ball"])[0] == pytest.approx([-1, -2, -3])


@pytest.mark.parametrize(
    ("dims", "order", "kind"), [(1, 4, "thermal"), (2, 3, "reflecting"), (3, 2, "thermal")]
)
def test_gauss_law_holds_up_to_walls_that_keep_particles(dims, order, kind):
    """The cell at a wall averages over the wall's own node, which holds the surface charge."""
    grid, steps = Grid(UNEVEN_CELLS[dims], walls=True), 12
    plasma = warm_plasma(grid, spread=1)
    walls = particle_walls(grid, kind, electrons=1, positrons=1)
    text = deck(grid.setup(steps, order=order, filtered=True), walls, *plasma, output(steps, "rho divE"))
    error = gauss_error(*run(text, ranks=2).dumps(), Q_E * plasma[0]["electrons.density"])
    assert error[(slice(1, -1),) * dims].max() < 100 * steps * EPS


@pytest.mark.statistical
def test_a_thermal_wall_emits_the_flux_of_a_gaussian_gas():
    grid, spread = Grid((40, 2), walls=True), 0.01
    layer = scattered(14000, 1) | {"xmax": grid.lo[0] + grid.spacing[0]} | drifting([-100, 0, 0])
    text = deck(grid.setup(2), particle_walls(grid, "thermal", gas=spread), species("gas", layer, **FREE))
    text += deck(output(2, "none"))
    u = momenta(run(text).last_dump().species["gas"]) / spread
    for sample, law in zip(u.T, ("rayleigh", "norm", "norm"), strict=True):
        assert stats.kstest(sample, law).pvalue > P_VALUE
    assert abs(np.corrcoef(u.T) - np.eye(3)).max() < SIGMAS / np.sqrt(len(u))
    other_seed = momenta(run(text, f"warpx.random_seed={SEED + 1}").last_dump().species["gas"]) / spread
    assert not np.isin(other_seed, u).any()


@pytest.mark.statistical
@pytest.mark.parametrize(("cells", "per_cell", "order"), [(6, 2, 1), (12, 16, 2)])
def test_a_plasma_between_thermal_walls_keeps_its_temperature(cells, per_cell, order):
    """Over some hundred crossings and plasma periods.

    The particles radiate until the field's modes have their temperature. Those of a cell then hold at most
    2.5 kT of a macroparticle: kT for each light wave, and half as much for the electrostatic mode. The small
    plasma gets there in a few thousand steps, and must stay there. The large one is still on its way.
    """
    grid, spread, steps = Grid((cells, cells), walls=True), 0.1, 15000
    density = density_for(0.05 / grid.dt)
    loading = scattered(per_cell, density) | thermal(spread)
    plasma = species("electrons", loading), species("positrons", loading, kind="positron")
    walls = particle_walls(grid, "thermal", electrons=spread, positrons=spread)
    tables = FIELD_ENERGY, PARTICLE_ENERGY, {"reduced_diags.intervals": 50, "rapidity.patch_size": 16}
    result = run(deck(grid.setup(steps, order=order), walls, *plasma, *tables, output(steps, "rho divE")))
    assert gauss_error(*result.dumps(), Q_E * density)[1:-1, 1:-1].max() < 100 * steps * EPS

    # The wall's law is Newtonian, which is right to about spread^2. A particle forgets its energy in less
    # than three crossings, each of cells / 0.06 steps.
    samples = 2 * per_cell * cells**2 * (steps / 2) / (3 * cells / 0.06)
    mean_energy = result.table("kinetic")["total_mean"][150:].mean() / (M_E * C**2)
    assert mean_energy == pytest.approx(1.5 * spread**2, rel=spread**2 + SIGMAS * np.sqrt(2 / 3 / samples))
    temperature = density * grid.cell_volume / per_cell * M_E * (C * spread) ** 2
    assert result.table("field")["total_lev0"][200:].mean() < 2.5 * cells**2 * temperature


@pytest.mark.statistical
def test_an_absorbing_wall_reflects_with_the_chance_that_the_deck_gives():
    grid, count = Grid((8,), walls=True), 9000
    layer = lattice([count], 1) | {"zmin": grid.hi[0] - grid.spacing[0]} | drifting([0, 0, 3])
    gas = species("gas", layer, FREE, {"reflection_model_zhi(E)": "0.1*v/clight"})
    result = run(deck(grid.setup(3), gas, output(3, "none")))
    back = momenta(result.last_dump().species["gas"])[:, 2]
    assert back == pytest.approx(-3)
    assert abs(len(back) - 0.3 * count) < SIGMAS * np.sqrt(0.3 * 0.7 * count)
    assert result.status()["absorbed"] == count - len(back)


def scraped(result, face):
    paths = result.dump_paths(f"lost/particles_at_{face}")
    parts = [read_dump(path).species["balls"] for path in paths]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


@pytest.mark.parametrize("dims", DIMS)
def test_each_absorbed_particle_is_written_once_at_the_face_it_hit(dims):
    grid, steps = Grid((9, 4, 3)[:dims], walls=True), 7
    start, u, velocities = random_flights(grid, 500)
    balls = species("balls", listed(grid.vector(start.T).T, u), **FREE)
    text = deck(grid.setup(steps, order=dims), balls, scraping(grid, "balls", 3), output(steps, "none"))
    result = run(text, ranks=dims)
    first, last = (dump.species["balls"]["id"] for dump in result.dumps())
    arrival = (np.where(velocities > 0, grid.hi, grid.lo) - start) / velocities / grid.dt
    step = np.ceil(arrival.min(axis=1))
    np.testing.assert_equal(last, first[step > steps])
    for axis, name in enumerate(grid.axes):
        for side, sign in (("lo", 1), ("hi", -1)):
            hits = (arrival.argmin(axis=1) == axis) & (velocities[:, axis] * sign < 0) & (step <= steps)
            found = scraped(result, name + side)
            found = {key: values[np.argsort(found["id"])] for key, values in found.items()}
            np.testing.assert_equal(found["id"], first[hits])
            np.testing.assert_equal(found["stepScraped"], step[hits])
            assert found["timeScraped"] / grid.dt == pytest.approx(step[hits])
            assert (found[f"n{name}"] == sign).all()
            flight = (grid.positions(found) - start[hits]) / found["timeScraped"][:, None]
            assert flight == pytest.approx(velocities[hits], abs=1e-13 * C)
    counts = result.status()
    assert (counts["initial"], counts["particles"], counts["absorbed"]) == (500, len(last), 500 - len(last))


def test_a_window_scrapes_what_it_leaves_behind_and_a_second_run_moves_that_aside(tmp_path):
    grid = Grid((16,), walls=True)
    balls = species("balls", lattice([2], 1), drifting([0, 0, 0]), **FREE)
    text = deck(grid.setup(10), window(grid, 0, 1), balls, scraping(grid, "balls", 4))
    run(text, folder=tmp_path)
    result = run(text, "lost.intervals=0", folder=tmp_path)
    expected = grid.lo[0] + grid.spacing[0] * (np.arange(18) + 0.5) / 2
    assert scraped(result, "zlo")["position/z"] == pytest.approx(expected)
    assert len(result.dump_paths("lost/particles_at_zlo/earlier-1")) == 3


@pytest.mark.cpu
def test_walls_and_their_output_give_the_same_bits_on_any_ranks_and_threads():
    grid = Grid((19, 26), walls=True)
    plasma = species("balls", scattered(3, density_for(0.2 / grid.dt)), thermal(1))
    walls = particle_walls(grid, "thermal", balls=0.5) | {"boundary.particle_hi": "reflecting absorbing"}
    text = deck(grid.setup(30, order=2), walls, plasma, output(30))
    silent = run(text)
    many = run(
        text + deck(scraping(grid, "balls", 7) | {"diagnostics.diags_names": "diag lost"}), ranks=3, threads=2
    )
    np.testing.assert_equal(many.last_dump().fields, silent.last_dump().fields)
    np.testing.assert_equal(many.last_dump().species, silent.last_dump().species)
    assert len(scraped(many, "zhi")["id"]) == silent.status()["absorbed"] > 0


def test_a_thermal_wall_needs_each_species_spread():
    grid = Grid((8,), walls=True)
    text = deck(grid.setup(1), particle_walls(grid, "thermal", electrons=0.1), *warm_plasma(grid))
    assert "boundary.positrons.u_th: is required" in refused(text)
