"""The grid around black holes: its defaults and cost, the long steps of coarse levels, and the run's end."""

import re

import numpy as np
import pytest

from decks import deck
from harness import refused, run
from restarts import assert_same, checkpoints, results
from spacetimes import QC0, QUICK_SOLVE, RELATIVITY, around_holes, fields, horizon, pair, psi4, puncture


def binary(separation, **keys):
    keys = {f"binary.{key}": value for key, value in keys.items()}
    return RELATIVITY | {"binary.separation": separation} | keys


def check(*parts, ranks=1):
    return run(deck(*parts), "--check", "--ranks", str(ranks)).output


def figure(output, pattern):
    return float(re.search(pattern, output).group(1))


def work(output):
    return figure(output, r"Work: +about (\S+) cell updates")


def falling(height, masses=(0.5, 0.5)):
    return (
        puncture("a", bare_mass=masses[0], position=[0, 0, height]),
        puncture("b", bare_mass=masses[1], position=[0, 0, -height]),
    )


def test_the_defaults_follow_the_masses_and_spins():
    plain, spinning = check(binary(10, mass_ratio=3)), check(binary(10, spin_a=[0, 0, 0.8]))
    assert "Z4c of order 6" in plain
    assert "Note" not in plain + spinning
    assert figure(plain, r"finest spacing (\S+)") == pytest.approx(0.25 / 16)
    assert figure(plain, r"Steps: +\d+ of (\S+)") == pytest.approx(0.4 * 32 * 0.25 / 16)
    assert figure(spinning, r"finest spacing (\S+)") == pytest.approx(0.5 / 26, rel=1e-4)


def test_a_resolution_that_loses_spin_is_refused():
    spins = binary(10, spin_a=[0, 0, 0.8], spin_b=[0, 0, 0.8])
    parts = spins, {"stop_time": 20, "relativity.finest_spacing": 1 / 24, "relativity.outer_radius": 48}
    assert "wrong by more than a percent" in refused(deck(*parts), "--check")
    assert "wrong by more than a percent" in check(*parts, {"rapidity.health": "warn"})


def test_a_run_that_loses_spin_is_stopped():
    """The grid is just fine enough to be accepted, and the strongest dissipation wears the spin down."""
    hole = puncture("hole", adm_mass=1, spin=[0, 0, 0.45])
    grid = {"relativity.finest_spacing": 1 / 7, "relativity.outer_radius": 8, "stop_time": 30}
    rough = {"relativity.order": 4, "relativity.dissipation": 1, "horizons.l_max": 4}
    status = run(deck(hole, QUICK_SOLVE, grid, rough), code=1).status()
    assert re.search(r"the horizon of hole has lost [\d.]+% of its spin", status["error"])
    assert status["checkpoint_step"] == status["step"]


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"a.momentum": [0, 0.1, 0]}, "a.momentum: would have no effect"),
        ({"relativity.amplitude": 0.1}, "relativity.amplitude: would have no effect"),
        ({"relativity.wave_spacing": 1}, "relativity.wave_spacing: would have no effect"),
        ({"amr.max_level": 3}, "amr.max_level: would have no effect"),
        ({"relativity.gauge": "harmonic", "relativity.eta": 1}, "relativity.eta: would have no effect"),
        ({"waves.radii": [3, 40]}, "the sphere of radius 3 does not enclose a"),
    ],
)
def test_idle_keys_and_spheres_inside_the_orbit_are_refused(keys, complaint):
    assert complaint in refused(deck(binary(10), keys), "--check")


def test_holes_that_do_not_merge_need_an_end_and_a_boundary():
    output = refused(deck(puncture("a", bare_mass=1)), "--check")
    assert "stop_time: set this or max_step" in output
    assert "relativity.outer_radius: is required" in output


@pytest.mark.parametrize(
    ("holes", "expected"),
    [
        ([binary(10, mass_ratio=36 / 29, spin_a=[0, 0, 0.31], spin_b=[0, 0, -0.46])], 899),  # the Toolkit's
        ([binary(8, mass_ratio=1.5, spin_a=[0, 0, 0.4])], 440),  # 10 M before the peak of IMRPhenomT
        (QC0, 18),
    ],
)
def test_check_estimates_the_time_of_merger(holes, expected):
    assert figure(check(*holes), r"Merger: +at about t = (\d+)") == pytest.approx(expected, rel=0.1)


def test_check_notes_a_run_that_ends_before_its_waves_arrive():
    parts = binary(8, mass_ratio=1.5, spin_a=[0, 0, 0.4]), {"waves.radii": [40, 50, 60]}
    assert "before the waves of the merger have arrived" in check(*parts, {"stop_time": 400})
    assert "Note" not in check(*parts, {"stop_time": 600})


def test_the_work_varies_smoothly_with_the_mass_ratio():
    """Equal masses are left out, since their symmetry halves the work."""
    ratios, keys = np.arange(1.1, 4.3, 0.15), {"stop_time": 10, "waves.radii": 60}
    costs = [work(check(binary(10, mass_ratio=ratio), keys)) for ratio in ratios]
    assert abs(np.diff(np.log(costs))).max() < 0.15


def test_far_spheres_cost_little_and_the_keys_of_the_wave_zone_act():
    near, far = ({"stop_time": 1000, "waves.radii": [50, last]} for last in (60, 500))
    output = check(binary(10), far)
    assert work(output) < 1.4 * work(check(binary(10), near))
    assert "on the way to the sphere of radius 500, wide cells damp the ringdown" in output
    for key in {"relativity.wave_spacing": 1}, {"relativity.wave_radius": 250}:
        uniform = check(binary(10), far, key)
        assert work(uniform) > 30 * work(output)
        assert "damp the ringdown" not in uniform
    assert work(check(binary(10), near, {"relativity.box_radius": 2})) > 1.5 * work(check(binary(10), near))


def test_the_wave_zone_is_a_small_part_of_the_work_at_a_large_mass_ratio():
    holes, spheres = binary(10, mass_ratio=100) | {"stop_time": 10}, {"waves.radii": 60}
    assert work(check(holes, spheres)) < 1.05 * work(check(holes))
    assert work(check(holes, spheres, {"relativity.long_steps": 0})) > 1.5 * work(check(holes))


def test_a_level_that_leaves_ranks_idle_gets_a_note():
    assert "idle" not in check(binary(10), ranks=16)
    assert re.search(r"level \d+ has only \d+ patch", check(binary(10), ranks=512))
    result = run(deck(*falling(1), around_holes(1 / 8, 8, 0), {"rapidity.patch_size": 64}), ranks=2)
    assert "has only 1 patch(es) for the 2 ranks" in result.output


def test_the_norms_of_the_constraints_converge_and_ignore_a_far_boundary():
    def norms(cells, radius):
        keys = {"relativity.finest_spacing": 1 / cells, "relativity.outer_radius": radius, "stop_time": 1.6}
        table = run(deck(puncture("a", bare_mass=1), keys, {"horizons.intervals": 0})).table("constraints")
        assert table["time"][-1] == pytest.approx(1.6)
        return np.array([table[name][-1] for name in ("H", "M", "Z", "Theta")])

    coarse = norms(8, 96)
    assert norms(8, 1536) == pytest.approx(coarse, rel=1e-6)
    assert (coarse / norms(16, 96)).min() > 16


def test_long_steps_are_of_fourth_order_also_between_their_ends():
    """The sphere's level takes a step for four of the driver's, or for two. The reference shares those."""

    def error(cfl):
        keys = around_holes(1 / 32, 64, 1000) | {"relativity.cfl": cfl, "stop_time": 0.7}
        keys |= {"waves.radii": 24, "waves.l_max": 2, "relativity.wave_spacing": 1, "horizons.intervals": 0}
        text = deck(*falling(2, (0.875, 0.125)), keys)
        ours, shared = (run(text, f"relativity.long_steps={switch}") for switch in (1, 0))
        waves = [psi4(each, 2, 0, 24)[1] for each in (ours, shared)]
        return np.linalg.norm(waves[0] - waves[1]) / np.linalg.norm(waves[1] - waves[1][0])

    long, short = error(0.4), error(0.2)
    assert long < 1e-3
    assert 10 < long / short < 40


@pytest.mark.cpu
def test_a_restart_within_long_steps_changes_no_bit(tmp_path):
    keys = {"waves.radii": 30, "waves.l_max": 2, "relativity.wave_spacing": 4, "horizons.intervals": 0}
    dumps = fields("chi shift H", 3) | {"diag.dump_last_timestep": 0, "constraints.intervals": 1}
    text = deck(*QC0, QUICK_SOLVE, around_holes(1 / 10, 200, 9), keys, dumps)
    assert "1/4 step(s)" in run(text, "--check").output
    saving = text + deck(checkpoints(0)).replace("diags_names = chk", "diags_names = diag chk")
    run(saving, "max_step=7", folder=tmp_path, ranks=2)
    assert run(saving, "--resume", folder=tmp_path).status()["first_step"] == 7
    whole = run(text)
    assert_same(results(tmp_path), results(whole.folder))


def test_a_restart_within_long_steps_may_change_the_step(tmp_path):
    keys = {"waves.radii": 36, "waves.l_max": 2, "relativity.wave_spacing": 1.6, "horizons.intervals": 0}
    text = deck(*falling(1), around_holes(1 / 10, 200, 100), keys, checkpoints(0), {"stop_time": 1.92})
    run(text, "max_step=3", folder=tmp_path)
    changed, whole = run(text, "--resume", "relativity.cfl=0.15", folder=tmp_path), run(text)
    (times, ours), (other_times, theirs) = psi4(changed, 2, 0, 36), psi4(whole, 2, 0, 36)
    assert np.diff(times) == pytest.approx([0.32] * 3 + [0.48] * 2)
    assert times[-1] == pytest.approx(other_times[-1])
    assert ours[-1] - ours[0] == pytest.approx(theirs[-1] - theirs[0], rel=0.01)


def test_a_merger_ends_by_itself(tmp_path):
    keys = {"relativity.finest_spacing": 1 / 7, "relativity.outer_radius": 6, "rapidity.health": "warn"}
    text = deck(*falling(0.75), keys, {"horizons.intervals": 0})
    result = run(text, folder=tmp_path)
    tracks, end = result.table("punctures"), result.status()["time"]
    mass = 1 + 0.5 * 0.5 / 1.5  # with the binding that the bare masses lack
    merged = tracks["time"][tracks["a_z"] - tracks["b_z"] < 0.15 * mass][0]
    assert end == pytest.approx(merged + 80 * mass, abs=0.5)
    assert "nothing to do" in run(text, "--resume", folder=tmp_path).output


def test_a_common_horizon_is_found_while_the_holes_are_further_apart_than_their_mass():
    """Holes that rush at each other share a horizon from further away than holes at rest."""
    holes = (
        puncture(name, bare_mass=0.5, position=[0, 0, 0.65 * side], momentum=[0, 0, -4 * side])
        for name, side in (("a", 1), ("b", -1))
    )
    assert horizon(run(deck(*holes, QUICK_SOLVE, around_holes(1 / 10, 8, 0))), 3)


def test_spheres_that_cannot_give_a_strain_are_refused_or_noted():
    parts = binary(8), {"waves.radii": [30, 45]}
    assert "Use at most 10 steps" in refused(deck(*parts, {"waves.intervals": 11}), "--check")
    assert "Note" not in check(*parts, {"waves.intervals": 10})
    assert "too near the holes" in check(binary(8), {"waves.radii": [6, 8]})
    assert refused(deck(binary(8), {"waves.radii": [45, 30]}), "--check").count("above the last") == 1


def test_a_damping_factor_without_damping_is_refused():
    keys = {"relativity.kappa1": 0, "relativity.kappa2": 1}
    assert "has no effect" in refused(deck(binary(8), keys), "--check")


def test_a_remnant_above_the_adm_energy_stops_the_run():
    """The grid is just fine enough to be accepted, and the holes gain mass in their plunge."""
    keys = {"relativity.finest_spacing": 1 / 9.2, "relativity.outer_radius": 24, "stop_time": 45}
    status = run(deck(*pair(1.5, 0.24, adm_mass=0.5), QUICK_SOLVE, keys), code=1).status()
    assert "above the ADM energy" in status["error"]
