"""Writes src/transport/data/atoms.bin from public data. The README beside that file names the sources.

The layout is that of rp_atomic_data in src/transport/atoms.h.
"""

import argparse
import re
from pathlib import Path
from typing import Any

import h5py  # type: ignore[import-untyped]
import numpy as np
import periodictable  # type: ignore[import-not-found, unused-ignore]
import xraylib  # type: ignore[import-not-found, unused-ignore]
from numpy.typing import NDArray
from scipy.special import loggamma  # type: ignore[import-untyped]

Array = NDArray[np.float64]

ELEMENTS, FINE_STRUCTURE = 100, 1 / 137.035999177
MOMENTUM_TRANSFERS = 0.01 * 10 ** (np.arange(64) / 12)  # sin(theta / 2) / wavelength, per angstrom
MOTT_SPEEDS, MOTT_SINES = np.linspace(0.1, 1, 16), np.linspace(0, 1, 21)
ELEMENT = np.dtype(
    [
        ("symbol", "S4"),
        ("weight", "<f4"),
        ("density", "<f4"),
        ("excitation", "<f4"),
        ("k_edge", "<f4"),
        ("photons", "<f4", (144, 5)),
        ("shells", "<f4", (32, 2)),
        ("form_factor", "<f4", 64),
        ("bremsstrahlung", "<f4", (57, 30)),
        ("mott", "<f4", (2, 16, 21)),
    ]
)
COMPOUND = np.dtype([("name", "S48"), ("density", "<f4"), ("parts", "<f4", (16, 2))])


def mott_ratios(charge: int, beta: float) -> Array:
    """Mott's cross section over Rutherford's, for an electron (Sherman, Phys. Rev. 103, 1601, 1956)."""
    coupling, k = charge * FINE_STRUCTURE, np.arange(1, 300)
    q = coupling / beta

    def phase(order: Any) -> Any:
        return np.exp(-1j * np.pi * order + loggamma(order - 1j * q) - loggamma(order + 1j * q)) / (
            order + 1j * q
        )

    d = np.concatenate([[0], phase(k) - phase(np.sqrt(k**2 - coupling**2))])
    sines = np.minimum(MOTT_SINES[1:], 0.999)
    cosines = 1 - 2 * sines**2

    def series(power: int, sign: int) -> Any:
        n = np.arange(len(d) - 1)
        terms = (-1.0) ** n * (n**power * d[:-1] + sign * (n + 1) ** power * d[1:])
        for _ in range(2):  # each factor of 1 - cos(theta) makes the terms fall faster
            n = np.arange(len(terms) - 1)
            terms = terms[:-1] - (n + 1) / (2 * n + 3) * terms[1:] - n / (2 * n - 1) * np.roll(terms, 1)[:-1]
        return 0.5j * np.polynomial.legendre.legval(cosines, terms) / (1 - cosines) ** 2

    coulomb = 0.5j * np.exp(loggamma(1 - 1j * q) - loggamma(1 + 1j * q) + 2j * q * np.log(sines))
    f, g = coulomb + series(1, 1), -1j * q * (1 / sines**2 - 1) * coulomb + series(2, -1)
    ratios = 4 * sines**2 * ((1 - beta**2) * abs(f) ** 2 + sines**2 / (1 - sines**2) * abs(g / q) ** 2)
    return np.concatenate([[1.0], ratios])


def photon_rows(block: str) -> Array:
    """MeV, and Rayleigh, Compton, photoelectric and pair in cm^2/g. An edge has two rows."""
    rows = np.loadtxt(block.splitlines()[1:])[:, [0, 1, 2, 4, 5]] * [1e-3, 1, 1, 1, 1]
    return np.asarray(rows[rows[:, 0] > 4.9e-4])


def convert_element(z: int, element: Any, photons: Array, shells: Any) -> None:
    element["symbol"], element["weight"] = periodictable.elements[z].symbol, periodictable.elements[z].mass
    element["density"] = xraylib.ElementDensity(z) if z <= 98 else 0
    element["excitation"] = 1e-6 * shells.attrs["I"]
    element["k_edge"] = 1e-3 * xraylib.EdgeEnergy(z, xraylib.K_SHELL)
    element["photons"][: len(photons)] = photons
    counts = shells["num_electrons"][()]
    element["shells"][: len(counts)] = np.transpose([counts, 1e-6 * shells["ionization_energy"][()]])
    element["form_factor"] = [xraylib.FF_Rayl(min(z, 98), x) * z / min(z, 98) for x in MOMENTUM_TRANSFERS]
    element["mott"] = [[mott_ratios(sign * z, beta) for beta in MOTT_SPEEDS] for sign in (1, -1)]


def convert_compounds() -> NDArray[Any]:
    names = xraylib.GetCompoundDataNISTList()
    compounds = np.zeros(len(names), COMPOUND)
    for name, compound in zip(names, compounds, strict=True):
        found = xraylib.GetCompoundDataNISTByName(name)
        compound["name"], compound["density"] = re.sub(r"\W+", "_", name.lower()).strip("_"), found["density"]
        compound["parts"][: found["nElements"]] = np.transpose([found["Elements"], found["massFractions"]])
    return compounds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "XCOM_CrossSections.dat", "BREMX.DAT", "density_effect.h5":
        parser.add_argument(name.partition(".")[0].lower(), type=Path, metavar=name)
    args = parser.parse_args()
    numbers = np.array(args.bremx.read_text().split("SEP 84.")[1].rstrip("\x1a\r\n ").split()[2:], float)
    blocks = args.xcom_crosssections.read_text().split("#S ")[1:]
    elements = np.zeros(ELEMENTS, ELEMENT)
    elements["bremsstrahlung"] = numbers[57 + 30 :].reshape(ELEMENTS, 57, 30)
    with h5py.File(args.density_effect) as shells:
        for z in range(1, ELEMENTS + 1):
            convert_element(z, elements[z - 1], photon_rows(blocks[z - 1]), shells[f"{z:03}"])
    parts = numbers[: 57 + 30].astype("<f4"), elements, convert_compounds()
    (Path(__file__).parents[1] / "src/transport/data/atoms.bin").write_bytes(
        b"".join(part.tobytes() for part in parts)
    )


if __name__ == "__main__":
    main()
