"""Field ionisation against its rate equations."""

import numpy as np
import pytest
from scipy.linalg import expm

from decks import (
    AT_REST,
    DIMS,
    M_E,
    Q_E,
    UNEVEN_CELLS,
    C,
    Grid,
    applied_field,
    deck,
    drifting,
    initial_field,
    lattice,
    listed,
    momenta,
    output,
    scattered,
    thermal,
    uniform_field,
)
from harness import refused, run
from processes import NO_FIELDS, adk_rate, ions, products
from theory import SIGMAS

LINE = Grid((40,))
ATOMS = 72000


def levels_after(element, steps, dt, *parts, momentum=AT_REST, **keys):
    gas = ions(element, lattice([ATOMS // 40], 1), momentum, mass=1, **keys)
    end = run(
        deck(LINE.setup(steps, dt), NO_FIELDS, gas, products(), output(steps, "none"), *parts)
    ).last_dump()
    return end.species["ions"]["ionizationLevel"], end.species["electrons"]


def assert_shares(levels, expected):
    """The 0.003 is for the finite step, in which an ion loses at most one electron."""
    found = np.bincount(levels.astype(int), minlength=len(expected)) / len(levels)
    assert np.all(abs(found - expected) < SIGMAS * np.sqrt(expected * (1 - expected) / len(levels)) + 0.003)


def solve_rate_equations(element, first, field, time):
    rates = np.array([adk_rate(element, level, field) for level in range(7 if element == "N" else 1)] + [0])
    return expm(time * (np.diag(rates[:-1], -1) - np.diag(rates)))[:, first]


def test_hydrogens_rate_is_landaus():
    assert adk_rate("H", 0, 0.05 * 5.1422068e11) * 2.4188843e-17 == pytest.approx(
        4 / 0.05 * np.exp(-2 / 0.15)
    )


@pytest.mark.statistical
@pytest.mark.parametrize(
    ("element", "first", "field", "time"),
    [("H", 0, 3e10, 3e-14), ("N", 2, 3.2e11, 4e-16), ("N", 5, 0.9e13, 1e-15)],
)
def test_levels_follow_the_rate_equations(element, first, field, time):
    levels, electrons = levels_after(
        element, 300, time / 300, applied_field("E", [field, 0, 0]), ionization_initial_level=first
    )
    expected = solve_rate_equations(element, first, field, time)
    assert expected.max() < 0.9
    assert_shares(levels, expected)
    assert len(set(electrons["id"])) == len(electrons["id"]) == (levels - first).sum()


@pytest.mark.statistical
@pytest.mark.parametrize("keys", [{}, {"do_not_push": 1}, {"do_not_gather": 1}])
def test_the_grids_field_ionises_too(keys):
    levels, _ = levels_after("H", 20, 1.5e-15, uniform_field("E", [0, 3e10, 0]), **keys)
    assert_shares(levels, solve_rate_equations("H", 0, 3e10, 3e-14))


@pytest.mark.statistical
def test_a_fast_atom_feels_the_field_and_the_time_of_its_rest_frame():
    levels, _ = levels_after(
        "H", 20, 7.5e-15, applied_field("B", [3e10 / C / 24**0.5, 0, 0]), momentum=drifting([0, 24**0.5, 0])
    )
    assert_shares(levels, solve_rate_equations("H", 0, 3e10, 3e-14))


@pytest.mark.statistical
def test_a_boosted_frame_gives_the_labs_levels():
    boost = {"warpx.gamma_boost": 5, "warpx.boost_direction": "z"}
    levels, _ = levels_after("H", 20, 7.5e-15, boost, applied_field("E", [2.4e10, 0, 1.8e10]))
    assert_shares(levels, solve_rate_equations("H", 0, 3e10, 3e-14))


@pytest.mark.statistical
def test_hydrogens_correction_is_zhangs():
    field, time = 6e10, 6e-16
    levels, _ = levels_after("H", 5, time / 5, applied_field("E", [field, 0, 0]), do_adk_correction=1)
    factor = np.exp(np.polyval([0.11714, -0.90933, -0.06034], field / 3.2125e10))
    assert_shares(levels, solve_rate_equations("H", 0, field, factor * time))


@pytest.mark.parametrize(("cells", "order", "field"), [((96, 48), 3, "E"), ((32, 16, 24), 2, "B")])
def test_skipping_ions_in_weak_fields_changes_no_level(cells, order, field):
    """The plain kernels try every ion. A spot of field straddles tiles, and B acts only on moving ions."""
    grid = Grid(cells)
    centre = grid.lo + grid.spacing * {2: [35.5, 13.2], 3: [19.5, 7.2, 11.9]}[grid.dims]
    squares = " + ".join(
        f"(({a} - ({c}))/{3 * h})^2" for a, c, h in zip(grid.axes, centre, grid.spacing, strict=True)
    )
    spot = initial_field(field, ["0", f"{3e11 if field == 'E' else 3e11 / C}*exp(-({squares}))", "0"])
    gas = ions("N", scattered(2, 1), drifting([0, 0, 1]), mass=1)
    text = deck(
        grid.setup(3, order=order),
        {"rapidity.patch_size": 32},
        NO_FIELDS,
        spot,
        gas,
        products(),
        output(3, "none"),
    )
    tuned, plain = (
        run(text, f"rapidity.particle_kernels={kernels}").last_dump().species["ions"]["ionizationLevel"]
        for kernels in ("tuned", "plain")
    )
    assert 20 < np.count_nonzero(plain) < len(plain) / 4
    np.testing.assert_array_equal(tuned, plain)


@pytest.mark.parametrize("level", [0, 3])
def test_an_ion_is_pushed_by_its_level(level):
    ion = ions("N", listed([0, 0, 0], [0, 0, 0]), mass=M_E, ionization_initial_level=level)
    end = run(
        deck(LINE.setup(10), NO_FIELDS, ion, products(), applied_field("E", [1e6, 0, 0]), output(10, "none"))
    ).last_dump()
    assert momenta(end.species["ions"])[0, 0] == pytest.approx(
        level * Q_E * 1e6 * end.time / (M_E * C), rel=1e-12
    )


@pytest.mark.parametrize("dims", DIMS)
def test_charge_is_conserved(dims):
    grid = Grid(UNEVEN_CELLS[dims])
    wave = f"4e11*sin(2*pi*(z - ({grid.lo[-1]}))/{grid.length[-1]})"
    gas = ions("N", scattered(2, 1e24), thermal(0.05), mass=20 * M_E)
    first, *_, last = run(
        deck(
            grid.setup(12, order=dims),
            initial_field("E", [wave, "0", "0"]),
            gas,
            products(),
            output(12, "rho divE rho_ions"),
        ),
        ranks=2,
    ).dumps()
    assert not first.fields["rho"].any()
    assert len(set(last.species["ions"]["ionizationLevel"])) > 2
    assert (
        abs(8.8541878188e-12 * last.fields["divE"] - last.fields["rho"]).max()
        < 1e-12 * last.fields["rho_ions"].max()
    )
    assert not set(last.species["ions"]["id"]) & set(last.species["electrons"]["id"])


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("ions.ionization_initial_level=8", "atomic number"),
        ("ions.physical_element=Nn", "ions.physical_element"),
        ("ions.ionization_product_species=electron", "did you mean electrons"),
        ("ions.ionization_product_species=ions", "charge of -q_e"),
        ("ions.do_adk_correction=1", "only for hydrogen"),
        ("ions.do_classical_radiation_reaction=1", "not implemented"),
    ],
)
def test_bad_keys_are_refused(key, message):
    assert message in refused(deck(LINE.setup(1), ions("N", lattice([1], 1), AT_REST), products()), key)
