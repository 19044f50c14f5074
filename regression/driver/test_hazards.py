"""A run prints the notes of --check, and both refuse a deck that is certain to go wrong."""

import re

import numpy as np
import pytest

import lasers
import solvers
from decks import (
    AT_REST,
    CELL,
    FIELD_ENERGY,
    C,
    Grid,
    deck,
    density_for,
    faces,
    initial_field,
    scattered,
    species,
    thermal,
    uniform_field,
    window,
)
from forecasts import check
from harness import ROOT, refused, run
from processes import ions, products

GRID = Grid((64,))
WARN = "rapidity.health=warn"


def plasma(phase, name="e", spread=1e-3, **keys):
    return species(name, scattered(4, density_for(phase / GRID.dt)), thermal(spread), **keys)


def gas(phase, **keys):
    """One electron from each atom gives that omega_p dt."""
    return ions("N", scattered(4, density_for(phase / GRID.dt)), AT_REST, **keys), products()


def notes(printed):
    return sorted(re.findall(r"(?m)^Note: (?!.*GPU).*", printed))


@pytest.mark.parametrize(
    ("text", "arguments", "expected"),
    [
        (
            deck(GRID.setup(1), plasma(0.7), plasma(0.1, "none", zmin=1)),
            [],
            ["period", "Debye", "no particle"],
        ),
        (
            ROOT / "inputs/relativity/single_puncture",
            [
                "max_step=0",
                "relativity.finest_spacing=1/4",
                "relativity.outer_radius=16",
                'diagnostics.diags_names=""',
            ],
            ["cells wide"],
        ),
        (
            ROOT / "inputs/transport/depth_dose",
            ["transport.primaries=6"],
            ["scatter"],
        ),
    ],
    ids=["plasma", "relativity", "transport"],
)
def test_a_run_prints_the_notes_of_check(text, arguments, expected):
    # Only the run can know how many events a score got.
    printed = [note for note in notes(run(text, *arguments, ranks=2).output) if "too few events" not in note]
    assert printed == notes(check(text, *arguments))
    assert all(any(words in note for note in printed) for words in expected)


def pulse(share, profile=None):
    profile = profile or lasers.gaussian(1, lasers.PERIOD, 3 * lasers.PERIOD)
    return lasers.laser("pulse", [0, 0, GRID.lo[0] + share * GRID.length[0]], [0, 0, 1], [1, 0, 0], profile)


LIT = faces(["pml"]) | pulse(0.1) | {"pulse.e_max": 2e12}
BEAM = {"injection_style": "gaussian_beam", "npart": 100, "q_tot": -1e-3, "z_m": 0, "z_rms": CELL}
BEAM |= {"x_m": 0, "y_m": 0, "x_rms": CELL, "y_rms": CELL}
UNSTABLE = {
    "dense": [plasma(2.1)],
    "two species": [plasma(1.5), plasma(1.5, "p", kind="positron")],
    "electrostatic": [plasma(2.1), solvers.LAB_FRAME],
    "ahead of the window": [plasma(3, zmin=GRID.hi[0] + CELL, do_continuous_injection=1), window(GRID, 0, 1)],
    "beam": [species("beam", BEAM, AT_REST)],
    "ionised by a field": [*gas(1.1), uniform_field("E", [1e12, 0, 0])],
    "ionised by a laser": [*gas(1.5, zmin=GRID.lo[0] + 20 * CELL), LIT],
}
STABLE = {
    "just below": [plasma(1.9)],
    "apart": [plasma(1.5, zmax=0), plasma(1.5, "p", kind="positron", zmin=0)],
    "hot": [plasma(2.5, spread=10)],
    "fast": [plasma(2.5, uz_m=10)],
    "fixed": [plasma(3, do_not_push=1)],
    "no solver": [plasma(3), {"algo.maxwell_solver": "none"}],
    "thinner than a cell": [plasma(3, zmin=0, zmax=0.3 * CELL)],
    "neutral": [*gas(3), uniform_field("E", [1e9, 0, 0])],
    "behind the laser": [*gas(3, zmax=GRID.lo[0] + 3 * CELL), LIT],
}


@pytest.mark.parametrize("case", UNSTABLE)
def test_an_unstable_plasma_is_refused(case):
    text = deck(GRID.setup(100), *UNSTABLE[case])
    for message in (refused(text), refused(text, "--check")):
        assert re.search(r"warpx.const_dt: omega_p dt is .* unstable from 2\. Use smaller cells", message)
        assert ("ionisation will free" in message) == ("ionised" in case)


@pytest.mark.parametrize("case", STABLE)
def test_a_plasma_that_may_be_stable_is_not_refused(case):
    assert "unstable" not in check(deck(GRID.setup(100), *STABLE[case]))


def test_a_refusal_is_printed_once_and_becomes_a_note():
    text = deck(GRID.setup(2), plasma(3))
    assert refused(text, ranks=2).count("unstable from 2") == 1
    assert re.search("Note: warpx.const_dt: omega_p dt is 3 ", run(text, WARN, ranks=2).output)


LONG = Grid((256,))
ENVELOPE = f"1e11*exp(-(t/{lasers.PERIOD} - 3)^2)*cos({lasers.OMEGA}*t)"


@pytest.mark.parametrize("profile", [None, lasers.parsed(ENVELOPE)], ids=["gaussian", "function"])
def test_a_window_that_cuts_a_pulse_off_is_refused_with_the_share_that_is_lost(profile):
    """The window passes the antenna as the peak leaves it."""
    text = deck(LONG.setup(130), window(LONG, 0, 1), faces(["pml"]), pulse(0.75, profile), FIELD_ENERGY)
    message = refused(text)
    assert "pulse.position: the moving window leaves the antenna behind" in message
    assert float(re.search(r"when (\S+)% of the pulse", message)[1]) == pytest.approx(50, abs=1)
    late = f"warpx.start_moving_window_step={int(2 * lasers.PERIOD / GRID.dt)}"
    cut, whole = (run(text, change).table("field")["total_lev0"] for change in (WARN, late))
    assert np.max(cut) < 0.6 * np.max(whole)
    for harmless in ("warpx.end_moving_window_step=20", "max_step=20", "warpx.moving_window_v=0.5"):
        assert "antenna" not in check(text, harmless)


def boosted_pulse(ahead, profile=None):
    """A frame with gamma = 2 starts so many periods after the lab at the antenna. The peak is due at 3."""
    z, length = ahead * lasers.WAVELENGTH / np.sqrt(0.75), LONG.length[0]
    box = {"geometry.prob_lo": z - 0.9 * length, "geometry.prob_hi": z + 0.1 * length}
    profile = profile or lasers.gaussian(1, lasers.PERIOD, 3 * lasers.PERIOD)
    antenna = lasers.laser("pulse", [0, 0, z], [0, 0, 1], [1, 0, 0], profile)
    return deck(
        LONG.setup(150, dt=3.5 * LONG.dt),
        box,
        window(LONG, 0, 1),
        faces(["pml"]),
        solvers.boost(2),
        antenna,
        FIELD_ENERGY,
    )


@pytest.mark.parametrize("profile", [None, lasers.parsed(ENVELOPE)], ids=["gaussian", "function"])
def test_a_boost_that_starts_after_a_pulse_is_refused_with_the_share_that_is_lost(profile):
    late, timely = boosted_pulse(3, profile), boosted_pulse(0, profile)
    message = refused(late)
    assert "pulse.position: the boosted run starts at" in message
    assert float(re.search(r"when (\S+)% of the pulse", message)[1]) == pytest.approx(50, abs=1)
    cut, whole = (run(text, WARN).table("field")["total_lev0"][-1] for text in (late, timely))
    assert cut / whole == pytest.approx(0.5, abs=0.1)
    assert "boosted run starts" not in check(boosted_pulse(1, profile))


def test_a_window_that_ends_a_steady_wave_gets_a_note():
    steady = lasers.parsed(f"1e11*sin({2 * np.pi * C / lasers.WAVELENGTH}*t)")
    assert "which cuts off" in check(deck(LONG.setup(130), window(LONG, 0, 1), pulse(0.75, steady)))


def field_in_a_window(speed, face, kind, components):
    grid = Grid((8, 32))
    ahead = f"(z - ({grid.hi[1]}))/{grid.length[1]}"
    field = initial_field(kind, [each.format(Z=ahead) for each in components])
    return deck(grid.setup(200), window(grid, 1, speed), faces(["periodic", face]), field)


@pytest.mark.parametrize(
    ("speed", "face", "kind", "components", "cause"),
    [
        (1, "pec", "E", ["sin(6*{Z})", "0", "0"], "is not static"),
        (0.5, "pec", "B", ["0", "exp(-(4*{Z} - 2)^2)", "0"], "is not static"),
        (0.5, "pml", "B", ["0", "1 + 0*z", "0"], "cannot last"),
        (1, "pml", "B", ["0", "1 + 0*z", "0"], None),
        (0.5, "pec", "B", ["0", "1 + 0*z", "0"], None),
        (1, "pec", "B", ["z", "0", "x"], None),
        (0.5, "pml", "E", ["exp(-(8*{Z} + 4)^2)*sin(20*{Z})", "0", "0"], None),
    ],
)
def test_a_field_ahead_of_a_window_is_refused_unless_it_stays_as_it_is(speed, face, kind, components, cause):
    result = run(field_in_a_window(speed, face, kind, components), "--check", code=2 if cause else 0)
    assert not cause or f"lies ahead of the moving window and {cause}" in result.output
