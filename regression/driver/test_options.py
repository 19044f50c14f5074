"""The options that no other test sets: each changes what it should, or is refused."""

import h5py
import numpy as np
import pytest

from decks import (
    AT_REST,
    CELL,
    EPS,
    FIELD_ENERGY,
    M_E,
    Q_E,
    C,
    Grid,
    applied_field,
    deck,
    lattice,
    momenta,
    output,
    species,
)
from harness import refused, run
from table_decks import phase_space, table

GRID, STEPS, KICK = Grid((12, 10)), 5, 1e-3
# Each step adds KICK to uy.
PLASMA = (
    GRID.setup(STEPS),
    species("e", lattice([1, 1], 1), AT_REST, kind="positron", do_not_deposit=1),
    applied_field("E", [0, KICK * M_E * C / (Q_E * GRID.dt), 0]),
)


def written(result):
    folder = result.folder / "diags"
    return {
        str(path.relative_to(folder))
        for path in folder.rglob("*")
        if path.suffix not in ("", ".pmd", ".json")
    }


def test_names_of_files_and_the_last_dump():
    histogram = phase_space("h", "e", GRID, {"intervals": 4, "file_min_digits": 3})
    keys = {"diag.dump_last_timestep": 0, "diag.file_min_digits": 2}
    assert written(run(deck(*PLASMA, output(2), histogram, keys))) == {
        *(f"diag/openpmd_{step:02d}.h5" for step in (0, 2, 4)),
        *(f"reducedfiles/h/openpmd_{step:03d}.h5" for step in (0, 4)),
    }


def test_diagnostics_can_be_switched_off_but_for_tables():
    result = run(deck(*PLASMA, output(2), FIELD_ENERGY), "diagnostics.enable=0")
    assert written(result) == {"reducedfiles/field.txt"}


def test_a_table_takes_its_own_format_or_that_of_all():
    own = table("own", "Timestep", extension="tsv", separator=";", precision=2, path="diags/apart/")
    of_all = {"extension": "csv", "separator": ",", "precision": 4, "path": "diags/tables/"}
    of_all = {f"reduced_diags.{key}": value for key, value in of_all.items()}
    folder = (result := run(deck(GRID.setup(0), own, table("plain", "Timestep"), of_all))).folder / "diags"
    assert written(result) == {"apart/own.tsv", "tables/plain.csv"}
    assert (folder / "apart/own.tsv").read_text().split("\n")[1] == f"0;0.00e+00;{GRID.dt:.2e}"
    assert (folder / "tables/plain.csv").read_text().split("\n")[1] == f"0,0.0000e+00,{GRID.dt:.4e}"


@pytest.mark.parametrize(("synchronised", "lag"), [(1, 0), (0, 0.5)])
def test_momenta_are_at_the_time_of_the_positions_or_half_a_step_earlier(synchronised, lag):
    keys = {"warpx.synchronize_velocity_for_diagnostics": synchronised}
    dump = run(deck(*PLASMA, output(3), keys)).dumps()[1]
    assert momenta(dump.species["e"])[:, 1] == pytest.approx(KICK * (3 - lag), rel=20 * EPS, abs=0)


@pytest.mark.statistical
def test_each_cut_of_a_beam_acts_on_its_own_axis():
    grid, cuts = Grid((16, 16, 16)), np.array([0.5, 1.0, 1.5])
    centre = (grid.lo + grid.hi) / 2
    keys = {"injection_style": "gaussian_beam", "npart": 4000, "q_tot": -1e-15}
    for i, axis in enumerate("xyz"):
        keys |= {f"{axis}_m": centre[i], f"{axis}_rms": CELL, f"{axis}_cut": cuts[i]}
    beam = run(deck(grid.setup(0), species("b", keys, AT_REST), output(1, "none"))).last_dump().species["b"]
    reach = np.abs(grid.positions(beam) - centre).max(axis=0) / CELL
    assert np.all((0.95 * cuts < reach) & (reach <= cuts))  # 900 remain; about 20 lie in the outer 5%


@pytest.mark.parametrize(
    "setting",
    [
        "algo.evolve_scheme=theta_implicit_em",
        "warpx.do_electrostatic=labframe-effective-potential",
        "psatd.do_time_averaging=1",
        "diag.openpmd_encoding=q",
        "algo.charge_deposition=none",
    ],
)
def test_a_value_that_would_have_no_effect_is_refused(setting):
    assert setting.partition("=")[0] in refused(deck(*PLASMA, output(2)), setting, "--check")


def test_another_encoding_is_not_passed_over_in_silence():
    result = run(deck(*PLASMA, output(STEPS)), "diag.openpmd_encoding=g")
    assert "one file per step" in result.output
    with h5py.File(result.dump_paths()[0]) as file:
        assert file.attrs["iterationEncoding"] == b"fileBased"
