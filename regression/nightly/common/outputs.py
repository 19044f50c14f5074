"""Comparing everything that two runs wrote, bit for bit."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py  # type: ignore[import-untyped]
import numpy as np
from numpy.typing import NDArray

import harness
from nightly.results import Plot
from nightly.trial import Run, Trial

Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Comparison:
    file: str
    values: int
    differing: int
    first: str  # the first array that differs


def result_files(run: Run) -> set[Path]:
    """Dumps and tables, but for those that a restart has moved aside."""
    diags = Path(run.folder, "diags")
    paths = (*diags.rglob("openpmd_*.h5"), *diags.glob("reducedfiles/*.txt"))
    return {path.relative_to(diags) for path in paths if not path.parent.name.startswith("earlier-")}


def arrays(path: Path) -> Arrays:
    if not path.exists():
        return {}
    if path.suffix == ".txt":
        return {"words": np.array(path.read_text().split())}
    if "reducedfiles" in path.parts[-3:]:
        return histogram(path)
    dump = harness.read_dump(path)
    particles = {f"{name}/{key}": data for name, group in dump.species.items() for key, data in group.items()}
    return {"time": np.array([dump.time]), **dump.fields, **particles}


def histogram(path: Path) -> Arrays:
    with h5py.File(path) as file:
        (iteration,) = file["data"].values()
        return {"bins": iteration[file.attrs["meshesPath"].decode() + "data"][()]}


def count_differing(ours: NDArray[Any] | None, theirs: NDArray[Any] | None) -> int:
    if ours is None or theirs is None or ours.shape != theirs.shape:
        return max(1, *(array.size for array in (ours, theirs) if array is not None))
    if ours.dtype == np.float64:  # or -0 would equal 0
        ours, theirs = ours.view(np.int64), theirs.view(np.int64)
    return int(np.count_nonzero(ours != theirs))


def compare(run: Run, reference: Run) -> list[Comparison]:
    comparisons = []
    for file in sorted(result_files(run) | result_files(reference)):
        ours, theirs = (arrays(each.folder / "diags" / file) for each in (run, reference))
        counts = {name: count_differing(ours.get(name), theirs.get(name)) for name in ours | theirs}
        first = next((name for name, count in counts.items() if count), "")
        values = sum(array.size for array in (ours | theirs).values())
        comparisons.append(Comparison(str(file), values, sum(counts.values()), first))
    assert comparisons, "the runs wrote nothing to compare"
    return comparisons


def first_difference(comparisons: list[Comparison]) -> str:
    """Empty if there is none."""
    return next((f"{c.first} of {c.file} differs" for c in comparisons if c.differing), "")


def check_same_bits(trial: Trial, title: str, run: Run, reference: Run) -> None:
    comparisons = compare(run, reference)
    plot = Plot("file", "values", log=True)
    plot.add("compared", np.arange(len(comparisons)) + 1, [c.values for c in comparisons], "points")
    differing = [(number, c.differing) for number, c in enumerate(comparisons, 1) if c.differing]
    x, y = np.reshape(differing, (-1, 2)).T
    plot.add("differing", x, y, "failures")
    same = f"all {sum(c.values for c in comparisons):,} values of {len(comparisons)} files are the same"
    details = "".join(
        f"{n:4}{c.differing:10} of {c.values:<10}{c.file}\n" for n, c in enumerate(comparisons, 1)
    )
    trial.record(title, not differing, first_difference(comparisons) or same, plot, details)
