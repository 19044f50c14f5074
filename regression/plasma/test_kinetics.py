"""Landau damping, streaming instabilities and the Penning trap with the electrostatic solver."""

import numpy as np
import pytest
from scipy import stats

from decks import (
    FIELD_ENERGY,
    M_E,
    Q_E,
    C,
    Grid,
    applied_field,
    deck,
    density_for,
    lattice,
    momenta,
    output,
    scattered,
    species,
    thermal,
)
from harness import run
from kinetics import BUMP_ON_TAIL, LANDAU, TWO_STREAM, complex_frequency, damped_frequency, growth_rate
from solvers import LAB_FRAME, NODAL_GATHER, free_space
from table_decks import table

SPEED = 1e-3  # the unit, over c
STEP = 0.05


def rippled(problem, ripple, duration, cells=(64,), per_cell=1000, **keys):
    """The times, the field's energy and the wave's amplitude. The filter takes the noise across it away."""
    populations, k, _ = problem
    grid = Grid(cells)
    axis, wavenumber = grid.axes[0], 2 * np.pi / grid.length[0]  # a quiet start is quietest along this axis
    frequency = SPEED * C * wavenumber / k
    parts = [
        species(
            f"e{i}",
            lattice(
                [per_cell] + [1] * (grid.dims - 1),
                f"{share * density_for(frequency)}*(1 + {ripple}*cos({wavenumber}*{axis}))",
            ),
            thermal(spread * SPEED) | {f"u{axis}_m": drift * SPEED, "quiet_start": 1} | keys,
        )
        for i, (share, drift, spread) in enumerate(populations)
    ]
    sheets = {
        "rapidity.patch_size": 64,
        "warpx.use_filter": 1,
        "warpx.filter_npass_each_dir": [0] + [8] * (grid.dims - 1),
    }
    projection = {"reduced_function(x,y,z,Ex,Ey,Ez,Bx,By,Bz,jx,jy,jz)": f'"E{axis}*sin({wavenumber}*{axis})"'}
    wave = table("wave", "FieldReduction", reduction_type="Integral", **projection)
    setup = grid.setup(round(duration / STEP), STEP / frequency, order=2)
    result = run(deck(setup, LAB_FRAME, FIELD_ENERGY, wave, *parts, sheets))
    _, time, amplitude = np.loadtxt(result.folder / "diags/reducedfiles/wave.txt").T
    return frequency * time, result.table("field")["E_lev0"], amplitude


def wave_energy(problem, ripple, *arguments, **keys):
    """The ripple changes only the weights, so the noise cancels between runs with opposite ripples."""
    (time, _, up), (_, _, down) = (rippled(problem, sign * ripple, *arguments, **keys) for sign in (1, -1))
    return time, (up - down) ** 2


def test_theory_gives_the_published_rates():
    assert complex_frequency(*LANDAU) == pytest.approx(1.4157 - 0.1534j, abs=1e-4)
    assert complex_frequency(*TWO_STREAM).imag == pytest.approx(0.3182, abs=1e-4)
    assert complex_frequency(*BUMP_ON_TAIL).imag == pytest.approx(0.1528, abs=1e-4)


@pytest.mark.statistical
@pytest.mark.parametrize(("cells", "per_cell"), [((64,), 2000), ((64, 2, 2), 600)])
def test_landau_damping_has_its_frequency_and_rate(cells, per_cell):
    fitted = damped_frequency(*wave_energy(LANDAU, 0.01, 13, cells, per_cell), start=3, end=13)
    assert fitted.real == pytest.approx(1.4157, rel=0.01)
    assert fitted.imag == pytest.approx(-0.1534, rel=0.03)


@pytest.mark.statistical
@pytest.mark.parametrize(
    ("problem", "ripple", "start", "end"), [(TWO_STREAM, 1e-4, 16, 24), (BUMP_ON_TAIL, 1e-3, 22, 38)]
)
def test_streams_grow_at_their_rate(problem, ripple, start, end):
    rate = growth_rate(*rippled(problem, ripple, end, per_cell=2000)[:2], start, end)
    assert rate == pytest.approx(complex_frequency(*problem).imag, rel=0.03)


@pytest.mark.statistical
def test_a_quiet_start_has_less_noise():
    quiet, noisy = (rippled(LANDAU, 0, 10, per_cell=200, quiet_start=on)[1].mean() for on in (1, 0))
    assert quiet < noisy / 30


@pytest.mark.statistical
def test_a_quiet_start_keeps_the_distribution():
    grid = Grid((7, 5, 6))
    gas = species("e", scattered(60, 1.0), thermal(0.1), quiet_start=1)
    particles = run(deck(grid.setup(0), output(1), gas), ranks=2).last_dump().species["e"]
    shares = np.hstack(
        [stats.norm.cdf(momenta(particles) / 0.1), (grid.positions(particles) - grid.lo) / grid.spacing % 1]
    )
    # The seed only shifts the sequences. The worst give 0.19 of the noise, and a correlation of 0.027.
    noise = 1 / np.sqrt(len(shares))
    assert max(stats.kstest(column, "uniform").statistic for column in shares.T) < 0.3 * noise
    assert np.abs(np.corrcoef(shares.T) - np.eye(6)).max() < 0.03


@pytest.mark.statistical
def test_a_cloud_in_a_penning_trap_moves_at_the_three_frequencies():
    """Whatever its own fields, its centre moves as one particle would (Kohn's theorem)."""
    grid, axial, cyclotron, unit = Grid((16, 14, 12)), np.sqrt(1.5), 5, 1e11
    centre, stiffness = (grid.lo + grid.hi) / 2, M_E * (axial * unit) ** 2 / Q_E
    trap = {"particles.E_ext_particle_init_style": "parse_E_ext_particle_function"} | {
        f"particles.E{axis}_external_particle_function(x,y,z,t)": (
            f'"{share * stiffness}*({axis} - ({centre[i]}))"'
        )
        for i, (axis, share) in enumerate(zip("xyz", (-0.5, -0.5, 1), strict=True))
    }
    cloud = (
        {"injection_style": "gaussian_beam", "npart": 200, "npart_real": 30} | thermal(1e-4) | {"ux_m": 1e-3}
    )
    for axis, place in zip("xyz", centre + 2e-6, strict=True):
        cloud |= {f"{axis}_m": place, f"{axis}_rms": 1e-6, f"{axis}_cut": 2}
    text = deck(
        grid.setup(1500, 0.02 / unit, order=2),
        LAB_FRAME,
        free_space(grid),
        NODAL_GATHER,
        trap,
        applied_field("B", [0, 0, cyclotron * unit * M_E / Q_E]),
        species("e", cloud),
        table("beam", "BeamRelevant", species="e", intervals=10, precision=17),
    )
    found = run(text).table("beam")
    step = unit * found["time"][1]
    across, along = (
        found["x_mean"] - centre[0] + 1j * (found["y_mean"] - centre[1]),
        found["z_mean"] - centre[2],
    )

    def frequencies(signal):
        """Of two exponentials, by Prony's method."""
        recurrence = np.linalg.lstsq(np.transpose([signal[1:-1], signal[:-2]]), signal[2:], rcond=None)[0]
        return np.sort(np.angle(np.roots([1, *-recurrence]))) / step

    split = np.sqrt(cyclotron**2 / 4 - axial**2 / 2)
    print(frequencies(across), frequencies(along))
    assert frequencies(across) == pytest.approx([cyclotron / 2 - split, cyclotron / 2 + split], rel=2e-3)
    assert frequencies(along) == pytest.approx([-axial, axial], rel=2e-3)
