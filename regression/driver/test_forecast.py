"""What --check foretells, against the run itself."""

import functools
import re
import subprocess
import sys
import tempfile

import numpy as np
import pytest

import harness
import showers
import spacetimes
from decks import (
    AT_REST,
    CELL,
    FIELD_ENERGY,
    C,
    Grid,
    deck,
    density_for,
    drifting,
    faces,
    lattice,
    output,
    scattered,
    scraping,
    species,
    thermal,
    window,
)
from forecasts import MEASURE, amount, check
from lasers import gaussian, laser
from restarts import checkpoints
from table_decks import line, phase_space


def warm_pairs():
    grid = Grid((32, 32, 32))
    return grid.setup(4), species("e", scattered(8, 1e20), thermal(0.2)), output(4, "Ex rho T_e")


def single_precision():
    grid = Grid((32, 32, 32))
    return grid.setup(4) | {"rapidity.precision": "single"}, species("e", scattered(32, 1e20), thermal(0.2))


def window_that_fills():
    grid, attribute = Grid((512, 48)), {"addRealAttributes": "a", "attribute.a(x,y,z,ux,uy,uz,t)": "z"}
    plasma = species("e", lattice([4, 4], 1), AT_REST, attribute, zmin=grid.hi[1], do_continuous_injection=1)
    return grid.setup(90), plasma, window(grid, 1, 1)


def beam_in_layers():
    grid = Grid((40, 40, 40))
    beam = {"injection_style": "gaussian_beam", "npart": 200000, "q_tot": -1e-15}
    for axis, centre in zip("xyz", (grid.lo + grid.hi) / 2, strict=True):
        beam |= {f"{axis}_m": centre, f"{axis}_rms": 9 * CELL}
    return grid.setup(2), faces(["pml"] * 3), species("b", beam, drifting([0, 0, 100]))


def large_tables():
    grid = Grid((16, 16))
    bins = phase_space("h", "e", grid, {"bin_number_abs": 700, "bin_number_ord": 700})
    return grid.setup(0), species("e", scattered(50, 1), thermal(0.2)), bins, line("p", grid, 0.1, 0.9, 90000)


def foretold_and_peak(parts, ranks, folder):
    text = deck(*parts).replace("rapidity.patch_size = 8\n", "rapidity.backend = cpu\n")
    foretold = harness.run(text, "--check", "--ranks", str(ranks), folder=folder).output
    arguments = ("-S", "-c", MEASURE, harness.PROGRAM, "deck")
    result = harness.run(None, *arguments, program=sys.executable, folder=folder, ranks=ranks)
    return foretold, max(map(int, re.findall(r"peak (\d+)", result.output)))


@functools.cache
def of_an_idle_run():
    """The forecast and the peak of the program itself."""
    with tempfile.TemporaryDirectory() as folder:
        foretold, peak = foretold_and_peak([Grid((8,)).setup(1)], 1, folder)
    return amount(foretold, "cpu:"), peak


def test_the_forecast_measures_the_size_of_the_program(tmp_path):
    """A library that holds 64 MB stands for a larger MPI."""
    source = "#include <string.h>\nchar held[64000000];\n"
    source += "__attribute__((constructor)) void touch(void) { memset(held, 1, sizeof held); }"
    library = tmp_path / "large.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=source, text=True, check=True)
    text = deck(Grid((8,)).setup(1))
    larger = harness.run(text, "--check", environment={"LD_PRELOAD": str(library)}).output
    forecast, peak = of_an_idle_run()
    assert peak < forecast < peak + 8e6
    assert amount(larger, "cpu:") - forecast == pytest.approx(64e6, rel=0.1)


@pytest.mark.parametrize(
    ("case", "ranks"),
    [
        (warm_pairs, 1),
        (warm_pairs, 2),
        (single_precision, 1),
        (window_that_fills, 1),
        (beam_in_layers, 1),
        (large_tables, 1),
    ],
)
def test_memory_and_disk(case, ranks, tmp_path):
    """The program's own size differs between MPI libraries and builds, so it does not count as slack."""
    foretold, peak = foretold_and_peak(case(), ranks, tmp_path)
    idle_forecast, idle_peak = of_an_idle_run()
    assert peak < amount(foretold, "cpu:") < idle_forecast + 1.25 * (peak - idle_peak)
    written = sum(path.stat().st_size for path in tmp_path.glob("diags/*/**/*") if path.is_file())
    if written:  # but for HDF5's own records, and the minus signs in tables
        assert amount(foretold, "in all:") == pytest.approx(written, rel=0.03)


def test_a_short_beam_that_crosses_tiles_stays_below_its_forecast(tmp_path):
    grid = Grid((256,))
    beam = {"injection_style": "gaussian_beam", "npart": 200000, "q_tot": -1e-15, "x_m": 0, "y_m": 0}
    beam |= {"z_m": grid.lo[0] + 30 * CELL} | {f"{axis}_rms": 0.3 * CELL for axis in "xyz"}
    foretold, peak = foretold_and_peak(
        [grid.setup(170), species("b", beam, drifting([0, 0, 10]))], 1, tmp_path
    )
    assert peak < amount(foretold, "cpu:")


def warm_walls(density=1.0):
    grid = Grid((48, 64), walls=True)
    plasma = species("e", scattered(16, density), thermal(0.05))
    return grid, deck(grid.setup(200), plasma)


def absorbed(density):
    grid, text = warm_walls(density)
    return text + deck(scraping(grid, "e", 100))


def filtered(function):
    keys = {"diag.e.plot_filter_function(t,x,y,z,ux,uy,uz)": f'"{function}"'}
    return warm_walls()[1] + deck(output(100, "none"), keys)


def left_behind():
    """The window leaves behind only part of the plasma that it sees."""
    grid = Grid((48, 192), walls=True)
    plasma = species("e", lattice([2, 2], 1), AT_REST, do_continuous_injection=1)
    return deck(grid.setup(150), window(grid, 1, 1), plasma, scraping(grid, "e", 50))


def cropped_beam():
    grid = Grid((48, 64), walls=True)
    middle = (grid.lo + grid.hi) / 2
    beam = {"injection_style": "gaussian_beam", "npart": 50000, "q_tot": -1e-20, "x_m": middle[0], "y_m": 0}
    beam |= {"z_m": middle[1], "x_rms": 3 * CELL, "y_rms": CELL, "z_rms": 3 * CELL}
    region = {"diag.diag_lo": middle, "diag.diag_hi": grid.hi, "diag.write_species": 1}
    return deck(grid.setup(2), species("e", beam, AT_REST), output(1, "none"), region)


@pytest.mark.parametrize(
    "text",
    [
        absorbed(1),
        absorbed(2e24),
        filtered("uz > 0.05"),
        filtered("(x > 0)*(t > 0)"),
        left_behind(),
        cropped_beam(),
    ],
    ids=["gas", "sheath", "momenta", "time", "window", "region"],
)
def test_chosen_and_absorbed_particles_are_guessed(text, tmp_path):
    foretold = check(text)
    harness.run(text, folder=tmp_path)
    written = sum(path.stat().st_size for path in tmp_path.glob("diags/*/**/*.h5"))
    assert 1 / 1.4 < amount(foretold, "in all:") / written < 1.4
    assert amount(foretold, "; at most") > 1.5 * written


def saved_plasma():
    grid = Grid((48, 64))
    return deck(grid.setup(4), faces(["pml", "periodic"]), species("e", scattered(4, 1e20), thermal(0.01)))


def saved_spacetime():
    return deck(
        spacetimes.box([16] * 3, [0] * 3, [1] * 3), spacetimes.problem("gauge_wave", 0.01), {"max_step": 4}
    )


def saved_shower():
    """The forecast is for tracks that reach all of the mesh, and at step 0 they have not."""
    mesh = showers.score("map", "Dose", volume="target", n_cell=[30] * 3)
    source = showers.beam("photon", 1, 80000, field_size=[0.1, 0.1])
    return deck(source, {"transport.batch_size": 20000}, showers.slab("water", 0.1), mesh)


@pytest.mark.parametrize("case", [saved_plasma, saved_spacetime, saved_shower])
def test_checkpoints_count(case):
    text = case() + deck(checkpoints(2))
    if case is saved_shower:
        text = case() + deck(checkpoints("2::2")).replace("= chk", "= map chk")
    result = harness.run(text)
    written = sum(path.stat().st_size for path in result.folder.glob("diags/*/**/*") if path.is_file())
    assert amount(check(text), "in all:") == pytest.approx(written, rel=0.05)


@pytest.mark.parametrize(
    ("overrides", "line"),
    [
        ((), "chk: .* as 5 x"),
        (("rapidity.keep_checkpoints=2",), "chk: .* as 3 x"),
        (("rapidity.keep_checkpoints=9", "rapidity.checkpoint_wall_interval=60"), "chk: .* as 10 x"),
        (('diagnostics.diags_names=""', "rapidity.checkpoint_wall_interval=60"), "Note: every 60 s add a"),
    ],
)
def test_only_kept_checkpoints_count(overrides, line):
    assert re.search(line, check(saved_plasma() + deck(checkpoints(1)), *overrides))


def test_particles_at_the_start_and_in_a_window():
    grid = Grid((19, 26))
    bounds = {"xmin": -2.3 * CELL, "zmin": 9.1 * CELL, "zmax": 70.2 * CELL, "do_continuous_injection": 1}
    slab = species("slab", lattice([2, 3], 1), AT_REST, bounds)
    disc = species("disc", lattice([2, 2], f"x^2 + (z - {20 * CELL})^2 < {(4.2 * CELL) ** 2}"), AT_REST)
    text = deck(grid.setup(100), slab, disc, window(grid, 1, 1), output(100, "none"))
    result, foretold = harness.run(text), check(text)
    counts = {name: len(particles["id"]) for name, particles in result.dumps()[0].species.items()}
    assert f"slab: {counts['slab']} at the start, {result.status()['injected']} injected" in foretold
    assert f"disc: {counts['disc']}\n" in foretold


def test_a_trillion_particles_are_sampled():
    """A ball, and a sheet of one cell in 4096. Random samples would be off by 0.2% and 9%."""
    grid = Grid((4096, 4096, 4096))
    radius, centre = 2000 * CELL, (grid.lo + grid.hi) / 2
    distance = " + ".join(f"({axis} - {at})^2" for axis, at in zip("xyz", centre, strict=True))
    ball = species("ball", scattered(64, f"{distance} < {radius**2}"), AT_REST)
    sheet = species("sheet", lattice([1, 1, 1], f"abs(x - {100.5 * CELL}) < {CELL / 2}"), AT_REST)
    foretold = check(deck(grid.setup(10**12), ball, sheet, FIELD_ENERGY), "--ranks=4096")
    counts = {name: int(count) for name, count in re.findall(r"(ball|sheet): (\d+)", foretold)}
    assert counts["ball"] == pytest.approx(64 * 4 / 3 * np.pi * radius**3 / grid.cell_volume, rel=0.01)
    assert counts["sheet"] == pytest.approx(4096**2, rel=0.3)
    assert amount(foretold, "cpu:") > 64 * counts["ball"] / 4096


@pytest.mark.parametrize(
    ("phase", "debye_cells", "wave_cells", "remarks"),
    [
        (0.1, 0.5, 20, []),
        (0.6, 0.2, 6, ["period is poorly", "Debye length of e is poorly", "of l is poorly"]),
    ],
)
def test_resolution(phase, debye_cells, wave_cells, remarks):
    grid = Grid((16, 16))
    omega, cell = phase / grid.dt, grid.spacing[1]
    speed = debye_cells * cell * omega / C
    peak = density_for(omega)
    plasma = species(
        "e", lattice([2, 2], f"{peak}*min(1, exp(z/{CELL} - 9))"), thermal(speed / np.sqrt(1 - speed**2))
    )
    pulse = laser(
        "l", [0, 0, 9 * CELL], [0, 0, 1], [0, 1, 0], gaussian(1, 1, 1), wavelength=wave_cells * cell
    )
    foretold = check(deck(grid.setup(1), plasma, pulse))
    assert f"period {2 * np.pi / omega:.3g} s, {2 * np.pi / phase:.3g} steps" in foretold
    assert f"e: Debye length {debye_cells * cell:.3g} m, {debye_cells} cells" in foretold
    assert f"l: wavelength {wave_cells * cell:.3g} m, {wave_cells} cells" in foretold
    assert foretold.count("poorly") == len(remarks)
    assert all(remark in foretold for remark in remarks)


def test_a_run_is_refused_with_the_same_estimate():
    text = deck(Grid((64, 64)).setup(1), species("e", scattered(10**9, 1), AT_REST))
    needed = re.search(
        r"e.num_particles_per_cell: too large for memory: the run needs (\S+) GB", harness.refused(text)
    )
    assert 1e9 * float(needed[1]) == pytest.approx(amount(check(text), "cpu:"))


@pytest.mark.parametrize("arguments", [("--check", "--ranks"), ("--check", "--ranks", "0"), ("--ranks=2",)])
def test_a_bad_count_of_ranks_is_refused(arguments):
    assert "--ranks" in harness.refused(deck(Grid((8,)).setup(1)), *arguments)


def test_only_a_lower_bound_of_the_memory_refuses_a_run(tmp_path):
    """Under a limit of 4 GB, a window would come to hold 40 GB of particles, but starts with none."""
    grid = Grid((64, 64))
    ahead = species("e", scattered(10**5, 1), AT_REST, zmin=grid.hi[1] + 4 * CELL, do_continuous_injection=1)
    (tmp_path / "deck").write_text(deck(grid.setup(200), ahead, window(grid, 1, 1)))

    def limited(*overrides, code):
        words = ["--as=4000000000", harness.PROGRAM, "deck", "rapidity.backend=cpu", *overrides]
        return harness.run(None, *words, program="prlimit", folder=tmp_path, code=code).output

    assert "Note: the run may run out of memory" in limited("rapidity.max_wall_time=1e-9", code=0)
    assert "too large for memory" in limited("rapidity.memory_check=estimate", code=2)
    huge = ["amr.n_cell=40000 40000", "warpx.const_dt=1e-18"]
    assert "rapidity.memory_check = off" in limited(*huge, code=2)
    failure = limited(*huge, "e.num_particles_per_cell=0", "rapidity.memory_check=off", code=1)
    assert "memory" in failure


def test_escaping_particles_have_buffers_and_no_bound(tmp_path):
    parts = showers.beam("photon", 1, 1000000), showers.slab("air", 0.01), showers.escaping()
    foretold, peak = foretold_and_peak(parts, 1, tmp_path)
    assert peak < amount(foretold, "cpu:") < 1.5 * peak
    assert "out: perhaps" in foretold
    assert "at most" not in foretold


def test_memory_while_a_checkpoint_is_written(tmp_path):
    foretold, peak = foretold_and_peak([*single_precision(), {"rapidity.checkpoint_cost": 1e9}], 1, tmp_path)
    assert amount(foretold, "cpu:") < peak < amount(foretold, "cpu:") + amount(foretold, "a stop adds")


def test_checkpoints_hold_unfinished_snapshots():
    """Many snapshots are under way at once, and make up most of a checkpoint."""
    example = harness.ROOT / "inputs/plasma/boosted_wakefield"
    keys = checkpoints(100) | {"diagnostics.diags_names": "lab chk", "amr.n_cell": "8 along"}
    keys |= {"lab.num_snapshots_lab": 16, "lab.dz_snapshots_lab": "distance/15"}
    overrides = [f"{key}={value}" for key, value in keys.items()]
    result = harness.run(example, *overrides)
    written = sum(path.stat().st_size for path in result.folder.glob("diags/*/**/*") if path.is_file())
    assert 1 / 1.5 < amount(harness.run(example, "--check", *overrides).output, "in all:") / written < 1.5
