"""The punctures' data, against an independent spectral solver and perturbation theory."""

import os
import re

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from decks import deck
from harness import PROGRAM, refused, run
from spacetimes import (
    EXAMPLES,
    LOPSIDED,
    QC0,
    QUICK_SOLVE,
    RELATIVITY,
    around_holes,
    box,
    fields,
    horizon,
    pair,
    problem,
    puncture,
    report,
)

ALONE = {"max_step": 0}
RADIAL, TANGENTIAL = 0.00084541526517121, 0.09530152296974252
GW150914 = (
    puncture(
        "a",
        adm_mass=36 / 65,
        position=[5, 0, 0],
        momentum=[-RADIAL, TANGENTIAL, 0],
        spin=[0, 0, 0.31 * (36 / 65) ** 2],
    ),
    puncture(
        "b",
        adm_mass=29 / 65,
        position=[-5, 0, 0],
        momentum=[RADIAL, -TANGENTIAL, 0],
        spin=[0, 0, -0.46 * (29 / 65) ** 2],
    ),
)


@pytest.mark.parametrize(
    ("holes", "unknown", "expected"),
    [
        (QC0, "adm_mass", [1.0078764407, 0.5168173887, 0.5168173887, 0.0344448833, 0.0201589629]),
        (
            pair(3.257, 0.133, bare_mass=0.483),
            "adm_mass",
            [0.9957033068, 0.5050845259, 0.5050845259, 0.00420883644, 0.00379215602],
        ),
        (GW150914, "bare_mass", [0.9899457935, 0.5184199353, 0.3919356800, 0.00789954509, 0.00712669055]),
    ],
)
def test_energy_masses_and_correction_are_those_of_another_solver(holes, unknown, expected):
    found = report(run(deck(*holes, ALONE, {"punctures.probes": [0, 0, 0, 1, 2, 0.5]})))
    values = [found["adm_energy"], *(found["punctures"][name][unknown] for name in "ab"), *found["probes"]]
    print(found["seconds"], np.subtract(values, expected))
    assert values == pytest.approx(expected, abs=1e-8)


def test_the_solution_turns_with_the_holes():
    turn, point = Rotation.from_rotvec([0.4, -1.3, 0.7]), [0.3, -1, 2]
    turned = [
        {key: turn.apply(value) if isinstance(value, list) else value for key, value in hole.items()}
        for hole in LOPSIDED
    ]
    ours, theirs = (
        report(run(deck(*holes, ALONE, QUICK_SOLVE, {"punctures.probes": at})))
        for holes, at in ((LOPSIDED, point), (turned, turn.apply(point)))
    )
    assert [theirs["adm_energy"], *theirs["probes"]] == pytest.approx(
        [ours["adm_energy"], *ours["probes"]], abs=1e-7
    )


@pytest.mark.parametrize(("key", "factor"), [("momentum", 5 / 8), ("spin", 2 / 5)])
def test_one_puncture_has_the_energy_of_perturbation_theory(key, factor):
    found = report(
        run(
            deck(
                puncture("a", bare_mass=1, position=[1, 2, 3], **{key: [0.002, -0.004, 0.004]}),
                ALONE,
                QUICK_SOLVE,
            )
        )
    )
    assert found["adm_energy"] - 1 == pytest.approx(factor * 0.006**2, rel=1e-3)


@pytest.mark.parametrize(
    ("separation", "ratio", "spins", "expected"),
    [
        (11, 1, ([0, 0, 0], [0, 0, 0]), (7.245e-4, 0.0901889)),
        (12, 2, ([-0.3, 0.1, 0.5], [0.1, 0.2, 0.3]), (3.811e-4, 0.0738059)),
    ],
)
def test_a_quasi_circular_binary_has_the_momenta_of_a_longer_series(separation, ratio, spins, expected):
    """The figures are NRPyPN's, at 3.5PN order."""
    binary = {
        "binary.separation": separation,
        "binary.mass_ratio": ratio,
        "binary.spin_a": spins[0],
        "binary.spin_b": spins[1],
    }
    found = report(run(deck(RELATIVITY, binary, ALONE, QUICK_SOLVE)))
    heavy, light = found["punctures"]["a"], found["punctures"]["b"]
    assert (heavy["adm_mass"], light["adm_mass"]) == pytest.approx(
        (ratio / (1 + ratio), 1 / (1 + ratio)), abs=1e-10
    )
    assert heavy["position"][0] - light["position"][0] == pytest.approx(separation)
    assert -heavy["momentum"][0] == pytest.approx(expected[0], rel=0.05)
    assert heavy["momentum"][1] == pytest.approx(expected[1], rel=5e-4)
    assert found["adm_momentum"] == [0, 0, 0]


@pytest.mark.parametrize("order", [4, 6])
def test_the_data_on_the_grid_obey_the_constraints_at_the_design_order(order):
    def norms(cells):
        grid = box([cells] * 3, [-4] * 3, [4] * 3, "outgoing") | {
            "relativity.order": order,
            "punctures.resolution": [40, 40, 20],
        }
        dump = run(deck(*LOPSIDED, ALONE, grid, fields("H M"), {"horizons.intervals": 0})).last_dump()
        beside = np.s_[
            cells // 4 : 3 * cells // 4, 11 * cells // 16 : 13 * cells // 16, cells // 4 : 3 * cells // 4
        ]
        return np.array(
            [np.sqrt(np.mean(dump.fields[name][beside] ** 2)) for name in ("H", "M/x", "M/y", "M/z")]
        )

    assert np.log2(norms(32) / norms(64)) == pytest.approx([order] * 4, abs=0.6)


def test_horizons_have_the_punctures_spins_and_masses():
    """The boxes are no larger than the horizons need, since filling them takes most of the time."""
    result = run(deck(*LOPSIDED, QUICK_SOLVE, around_holes(1 / 64, 5, 0), {"relativity.box_radius": 0.8}))
    for number, hole in enumerate(report(result)["punctures"].values(), 1):
        found = horizon(result, number)
        # Flat rotations are no exact symmetry of a boosted hole.
        assert [found[f"spin_{axis}"][0] for axis in "xyz"] == pytest.approx(hole["spin"], abs=0.002)
        assert found["mass"][0] == pytest.approx(hole["adm_mass"], rel=0.005)


@pytest.mark.parametrize(("separation", "has_common"), [(1.5, True), (1.56, False)])
def test_holes_at_rest_share_a_horizon_below_the_known_separation(separation, has_common):
    """Shooting gives 1.532395 for two unit masses."""
    result = run(
        deck(*pair(separation / 2, 0, bare_mass=1), around_holes(1 / 16, 8, 0), {"horizons.l_max": 14})
    )
    assert (horizon(result, 3) is not None) == has_common
    if has_common:
        assert 0.95 < horizon(result, 3)["m_irreducible"][0] / 2 < 1  # Penrose's inequality


@pytest.mark.parametrize(("spin", "mass_error"), [(0.88, 1e-9), (0.92, 1e-9), (0.928, 0.003)])
def test_the_solve_converges_quickly_up_to_the_largest_spin(spin, mass_error):
    binary = {"binary.separation": 10, "binary.spin_a": [0, 0, spin], "binary.spin_b": [0, 0, spin]}
    found = report(run(deck(RELATIVITY, binary, ALONE, {"punctures.resolution": [72, 72, 12]})))
    assert found["newton_steps"] < 25
    assert [hole["adm_mass"] for hole in found["punctures"].values()] == pytest.approx(
        [0.5] * 2, rel=mass_error
    )
    # The binding energy hardly depends on the spin. With 160 points it is 0.01045 to 0.0105.
    assert found["adm_energy"] == pytest.approx(0.98953, abs=4e-4)


def test_a_petsc_that_cannot_be_loaded_is_reported(tmp_path):
    (name,) = set(re.findall(rb"lib\w*petsc\w*\.so[.0-9]+", PROGRAM.read_bytes()))
    (tmp_path / name.decode()).touch()
    paths = f"{tmp_path}:{os.environ.get('LD_LIBRARY_PATH', tmp_path)}"
    result = run(deck(*QC0, ALONE, QUICK_SOLVE), code=1, ranks=2, environment={"LD_LIBRARY_PATH": paths})
    assert result.output.count("cannot load PETSc") == 1


def test_petsc_takes_its_options():
    assert (
        "SNES Function norm"
        in run(deck(*QC0, ALONE, QUICK_SOLVE), "petsc.options=-snes_monitor -ksp_type bcgs").output
    )


def test_a_solve_that_does_not_converge_gives_its_residual():
    result = run(deck(*QC0, ALONE, QUICK_SOLVE), "petsc.options=-snes_max_it 1", code=1, ranks=2)
    assert "did not converge (DIVERGED_MAX_IT): its residual is 0.0003" in result.output
    assert result.status()["state"] == "failed"


GRID = around_holes(1 / 16, 20, 1)
WAVE = box([16, 1, 1], [0, 0, 0], [1, 1, 1]) | problem("gauge_wave", 0.1) | {"max_step": 1}


@pytest.mark.parametrize(
    ("parts", "complaint"),
    [
        ((*QC0, ALONE, QUICK_SOLVE, {"petsc.options": "-snes_monitr"}), "PETSc did not use -snes_monitr"),
        ((*QC0, ALONE, QUICK_SOLVE, {"petsc.options": "-ksp_type gmrs"}), "KSP type gmrs"),
        ((RELATIVITY, ALONE), "name one or two black holes"),
        ((*QC0, puncture("c", bare_mass=1), ALONE), "name one or two black holes"),
        ((*pair(0, 0, bare_mass=1), ALONE), "two punctures must lie apart"),
        ((puncture("a", bare_mass=1, adm_mass=1), ALONE), "not both"),
        ((puncture("a", adm_mass=1, spin=[0, 0, 0.99]), ALONE), "reach at most 0.928"),
        ((puncture("a", bare_mass=1), {"max_step": 1}), "relativity.outer_radius"),
        ((*QC0, GRID, {"relativity.symmetry": "mirror_x"}), "mirror_x is no symmetry here"),
        ((*QC0, GRID, {"relativity.symmetry": "mirror"}), "did you mean mirror_"),
        ((*QC0, GRID, {"waves.radii": 100}), "where the outer boundary's cells begin"),
        ((*QC0, GRID, {"relativity.outer_radius": 1}), "does not hold the horizon"),
        ((*QC0, GRID, {"relativity.eta": 100}), "is unstable with this time step"),
        (
            (*QC0, GRID, {"relativity.finest_spacing": 1e-4}),
            "relativity.finest_spacing: too large for memory",
        ),
        ((*QC0, GRID, fields("chi lapes")), "did you mean lapse"),
        ((WAVE, {"amr.n_cell": [1 << 20] * 3}), "amr.n_cell: too large for memory"),
        ((WAVE, {"boundary.field_lo": "outgoing periodic periodic"}), "both faces along x"),
        ((WAVE, {"relativity.cfl": 0.7}), "relativity.cfl"),
        ((WAVE, {"particles.species_names": "electrons"}), "particles.species_names"),
    ],
)
def test_bad_input_is_refused_by_name(parts, complaint):
    assert complaint in refused(deck(*parts))


@pytest.mark.parametrize("path", sorted(EXAMPLES.iterdir()), ids=lambda path: path.name)
def test_an_example_is_valid_and_uses_all_its_keys(path):
    output = run(path, "--check", "--ranks", "64").output
    assert "The deck is valid" in output
    assert "no effect" not in output
