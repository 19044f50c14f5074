"""Writes src/transport/data/shells.bin from xraylib. The README beside that file names the sources.

The layout is that of rp_element_shells in src/transport/atoms.h. Energies are in keV until they are stored.
"""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import xraylib  # type: ignore[import-not-found, unused-ignore]

ELEMENTS, HEAVIEST_KNOWN = 100, 98  # heavier elements borrow its probabilities
SHELLS = sorted(
    (name.removesuffix("_SHELL") for name in dir(xraylib) if name.endswith("_SHELL")),
    key=lambda name: getattr(xraylib, f"{name}_SHELL"),
)
INNER, GROUPS = SHELLS[:4], ("K", "L1", "L2", "L3", "M", "N", "O", ("P", "Q"))
LINES, NO_VACANCY, HIGHEST_ENERGY = 10, 255, 299.0
PHOTON, ELECTRON = 0, 1
TRANSITION = np.dtype([("sum", "<f4"), ("energy", "<f4"), ("kind", "<u2"), ("vacancies", "u1", 2)])
INNER_SHELL = np.dtype(
    [("binding", "<f4"), ("electrons", "<f4"), ("absorption", "<f4", 18), ("transitions", TRANSITION, 20)]
)
ELEMENT = np.dtype([("inner", INNER_SHELL, 4), ("groups", "<f4", (8, 3))])

Transition = tuple[float, float, int, list[int]]  # with its own probability in place of the running sum


def look_up(function: Callable[..., float], z: int, constant: str, *more: float) -> float:
    """xraylib raises an error for a shell or a transition that an atom lacks."""
    try:
        return function(z, getattr(xraylib, constant), *more) if hasattr(xraylib, constant) else 0.0
    except ValueError:
        return 0.0


def edge(z: int, shell: str) -> float:
    return look_up(xraylib.EdgeEnergy, z, f"{shell}_SHELL")


def vacancies(*shells: str) -> list[int]:
    return ([INNER.index(shell) for shell in shells if shell in INNER] + [NO_VACANCY] * 2)[:2]


def scaled(transitions: list[Transition], total: float) -> list[Transition]:
    given = sum(each[0] for each in transitions)
    return [(each[0] * total / given, *each[1:]) for each in transitions if each[0] > 0]


def lines(z: int, shell: str) -> list[Transition]:
    """The strongest lines, which share the whole fluorescence yield."""
    known = min(z, HEAVIEST_KNOWN)
    found = [
        (
            look_up(xraylib.RadRate, known, f"{shell}{outer}_LINE"),
            edge(z, shell) - edge(z, outer),
            PHOTON,
            vacancies(outer),
        )
        for outer in SHELLS
        if outer[0] > shell[0]
    ]
    return scaled(sorted(found, reverse=True)[:LINES], look_up(xraylib.FluorYield, known, f"{shell}_SHELL"))


def coster_kronig(z: int, shell: str) -> list[Transition]:
    """Their electrons are too slow to follow."""
    known = min(z, HEAVIEST_KNOWN)
    found = [
        (look_up(xraylib.CosKronTransProb, known, f"F{shell}{to[1]}_TRANS"), 0.0, ELECTRON, vacancies(to))
        for to in INNER[INNER.index(shell) + 1 :]
    ]
    return [each for each in found if each[0] > 0]


def auger(z: int, shell: str, total: float) -> list[Transition]:
    """Transitions that differ only within the M shell, or beyond it, are merged at their mean energy."""
    merged: dict[tuple[str, ...], list[tuple[float, float]]] = defaultdict(list)
    outer = [each for each in SHELLS if each[0] > shell[0]]
    for pair in ((first, second) for first in outer for second in outer):
        rate = look_up(xraylib.AugerRate, min(z, HEAVIEST_KNOWN), f"{shell}_{''.join(pair)}_AUGER")
        names = (each if each in INNER else "M" if shell != "K" and each[0] == "M" else "X" for each in pair)
        if rate > 0:
            merged[tuple(sorted(names))].append((rate, edge(z, shell) - edge(z, pair[0]) - edge(z, pair[1])))
    found = []
    for pair_names, members in merged.items():
        rates, energies = np.transpose(members)
        found.append((rates.sum(), max(rates @ energies / rates.sum(), 0), ELECTRON, vacancies(*pair_names)))
    return scaled(sorted(found, reverse=True), total) or [(total, 0.0, ELECTRON, vacancies())]


def absorption(z: int, constant: str, binding: float) -> Any:
    """xraylib's splines are up to three times off right at an edge, so the value there is extrapolated."""
    nodes = np.array([0.5, *range(1, 18)])
    energies = np.minimum(binding * 2 ** (nodes / 2), HIGHEST_ENERGY)
    logarithms = np.log([look_up(xraylib.CS_Photo_Partial, z, constant, energy) for energy in energies])
    logarithms[0] = 2 * logarithms[0] - logarithms[1]
    return logarithms


def convert_inner_shell(z: int, shell: str, record: Any) -> None:
    known, constant = min(z, HEAVIEST_KNOWN), f"{shell}_SHELL"
    record["binding"] = 1e-3 * edge(z, shell)
    record["electrons"] = look_up(xraylib.ElectronConfig, known, constant)
    record["absorption"] = absorption(known, constant, edge(known, shell))
    found = lines(z, shell) + coster_kronig(z, shell)
    found += auger(z, shell, max(1 - sum(each[0] for each in found), 1e-6))
    sums = np.cumsum([each[0] for each in found])
    for place, (_, energy, kind, left) in enumerate(found):
        record["transitions"][place] = sums[place] / sums[-1], 1e-3 * energy, kind, left


def compton_groups(z: int) -> list[tuple[float, float, float]]:
    """Electrons, binding energy, and the peak of the Compton profile of one electron over 1 / (m c)."""
    known, groups = min(z, HEAVIEST_KNOWN), []
    for group in GROUPS:
        rows = []
        for shell in (each for each in SHELLS if each.startswith(group)):
            electrons = look_up(xraylib.ElectronConfig, known, f"{shell}_SHELL")
            # Light atoms have one profile for both subshells of an orbital.
            peaks = (
                look_up(xraylib.ComptonProfile_Partial, known, f"{each}_SHELL", 0.0)
                for each in SHELLS[SHELLS.index(shell) :: -1]
            )
            rows.append((electrons, 1e-3 * edge(z, shell), 137.036 * next(filter(None, peaks))))
        counts, bindings, heights = np.transpose(rows)
        total = counts.sum()
        groups.append((total, counts @ bindings / total, counts @ heights / total) if total else (0, 0, 0))
    return groups


def main() -> None:
    elements = np.zeros(ELEMENTS, ELEMENT)
    for z, element in enumerate(elements, 1):
        element["groups"] = compton_groups(z)
        for shell, record in zip(INNER, element["inner"], strict=True):
            if edge(z, shell) > 1:
                convert_inner_shell(z, shell, record)
    assert np.isfinite(elements["inner"]["absorption"]).all()
    (Path(__file__).parents[1] / "src/transport/data/shells.bin").write_bytes(elements.tobytes())


if __name__ == "__main__":
    main()
