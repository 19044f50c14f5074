"""An unstable run is stopped, with a checkpoint and the cause. One that is driven or noisy is not."""

import re
import shutil
import sys

import h5py
import pytest

import lasers
import solvers
from balances import DENSITY, GRID, UNIT, pulse, warm
from decks import (
    AT_REST,
    CELL,
    Grid,
    deck,
    density_for,
    drifting,
    faces,
    initial_field,
    lattice,
    scattered,
    species,
    thermal,
    window,
)
from harness import DATA, ROOT, run
from processes import ions, products

sys.path.insert(0, str(ROOT / "tools"))
from plotting.__main__ import main as plot

WARN = "rapidity.health=warn"
# Nothing but the solver's own limit is broken: (c dt / dx)^2 + (omega_p dt / 2)^2 > 1.
AT_THE_LIMIT = deck(
    GRID.setup(2000, dt=GRID.yee_limit), species("e", scattered(8, density_for(1.2 / GRID.dt)), thermal(0.01))
)
# Each level is too slow to count as certain.
FIELD = {"warpx.E_ext_grid_init_style": "constant", "warpx.E_external_grid": [3e10, 0, 0]}
IONISED = deck(
    GRID.setup(2000), ions("H", scattered(8, density_for(30 / GRID.dt)), AT_REST), products(), FIELD
)


@pytest.mark.parametrize("text", [AT_THE_LIMIT, IONISED], ids=["solver", "ionised"])
def test_a_runaway_is_stopped_with_a_checkpoint_on_any_ranks_and_can_go_on(tmp_path, text):
    status = run(text, code=1, folder=tmp_path).status()
    assert status["state"] == "failed"
    assert re.search(r"the energy has run away.*omega_p dt is .*(Use|Lower) ", status["error"])
    assert status["checkpoint_step"] == status["step"] < 2000
    assert status["balance"]["error"] > 0.5
    if status["backend"] == "cpu":
        assert run(text, code=1, ranks=3).status()["error"] == status["error"]
    resumed = run(text, "--resume", WARN, folder=tmp_path)
    assert resumed.status()["first_step"] == status["step"]
    assert len(re.findall(r"Note: step \d+: the energy has run away", resumed.output)) == 1


@pytest.mark.parametrize(
    ("low", "high", "cells", "end"),
    [
        ("pml", "pec", 370, "front"),
        ("pmc", "pml", 30, "rear"),
        ("pec", "absorbing_silver_mueller", 370, "front"),
    ],
)
def test_a_pulse_that_a_slow_window_sends_back_stops_the_run(low, high, cells, end):
    line = Grid((400,))
    place = {"pulse.position": [0, 0, line.lo[0] + (cells + 50 * (end == "rear")) * CELL]}
    text = deck(
        line.setup(330, dt=line.yee_limit), window(line, 0, 0.2), faces([low], [high]), pulse(), place
    )
    assert f"waves have reached the {end} of the slow window" in run(text, code=1).status()["error"]
    absorbed = run(text, "boundary.field_lo=pml", "boundary.field_hi=pml")
    assert "waves have reached" not in absorbed.output
    assert run(text, WARN).status()["balance"]["fields"] > 1.1 * absorbed.status()["balance"]["fields"]


def test_thermal_noise_and_a_static_field_at_the_walls_of_a_slow_window_are_no_waves():
    grid = Grid((8, 32))
    plasma = species("e", scattered(2, density_for(0.1 / grid.dt)), thermal(0.1), do_continuous_injection=1)
    field = initial_field("B", ["300 + 0*z", "0", "0"])
    assert (
        "waves have reached" not in run(deck(grid.setup(3000), window(grid, 1, 0.05), plasma, field)).output
    )


@pytest.mark.parametrize(
    "drive",
    [
        initial_field("E", ["0", "0", f"1e8*sin(2*pi*z/{GRID.length[0]})"]),
        window(GRID, 0, 0.01) | {"boundary.potential_hi_z": 1},
    ],
    ids=["initial field", "potential on a window"],
)
def test_a_driven_electrostatic_run_has_a_verdict(drive):
    dense = species("e", lattice([8], density_for(3 / GRID.dt)), thermal(1e-3))
    heavy = species("i", lattice([8], density_for(3 / GRID.dt)), AT_REST, kind="proton")
    assert (
        "the energy has run away"
        in run(deck(GRID.setup(200), solvers.LAB_FRAME, drive, dense, heavy), WARN).output
    )


def streams():
    loading = lattice([8], DENSITY) | thermal(1e-3)
    return species("up", loading, uz_m=0.2), species("down", loading, uz_m=-0.2)


def applied(function):
    return {"particles.E_ext_particle_init_style": "parse_E_ext_particle_function"} | {
        f"particles.E{axis}_external_particle_function(x,y,z,t)": f'"{function}"' for axis in "xyz"
    }


COLD = species("e", scattered(4, DENSITY), AT_REST)
FLASH = f"exp(-(t/{GRID.dt} - 200)^2/8)"
SOUND = {
    "two streams": streams(),
    "cold and noisy": [species("e", scattered(1, 10 * DENSITY), thermal(1e-5)), solvers.LAB_FRAME],
    "heated by the grid": [species("e", scattered(1, 10 * DENSITY), thermal(1e-4)), solvers.NODAL_GATHER],
    "resonant drive": [COLD, applied(f"{1e-3 * UNIT}*cos(t*{0.08 / GRID.dt})")],
    "a kick between the samples": [COLD, applied(f"{0.1 * UNIT}*{FLASH}")],
    "a flash between the samples": [pulse(), {"pulse.profile_duration": 2 * GRID.dt}],
    "a cavity at resonance": [
        faces(["pec"]),
        lasers.laser(
            "wave",
            [0, 0, GRID.lo[0] + 20 * CELL],
            [0, 0, 1],
            [1, 0, 0],
            lasers.parsed(f"1e11*sin({lasers.OMEGA}*t)"),
        ),
    ],
    "a screened electrostatic field": [
        COLD,
        solvers.LAB_FRAME,
        initial_field("E", ["0", "0", f"{0.01 * UNIT}*sin(2*pi*z/{GRID.length[0]})"]),
    ],
    "a free fall in an electrostatic field": [COLD, solvers.LAB_FRAME, FIELD],
    "a rising potential on a window": [
        species("e", lattice([2], DENSITY), AT_REST, do_continuous_injection=1),
        species("i", lattice([2], DENSITY), AT_REST, kind="proton", do_continuous_injection=1),
        solvers.LAB_FRAME | window(GRID, 0, 0.05),
        {"boundary.potential_hi_z": f'"1e5*(t/{3000 * GRID.dt})^3"'},
    ],
    "a prescribed current": [species("e", lattice([1], DENSITY), drifting([1e-3, 0, 0]), do_not_gather=1)],
}


@pytest.mark.parametrize("case", SOUND)
def test_physics_and_noise_are_no_runaway(case):
    assert "run away" not in run(deck(GRID.setup(3000, filtered=True), *SOUND[case])).output


def test_a_checkpoint_without_a_balance_starts_one_afresh(tmp_path):
    saved = shutil.copytree(DATA / "checkpoint_format_1", tmp_path / "saved")
    with h5py.File(saved / "state.h5") as file:
        text = file["deck"][()].decode()
    status = run(text, f"amr.restart={saved}", folder=tmp_path).status()
    first = {name: column[0] for name, column in status["history"].items()}
    assert first["step"] == status["first_step"] > 0
    assert first["initial"] == pytest.approx(first["fields"] + first["particles"])
    assert first["initial"] > 0


def test_the_balance_can_be_plotted(tmp_path, capsys):
    result = run(deck(GRID.setup(300), faces(["pml"]), pulse(), warm()))
    for subject in ("balance", "balance:error,omega_p_dt"):
        assert plot([str(result.folder), subject, "-o", str(tmp_path / "balance.png")]) == 0
    assert plot([str(result.folder), "balance:laser"]) == 2
    assert "lasers" in capsys.readouterr().err


def test_constraints_that_run_away_stop_a_spacetime():
    wave = ROOT / "inputs/relativity/gauge_wave", "my_constants.cells=16", 'diagnostics.diags_names=""'
    assert run(*wave, "stop_time=4").status()["balance"]["violation"] < 1e-3
    noise = "relativity.initial_data=noise", "relativity.amplitude=0.05", "relativity.dissipation=0"
    status = run(*wave, *noise, "relativity.cfl=0.01", code=1).status()
    assert "the constraints have run away" in status["error"]
    assert status["checkpoint_step"] == status["step"]


def test_a_horizon_that_shrinks_is_reported():
    coarse = (
        "relativity.finest_spacing=1/4",
        "relativity.outer_radius=8",
        "relativity.dissipation=1",
        "rapidity.health=warn",
        'diagnostics.diags_names=""',
    )
    result = run(ROOT / "inputs/relativity/single_puncture", *coarse, "stop_time=20", "horizons.intervals=20")
    assert "the horizon of hole has lost" in result.output


def test_transport_shows_its_balance():
    status = run(
        ROOT / "inputs/transport/depth_dose", "transport.primaries=20", 'diagnostics.diags_names=""'
    ).status()
    balance = status["balance"]
    assert balance["deposited"] + balance["escaped"] == pytest.approx(balance["incident"]) == 10
    assert len(status["history"]["error"]) == status["step"]
