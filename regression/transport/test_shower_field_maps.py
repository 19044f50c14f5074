"""Magnetic fields from files. A field that is linear along each axis is interpolated without error."""

import itertools

import h5py
import numpy as np
import pytest

from decks import deck
from harness import generator, refused, run
from showers import beam, escaping, particles, slab

AXES = np.linspace(-0.06, 0.06, 4), np.linspace(-0.06, 0.06, 3), np.linspace(0, 0.1, 6)
FUNCTIONS = "2*y + 9*y*z", "0.1 + 2*x", "0.3 - 5*x*y"


def field_at(x, y, z):
    return 2 * y + 9 * y * z, 0.1 + 2 * x, 0.3 - 5 * x * y


def rows(unit=1.0):
    points = generator().permutation(list(itertools.product(*AXES)))
    return [[*(point / unit), *field_at(*point)] for point in points]


def text_of(table, separator=" ", end="\n"):
    return "".join(separator.join(f"{value:.9g}" for value in row) + end for row in table)


def magnet(thickness=0.1, **keys):
    source = beam("electron", 50, 16, sigma=[5e-3, 5e-3])
    return deck(source, slab("vacuum", thickness, field_step=1e-3, **keys), escaping())


def momenta(text):
    return particles(run(text), "electron")["momentum"]


def expected():
    return momenta(
        magnet(**{f"B{axis}_function(x,y,z)": each for axis, each in zip("xyz", FUNCTIONS, strict=True)})
    )


@pytest.mark.parametrize(
    ("start", "separator", "end", "unit"),
    [("", " ", "\n", "m"), ("\ufeff# x,y,z,Bx,By,Bz\r\n", ",", "\r\n", "mm"), ("\n", "\t", "\t\n", "cm")],
)
def test_a_table_bends_as_its_formula_does(tmp_path, start, separator, end, unit):
    path = tmp_path / "map.txt"
    path.write_bytes((start + text_of(rows({"m": 1, "cm": 1e-2, "mm": 1e-3}[unit]), separator, end)).encode())
    found = momenta(magnet(field_file=str(path), field_file_unit=unit))
    assert np.abs(found[:, 0]).mean() > 1
    assert found == pytest.approx(expected(), abs=1e-5)


def test_an_openpmd_mesh_does_too_and_has_no_field_beyond_it(tmp_path):
    with h5py.File(tmp_path / "map.h5", "w") as file:
        file.attrs.update(openPMD="1.1.0", basePath="/data/%T/", meshesPath="meshes/")
        mesh = file.create_group("data/0/meshes/B")
        mesh.attrs.update(
            geometry="cartesian",
            dataOrder="C",
            axisLabels=np.array([b"z", b"x", b"y"]),
            gridSpacing=[AXES[i][1] - AXES[i][0] for i in (2, 0, 1)],
            gridGlobalOffset=[AXES[i][0] for i in (2, 0, 1)],
            gridUnitSI=1.0,
        )
        for axis, values in zip("xyz", field_at(*np.meshgrid(*AXES, indexing="ij")), strict=True):
            mesh[axis] = 1e4 * values.transpose(2, 0, 1)
            mesh[axis].attrs.update(unitSI=1e-4, position=[0.0, 0.0, 0.0])
    path, theirs = str(tmp_path / "map.h5"), expected()
    assert momenta(magnet(field_file=path)) == pytest.approx(theirs, abs=1e-5)
    # Half a step of 1 mm in 0.2 T gives 0.03 MeV/c.
    assert momenta(magnet(0.15, field_file=path)) == pytest.approx(theirs, abs=0.03)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda table: table[1:], "do not fill a regular grid"),
        (lambda table: [row for row in table if row[2] != AXES[2][1]], "evenly spaced"),
        (lambda table: [row for row in table if row[2] == 0], "two values of z"),
        (lambda table: [row[:5] for row in table], "line 1"),
        (lambda table: [[*row[:5], 1e9] for row in table], "at most 1e+06 T"),
        (lambda _: [], "two values of x"),
    ],
)
def test_a_faulty_table_is_refused_with_the_cause(tmp_path, spoil, cause):
    (tmp_path / "map.txt").write_text(text_of(spoil(rows())))
    assert cause in refused(magnet(field_file=str(tmp_path / "map.txt"), field_file_unit="m"))


def test_a_mutated_table_is_read_or_refused(tmp_path):
    random, sound = generator(), text_of(rows()).split(" ")
    for _ in range(12):
        words = list(sound)
        for place in random.integers(len(words), size=2):
            words[place] = random.choice(
                ["", "nan", "1e308", "-1e308", "0", "1e-320", "\n", ";", "\0", "0.02"]
            )
        (tmp_path / "map.txt").write_text(" ".join(words))
        done = run(magnet(field_file=str(tmp_path / "map.txt"), field_file_unit="m"), "--check", code=None)
        assert done.code in {0, 2}


@pytest.mark.parametrize(
    "heading", ["x,y,z,Bx,By,Bz\n", "% Length unit: m\n% x y z mf.Bx (T) mf.By (T) mf.Bz (T)\n"]
)
def test_a_table_may_have_headings_and_lie_beside_the_deck(tmp_path, heading):
    (tmp_path / "map.csv").write_text(heading + text_of(rows(), ","))
    (tmp_path / "deck").write_text(magnet(field_file="map.csv", field_file_unit="m"))
    assert momenta(tmp_path / "deck") == pytest.approx(expected(), abs=1e-5)


@pytest.mark.parametrize(
    ("heading", "cause"),
    [
        ("% Length unit: mm", "names mm"),
        ("x y z Bx[mT] By Bz", "names mT"),
        ("z y x Bz By Bx", "columns must be"),
    ],
)
def test_a_heading_that_contradicts_the_deck_is_refused(tmp_path, heading, cause):
    (tmp_path / "map.txt").write_text(f"{heading}\n{text_of(rows())}")
    assert cause in refused(magnet(field_file=str(tmp_path / "map.txt"), field_file_unit="m"))
