"""tools/plot: the numbers that reach the picture, its labels, its files and its errors."""

import sys

import numpy as np
import pytest
from PIL import Image

import showers
from decks import (
    FIELD_ENERGY,
    M_E,
    PARTICLE_ENERGY,
    Q_E,
    UNEVEN_CELLS,
    C,
    Grid,
    deck,
    drifting,
    initial_field,
    lattice,
    output,
    species,
)
from harness import ROOT, run

sys.path.insert(0, str(ROOT / "tools"))
from plotting import figure, particles
from plotting.__main__ import main
from plotting.dumps import open_dump
from plotting.layers import Choices
from plotting.results import find_results
from plotting.subjects import parse_subject

DENSITY, U = 1e20, 0.75  # gamma is 1.25
SLOPES = {"x": 1e9, "y": 2e9, "z": 4e9}  # of Ez, in V/m^2


def simulate(dims):
    grid = Grid(UNEVEN_CELLS[dims], walls=dims == 1)
    loading = lattice([2] * dims, DENSITY) | drifting([0, 0, U])
    ramp = initial_field("E", ["0", "0", "+".join(f"{SLOPES[axis]}*{axis}" for axis in grid.axes)])
    plasma = species("electrons", loading), species("ions", loading, kind="proton")
    return grid, run(
        deck(grid.setup(2), ramp, *plasma, output(1, "Ex Ey Ez rho_ions"), FIELD_ENERGY, PARTICLE_ENERGY)
    )


@pytest.fixture(scope="module")
def runs():
    return {dims: simulate(dims) for dims in UNEVEN_CELLS}


@pytest.fixture
def panels(runs, monkeypatch, tmp_path):
    """Runs the tool on step 0, and returns the figure's axes in place of writing it."""
    figures = []
    monkeypatch.setattr(figure.Figure, "savefig", lambda self, _: figures.append(self))
    monkeypatch.setattr(particles, "CHUNK", 5000)
    monkeypatch.chdir(tmp_path)

    def draw(dims, *words):
        assert main([str(runs[dims][1].folder), "--step", "0", *words]) == 0
        return figures[-1].axes

    return draw


def colour_label(axes):
    return axes.images[0].colorbar.ax.get_ylabel()


def test_a_slice_shows_the_field_at_its_coordinates(runs, panels):
    grid = runs[3][0]
    plane, line = panels(3, "Ez@y=9.1um", "Ez@x=2e-6,y=9.1um", "--range", "z=0:7um")
    assert (plane.get_xlabel(), plane.get_ylabel()) == ("$z$ (µm)", "$x$ (µm)")
    assert (colour_label(plane), line.get_ylabel()) == ("$E_z$ (kV/m)", "$E_z$ (kV/m)")
    assert plane.get_xlim() == pytest.approx((0, 7))
    values, (left, right, bottom, top) = plane.images[0].get_array(), plane.images[0].get_extent()
    assert values.shape == (grid.cells[0], 5)
    x = bottom + (np.arange(values.shape[0])[:, None] + 0.5) * (top - bottom) / values.shape[0]
    z = left + (np.arange(values.shape[1]) + 0.5) * (right - left) / values.shape[1]
    # In kV/m and µm. The last cell along x is averaged across the periodic seam.
    np.testing.assert_allclose(values[:-1], (x + 2 * 9.1 + 4 * z)[:-1], rtol=1e-12)
    np.testing.assert_allclose(
        line.lines[0].get_ydata(), 2 + 2 * 9.1 + 4 * line.lines[0].get_xdata(), rtol=1e-12
    )


@pytest.mark.parametrize("dims", [2, 3])
def test_densities_from_particles_and_from_charge(panels, dims):
    for axes in panels(dims, "electrons", "ions"):
        power = {"10²⁰": 1e20, "10¹⁹": 1e19}[colour_label(axes).split("(")[1].split()[0]]
        np.testing.assert_allclose(axes.images[0].get_array() * power, DENSITY, rtol=1e-12)


def test_a_spectrum_holds_the_charge_at_its_energy(runs, panels):
    (axes,) = panels(3, "electrons:energy", "--range", "energy=0:200keV", "--bins", "100", "--linear")
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("kinetic energy (keV)", "charge (fC/keV)")
    energy, charge = axes.lines[0].get_data()
    assert abs(energy[charge.argmax()] - 0.25 * M_E * C**2 / Q_E / 1e3) < 1
    assert 2 * charge.sum() * 1e-15 == pytest.approx(
        Q_E * DENSITY * runs[3][0].length.prod(), rel=1e-12, abs=0
    )


@pytest.mark.parametrize(
    ("keys", "remark", "noise"),
    [
        ({}, "", 1e-12),
        ({"uniform_stride": 7}, " (scaled up from 1 in 7)", 1e-3),
        ({"uniform_stride": 3, "random_fraction": 0.5}, " (scaled up from 1 in 6)", 0.05),
        ({"plot_filter_function(t,x,y,z,ux,uy,uz)": "uz>0"}, " (filtered)", 1e-12),
    ],
)
def test_a_sample_has_the_charge_of_its_species_and_names_its_diagnostic(keys, remark, noise, monkeypatch):
    grid, figures = Grid((64,)), []
    monkeypatch.setattr(figure.Figure, "savefig", lambda self, _: figures.append(self))
    plasma = species("e", lattice([1000], DENSITY), drifting([0, 0, U]))
    sample = {f"track.e.{key}": value for key, value in keys.items()}
    result = run(deck(grid.setup(0), plasma, output(1, "Ex", name="track"), sample))
    results = find_results(result.folder)
    with open_dump(result.dump_paths("track")[0]) as dump:
        spectrum, density = (
            parse_subject(results, word, Choices()).layer_of(dump, Choices()) for word in ("e:uz", "e")
        )
    charge = spectrum.values.mean() * np.ptp(spectrum.coordinates[0].span)
    assert charge == pytest.approx(Q_E * DENSITY * grid.length[0], rel=noise, abs=0)
    assert density.values.mean() == pytest.approx(DENSITY, rel=noise)
    assert main([str(result.folder), "e:energy"]) == 0
    assert figures[0].axes[0].get_title("left") == f"track: e{remark}"


def test_a_history_shows_the_table(runs, panels):
    axes = panels(1, "field:E", "Ez+electrons", "electrons,ions:z,uz")[0]
    table = runs[1][1].table("field")
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("$t$ (fs)", "E (µJ)")
    np.testing.assert_allclose(axes.lines[0].get_data(), [table["time"] * 1e15, table["E_lev0"] * 1e6])


def test_a_mean_energy_is_in_electronvolts(panels):
    (axes,) = panels(2, "kinetic:electrons_mean+kinetic:total", "Ez")[:1]
    assert axes.get_ylabel() == "electrons_mean (keV)"
    assert axes.lines[0].get_ydata()[0] == pytest.approx(0.25 * M_E * C**2 / Q_E / 1e3, rel=1e-12)


def test_three_colour_bars_fit_into_the_picture(panels):
    (axes,) = panels(2, "electrons+Ez+ions")
    axes.figure.draw_without_rendering()
    boxes = [image.colorbar.ax.get_tightbbox() for image in axes.images]
    assert boxes[0].x1 < boxes[1].x0 < boxes[1].x1 < boxes[2].x0 < boxes[2].x1 < axes.figure.bbox.x1


def test_files(runs, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    folder = str(runs[2][1].folder)
    assert main([folder, "--dpi", "40"]) == 0
    assert "electrons: x z ux uy uz energy gamma" in capsys.readouterr().out
    assert Image.open("overview_000002.png").format == "PNG"
    assert (
        main([f"{folder}/diags/diag", "electrons+Ez", "--animate", "--dpi", "40", "--limits", "-1:2e20"]) == 0
    )
    assert Image.open("electrons+Ez.gif").n_frames == 3


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("electron", "did you mean electrons?"),
        ("Bx", "Available: Ex Ey Ez rho_ions E electrons ions field"),
        ("ions:y,uy", "Available: x z ux uy uz energy gamma"),
        ("field:J", "Available: total E B"),
        ("Ez --step 7", "diag has steps 0 1 2"),
        ("Ez@x=1mm", "outside the grid"),
        ("Ez@x=left", "not a number"),
        ("Ez+field", "must share their axes"),
        ("Ez --diag other", "Available: diag"),
        ("Ez -o a.txt", "must end in .png"),
        ("field --animate", "no steps"),
    ],
)
def test_errors_name_what_is_available(runs, tmp_path, monkeypatch, capsys, words, message):
    monkeypatch.chdir(tmp_path)
    assert main([str(runs[2][1].folder), *words.split()]) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_cut_through_a_geometry(monkeypatch, tmp_path):
    figures = []
    monkeypatch.setattr(figure.Figure, "savefig", lambda self, _: figures.append(self))
    monkeypatch.chdir(tmp_path)
    result = run(ROOT / "inputs/transport/detector", "transport.primaries=1")
    assert main([str(result.folder), "density"]) == 0
    assert figures[0].axes[0].images[0].get_array().max() == pytest.approx(8280, rel=1e-3)


def test_a_transport_runs_scores(monkeypatch, tmp_path):
    figures = []
    monkeypatch.setattr(figure.Figure, "savefig", lambda self, _: figures.append(self))
    monkeypatch.chdir(tmp_path)
    result = run(showers.busy_deck())
    assert main([str(result.folder), "target_layers", "energies:photon", "dose"]) == 0
    layers, spectrum, *rest = figures[-1].axes
    counts = showers.table(result, "energies")
    assert layers.lines[0].get_ydata()[::2] == pytest.approx(showers.table(result, "target_layers")["energy"])
    assert spectrum.lines[0].get_ydata()[::2] == pytest.approx(
        counts["photon"] / (counts["energy_hi"] - counts["energy_lo"])
    )
    assert any("Gy" in axes.get_ylabel() for each in rest for axes in (each, *each.child_axes))
    assert main([str(result.folder), "--diag", "out"]) == 0
    assert figures[-1].axes[0].get_xlabel() == "kinetic energy (MeV)"
