"""The transport mode's fields, tabulated spectra, and files of particles."""

import struct

import numpy as np
import pytest

from decks import C, Grid, deck, drifting, lattice, output, species
from harness import DATA, refused, run
from showers import KINDS, REST_ENERGY, beam, escaping, hits, particles, prefixed, report, score, slab, volume
from theory import SIGMAS

EVENTS = DATA / "events.hepmc3"
HALL = volume("target", "sphere", material="vacuum", center=[0, 0, 0], radius=1)
COUNT = 40000


def photons(**keys):
    source = beam("photon", 1, COUNT, position=[0, 0, 0], **keys)
    if "spectrum_kind" in keys:
        del source["source.energy_MeV"]
    return deck(source, HALL, escaping())


def assert_share(chosen, expected):
    assert np.mean(chosen) == pytest.approx(expected, abs=SIGMAS * np.sqrt(expected * (1 - expected) / COUNT))


@pytest.mark.statistical
@pytest.mark.parametrize(("shape", "order"), [("rectangle", np.inf), ("ellipse", 2)])
def test_a_parallel_field_is_filled_evenly(shape, order):
    out = particles(run(photons(field_size=[0.2, 0.1], field_shape=shape)), "photon")
    radii = np.linalg.norm(out["position"][:, :2] / [0.1, 0.05], order, axis=1)
    assert 0.99 < radii.max() <= 1
    assert_share(radii < 0.5, 0.25)
    assert np.all(out["direction"][:, 2] == 1)


@pytest.mark.statistical
def test_a_diverging_field_is_even_in_solid_angle():
    def solid_angle(x, y):
        return np.arctan(x * y / np.sqrt(1 + x**2 + y**2))

    out = particles(run(photons(field_size=[1, 0.5], field_distance=0.5, direction=[1, 0, 0])), "photon")
    slopes = abs(out["direction"][:, [2, 1]] / out["direction"][:, :1])
    assert slopes.max(axis=0) == pytest.approx([1, 0.5], rel=0.005)
    assert_share(np.all(slopes < [0.5, 0.25], axis=1), solid_angle(0.5, 0.25) / solid_angle(1, 0.5))
    assert out["position"] == pytest.approx(out["direction"], abs=1e-9)


@pytest.mark.statistical
@pytest.mark.parametrize(
    ("kind", "energies", "weights", "rows", "below"),
    [
        ("lines", [3, 1], [1, 3], "3000 1\n1000 3", {0.999: 0, 1.001: 0.75, 2.999: 0.75, 3.001: 1}),
        ("bins", [1, 2, 4], [1, 1], "1e3,2e3,1\r\n2e3,4e3,1\r\n", {1: 0, 1.5: 0.25, 3: 0.75, 4: 1}),
        (
            "density",
            [1, 2, 4],
            [0, 2, 1],
            "# keV\n1000;0\n\n2000; 2\n4000;1 # end",
            {1.5: 1 / 16, 3: 11 / 16, 4: 1},
        ),
    ],
)
def test_a_tabulated_spectrum_is_sampled(kind, energies, weights, rows, below, tmp_path):
    listed = run(photons(spectrum_kind=kind, spectrum_energies_MeV=energies, spectrum_weights=weights))
    found = particles(listed, "photon")["energy"]
    for energy, share in below.items():
        assert_share(found < energy, share)
    (tmp_path / "table").write_text(rows)
    from_file = run(photons(spectrum_kind=kind, spectrum_file="table", spectrum_unit="keV"), folder=tmp_path)
    assert report(from_file) == report(listed)


@pytest.mark.parametrize(
    ("kind", "rows", "message"),
    [
        ("lines", "1 2\nE N", "line 2 has 'E N'"),
        ("lines", "E,N\nabout 1,2\n2,2", "line 2 has 'about 1,2'"),
        ("lines", "l.5 2\n2 2", "line 1 has 'l.5 2'"),
        ("lines", "E (keV),N\n1,2", "names keV, but its numbers would be taken in MeV"),
        ("lines", "Weight,Energy\n1,2", "its columns must be the energies and then"),
        ("lines", "1,2\n#DIV/0!,3\n4,5", "line 2 has #DIV/0! in place of a number"),
        ("bins", "1,5 2", "line 1 must have 3 numbers"),
        ("lines", "1;2\n1,5;2,5", "line 2 must have 2 numbers"),
        ("density", "1 1\n3 1\n2 1", "neither ascend nor descend"),
        ("lines", "1 -1", "a value of -1"),
        ("lines", "1 0", "has no particles"),
    ],
)
def test_a_bad_table_is_refused(kind, rows, message, tmp_path):
    (tmp_path / "table").write_text(rows)
    assert message in refused(
        photons(spectrum_kind=kind, spectrum_file="table", spectrum_unit="MeV"), folder=tmp_path
    )


@pytest.mark.parametrize(
    ("kind", "clean", "other"),
    [
        ("density", "20 1\n30 2\n40 4", "Tube B\nEnergy (keV),Fluence,\n40,4,\n30,2,\n20,1,"),
        ("bins", "20 30 1\n30 40 2", '"from";"to";"N"\r\n"40";"30";"2"\r\n"30";"20";"1"'),
        ("lines", "20 1\n30 2", "% two lines\n30 2 % the stronger\n20 1"),
    ],
)
def test_headings_and_order_change_nothing_in_a_table_beside_the_deck(kind, clean, other, tmp_path):
    (tmp_path / "deck").write_text(photons(spectrum_kind=kind, spectrum_file="table", spectrum_unit="keV"))
    reports = []
    for rows in (clean, other):
        (tmp_path / "table").write_text(rows)
        reports.append(report(run(tmp_path / "deck")))
    assert reports[0] == reports[1]


def from_file(path, *parts, **keys):
    return deck(
        {"rapidity.mode": "transport"},
        prefixed("source", {"file": str(path)} | keys),
        *(parts or (HALL, escaping())),
    )


def assert_started(out, row, place, direction, energy):
    """The particle has flown straight to the hall's wall."""
    assert out["direction"][row] == pytest.approx(direction, abs=1e-6)
    assert np.cross(out["position"][row] - place, direction) == pytest.approx([0, 0, 0], abs=1e-6)
    assert out["energy"][row] == pytest.approx(energy, rel=1e-6)


def kinetic(momentum):
    return np.hypot(momentum, REST_ENERGY) - REST_ENERGY


def test_hepmc_events_start_at_their_vertices():
    """The places are those that HepMC3's own reader gives."""
    result = run(from_file(EVENTS))
    photon, electron, positron = (particles(result, kind) for kind in KINDS)
    weak, strong = np.argsort(photon["energy"])
    assert_started(photon, strong, [1e-3, 2e-3, 3e-3], [0.6, 0, 0.8], 50)
    assert_started(photon, weak, [0, -0.04, 0], [0, 0, 1], 7)
    assert_started(electron, 0, [0.01, 0, 0.02], [0, 0, 1], kinetic(2))
    assert_started(positron, 0, [1e-3, 2e-3, 3e-3], [0, 1, 0], kinetic(20))
    assert photon["primary"][strong] == electron["primary"] == positron["primary"] != photon["primary"][weak]
    assert [*photon["weight"][[weak, strong]], *electron["weight"]] == pytest.approx([1, 3, 3])
    first = 50 + kinetic(2) + kinetic(20) + 2 * REST_ENERGY
    assert report(result)["incident"]["MeV"] == pytest.approx(0.75 * first + 0.25 * 7)


def test_an_events_particles_share_its_hits_and_keep_their_times():
    sensor = volume("sensor", "box", material="Si", lo=[0.009, -1e-3, 0.02], hi=[0.011, 1e-3, 0.0201])
    found = hits(
        run(from_file(EVENTS, sensor, score("det", "Hits", volumes="sensor"), max_events=1, reuse=5))
    )
    assert sorted(found["primary"]) == list(range(5))
    assert found["time"] * C == pytest.approx(0.3, rel=1e-3)


def test_events_have_the_same_bits_on_any_layout_and_across_a_restart(tmp_path):
    ball = volume("target", "sphere", material="Pb", center=[0, 0, 0], radius=0.05)
    saving = score("chk", "Full", format="checkpoint", intervals=1)
    text = from_file(EVENTS, ball, saving, {"transport.batch_size": 10, "rapidity.backend": "cpu"}, reuse=20)
    whole = report(run(text, "transport.lanes=1"))
    run(text, "source.reuse=10", folder=tmp_path, ranks=2)
    assert report(run(text, "--resume", folder=tmp_path, threads=2)) == whole
    assert abs(whole["imbalance"]) < 1e-11


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("P 6 -2 11", "P 6 -2 211", "PDG code 211"),
        ("P 6 -2", "P 6 -7", "lacks vertex -7"),
        ("P 7 5", "P 7 7", "its own ancestor"),
        ("P 2 -1 22 0 0 7.0 7.0 0 1\n", "", "has 1 of its 2 particles"),
        ("0.03 0 0.04", "0,03 0 0.04", "line 12 has"),
        ("0.03 0 0.04", "300 0 0.04", "the limit is 100000 MeV"),
        ("W 3.0", "W -3.0", "a weight of -3"),
        ("MEV CM", "KEV CM", "GEV or MEV"),
        ("Asciiv3-START", "IO_GenEvent-START", "HepMC2"),
    ],
)
def test_a_bad_hepmc_file_is_refused(old, new, message, tmp_path):
    (tmp_path / "bad.hepmc").write_text(EVENTS.read_text().replace(old, new))
    assert message in refused(from_file("bad.hepmc"), folder=tmp_path)


HEADER = """$IAEA_INDEX:
7   // a test
$TITLE:
Three particles, 6 MV
$FILE_TYPE:
0
$RECORD_CONTENTS:
    1     // X is stored ?
    1     // Y is stored ?
    0     // Z is stored ?
    1     // U is stored ?
    1     // V is stored ?
    1     // W is stored ?
    1     // Weight is stored ?
    1     // Extra floats stored ?
    1     // Extra longs stored ?
    3     // ZLAST
    1     // Incremental history number

$RECORD_CONSTANT:
   26.5     /* Constant Z,
   in cm */
$RECORD_LENGTH:
33
$BYTE_ORDER:
1234
$ORIG_HISTORIES:
1000
$PARTICLES:
4
"""
RECORDS = [
    (1, -2.0, 1, 2, 0.6, 0, 0.5),
    (-2, 3.0, -1, 0, 0, 0.8, 2),
    (3, -0.5, 0, 0, 0, 0, 1),
    (4, -1.0, 0, 0, 0, 0, 1),
]


def phase_space(folder, header=HEADER, order="<", **keys):
    (folder / "linac.IAEAheader").write_text(header)
    (folder / "linac.IAEAphsp").write_bytes(
        b"".join(struct.pack(f"{order}b7fi", *row, 9.0, 1) for row in RECORDS)
    )
    return from_file("linac.IAEAphsp", **keys)


@pytest.mark.parametrize(("order", "code"), [("<", "1234"), (">", "4321")])
def test_a_phase_space_is_read(order, code, tmp_path):
    result = run(
        phase_space(tmp_path, HEADER.replace("1234", code), order, skip_other_particles=1), folder=tmp_path
    )
    photon, electron, positron = (particles(result, kind) for kind in KINDS)
    assert_started(photon, 0, [0.01, 0.02, 0.265], [0.6, 0, 0.8], 2)
    assert_started(electron, 0, [-0.01, 0, 0.265], [0, 0.8, -0.6], 3)
    assert_started(positron, 0, [0, 0, 0.265], [0, 0, 1], 0.5)
    assert [each["weight"][0] for each in (photon, electron, positron)] == pytest.approx([0.5, 2, 1])
    assert "1 of the file's 4 particles are left out" in result.output
    assert "1000 original histories" in result.output


def test_an_unknown_number_of_histories_is_not_reported(tmp_path):
    header = HEADER.replace("\n1000\n", f"\n{2**64 - 1}\n")
    assert (
        "histories" not in run(phase_space(tmp_path, header, skip_other_particles=1), folder=tmp_path).output
    )


def test_a_phase_space_is_turned_and_shifted(tmp_path):
    result = run(
        phase_space(tmp_path, max_events=1, direction=[1, 0, 0], shift=[-0.5, 0, 0]), folder=tmp_path
    )
    assert_started(particles(result, "photon"), 0, [-0.235, 0.02, -0.01], [0.8, 0, -0.6], 2)
    assert "250 original histories" in result.output


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\n33", "\n29", "makes 33 bytes"),
        ("\n4\n", "\n5\n", "ends after 4 of the 5"),
        ("\n4\n", "\n3\n", "more than the 3"),
        ("26.5", "", "needs 1 values in $RECORD_CONSTANT"),
        ("26.5", "26,5", "a comma"),
        ("$BYTE_ORDER:", "$OTHER:", "lacks $BYTE_ORDER"),
    ],
)
def test_a_bad_phase_space_is_refused(old, new, message, tmp_path):
    assert message in refused(
        phase_space(tmp_path, HEADER.replace(old, new), skip_other_particles=1), folder=tmp_path
    )


def test_a_neutron_is_not_left_out_in_silence(tmp_path):
    assert "source.skip_other_particles = 1" in refused(phase_space(tmp_path), folder=tmp_path)


@pytest.mark.parametrize("dims", [1, 2])
def test_a_dump_of_fewer_dimensions_needs_a_depth(dims, tmp_path):
    electrons = species("e", lattice([2] * dims, 1e20), drifting([0, 0, 20]))
    plasma = run(deck(Grid((16,) * dims).setup(0), electrons, output(1, "Ex")), folder=tmp_path)
    per_depth = plasma.last_dump().species["e"]["weighting"].sum()
    text = from_file(tmp_path / "diags/diag", slab("vacuum", 1e3, 1e3), escaping())
    assert f"comes from a {dims}D run" in refused(text)
    assert report(run(text, "source.particles_per_shot=5"))["particles_per_shot"] == 5
    result = run(text, "source.depth=0.01")
    assert report(result)["particles_per_shot"] == pytest.approx(per_depth * 0.01 ** (3 - dims))
    assert particles(result, "electron")["position"][:, 1].std() == pytest.approx(0.01 / 12**0.5, rel=0.1)
