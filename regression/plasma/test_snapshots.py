"""Snapshots have all their slices at any boost, or say that they lack some."""

import re

import h5py
import numpy as np
import pytest

from decks import AT_REST, C, deck, density_for, faces, initial_field, lattice, species, uniform_field
from harness import refused, run
from restarts import assert_same, checkpoints, results
from solvers import boost, snapshots

LENGTH, PERIOD = 32e-6, 25e-6 / C
TO_THE_END = {"warpx.compute_max_step_from_btd": 1}
UNIFORM = uniform_field("E", [0, 0, 1])


def stage(gamma, cells=64):
    keys = {"geometry.dims": 1, "amr.n_cell": cells, "geometry.prob_lo": -LENGTH, "geometry.prob_hi": 0}
    window = {"warpx.do_moving_window": 1, "warpx.moving_window_dir": "z", "warpx.moving_window_v": 1}
    return (
        keys | window | faces(["pec"]) | boost(gamma) | {"algo.particle_shape": 1, "rapidity.patch_size": 16}
    )


def line(path, component):
    """The places behind the window's front, the values of E, and the iteration's attributes."""
    with h5py.File(path) as file:
        (iteration,) = file["data"].values()
        record = iteration["fields/E"]
        cells = np.arange(len(record[component])) + 0.5
        z = record.attrs["gridGlobalOffset"][0] + record.attrs["gridSpacing"][0] * cells
        return z - C * iteration.attrs["time"], record[component][()], dict(iteration.attrs)


@pytest.mark.parametrize(("gamma", "cfl"), [(3, 0.999), (10, 0.6), (1.01, 0.9)])
def test_every_slice_that_touches_the_window_is_filled(gamma, cfl):
    text = deck(stage(gamma), UNIFORM, snapshots(4, PERIOD, buffer_size=48), TO_THE_END, {"warpx.cfl": cfl})
    result = run(text)
    assert "snapshots of lab need" not in result.output
    for path in result.dump_paths("lab"):
        z, values, attributes = line(path, "z")
        np.testing.assert_allclose(values, z + (z[1] - z[0]) / 2 > -LENGTH, atol=1e-12)
        assert "missingSlices" not in attributes


def test_the_defaults_of_warpx_lose_the_last_slice():
    result = run(deck(stage(3), UNIFORM, snapshots(2, PERIOD), TO_THE_END), "rapidity.defaults=warpx")
    assert line(result.dump_paths("lab")[1], "z")[1][-1] == 0


@pytest.mark.parametrize("gamma", [1.001, 1.05])
def test_a_small_boost_shows_a_pulse_as_it_is(gamma):
    """The pulse starts in the boosted frame, where a Doppler factor has made it longer and weaker."""
    doppler, wavelength, width = gamma + np.sqrt(gamma**2 - 1), 1e-6, 2e-6
    place = f"(z/{doppler} + {LENGTH / 2})"
    pulse = f"cos(2*pi*{place}/{wavelength})*exp(-({place}/{width})^2)/{doppler}"
    fields = initial_field("E", [pulse, 0, 0]), initial_field("B", [0, f"{pulse}/clight", 0])
    text = deck(
        stage(gamma, 1024), *fields, snapshots(2, PERIOD), TO_THE_END, {"warpx.do_initial_div_cleaning": 0}
    )
    result = run(text)
    assert "set lab.slices_per_step = 1" in result.output
    for path in result.dump_paths("lab"):
        z, values, _ = line(path, "x")
        z += LENGTH / 2
        np.testing.assert_allclose(
            values, np.cos(2 * np.pi * z / wavelength) * np.exp(-((z / width) ** 2)), atol=0.02
        )


def test_interpolated_slices_have_the_same_bits_on_any_ranks_and_across_a_restart(tmp_path):
    wave = initial_field("E", ["sin(1e6*z)", 0, "cos(1e6*z)"]) | {"rapidity.health": "warn"}
    parts = stage(1.01), wave, snapshots(3, PERIOD / 10), {"max_step": 17, "rapidity.backend": "cpu"}
    text = deck(*parts, checkpoints(0))
    run(text, "max_step=4", folder=tmp_path, ranks=3)
    run(text, "--resume", folder=tmp_path, ranks=2)
    unbroken = run(deck(*parts))
    assert_same(results(tmp_path), results(unbroken.folder))


@pytest.mark.parametrize(("gamma", "steps"), [(3, 25), (1.01, 42)])
def test_a_run_that_is_too_short_says_so_before_and_marks_its_files(gamma, steps):
    text = deck(stage(gamma), UNIFORM, snapshots(7, PERIOD), {"max_step": steps})
    check, result = run(text, "--check").output, run(text)
    pattern = r"need (\d+) steps, but the run has \d+: of 7, (\d+) will be incomplete and (\d+) missing"
    needed, incomplete, missing = map(int, re.search(pattern, check).groups())
    assert re.search(pattern, result.output)
    files = [line(path, "z") for path in result.dump_paths("lab")]
    assert len(files) == 7 - missing == int(re.search(r"lab: .* as (\d+) x", check)[1])
    marks = [attributes.get("missingSlices", 0) for _, _, attributes in files]
    assert np.count_nonzero(marks) == result.output.count("is incomplete") == incomplete > 0
    for (_, values, _), mark in zip(files, marks, strict=True):
        np.testing.assert_allclose(values, np.arange(len(values)) >= mark, atol=1e-12)
    enough = run(text, f"max_step={needed}")
    assert len(enough.dump_paths("lab")) == 7
    assert "incomplete" not in enough.output


def streaming(name, kind, density):
    return species(name, lattice([40], density), AT_REST, do_continuous_injection=1, kind=kind)


def test_the_forecast_knows_that_a_snapshot_has_a_short_stretch_of_the_plasma():
    plasma = streaming("e", "electron", 1), streaming("i", "proton", 1)
    text = deck(stage(3, 1024), *plasma, snapshots(2, PERIOD / 10), TO_THE_END)
    result = run(text)
    written = sum(path.stat().st_size for path in result.dump_paths("lab"))
    forecast = 1e3 * float(re.search(r"lab: ([\d.]+) kB", run(text, "--check").output)[1])
    assert 1 / 1.5 < forecast / written < 1.5


def test_the_forecast_gives_the_plasma_period_in_the_boosted_frame():
    text = deck(stage(3), streaming("e", "electron", density_for(1e12)), {"max_step": 1})
    check = run(text, "--check").output
    assert "are those of the boosted frame" in check
    assert f"period {3 * 2 * np.pi / 1e12:.3g} s" in check


def test_a_boosted_plasma_without_its_ions_is_refused():
    text = deck(stage(3), streaming("e", "electron", 1e24), {"max_step": 100})
    assert "nothing cancels its current" in refused(text)
    assert "nothing cancels" not in run(text, "--check", "e.density=1e16").output


@pytest.mark.parametrize(("order", "passes"), [(1, 0), (2, 1), (3, 0), (4, 3)])
def test_a_slice_gets_all_the_charge_that_reaches_it(order, passes):
    """Only the particles near a slice are deposited. A second diagnostic has slices everywhere."""
    ions = streaming("i", "proton", "1 + 0.5*sin(1e6*z)")
    smoothing = {"algo.particle_shape": order, "warpx.use_filter": 1, "warpx.filter_npass_each_dir": passes}
    parts = stage(3, 256), ions, smoothing, snapshots(2, PERIOD, fields_to_plot="rho"), {"max_step": 150}
    alone = run(deck(*parts), "rapidity.backend=cpu")
    dense = snapshots(
        100, PERIOD / 16, name="dense", fields_to_plot="rho", write_species=0, dump_last_timestep=0
    )
    both = run(deck(*parts, dense), "rapidity.backend=cpu")
    charge = alone.last_dump("lab").fields["rho"]
    assert charge.any()
    np.testing.assert_array_equal(charge, both.last_dump("lab").fields["rho"])
