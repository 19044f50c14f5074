"""Finding the series of dumps and the tables under a run's folder."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from .balance import find_balance
from .black_holes import Reader, find_readers
from .dumps import open_dump
from .errors import PlotError, unknown
from .fields import HISTOGRAM, magnitudes
from .particles import Species
from .scores import find_scores
from .tables import Table

DEEPEST = 4  # folders below the given one, as in diags/NAME/particles_at_zlo


@dataclass(frozen=True)
class Series:
    """What it holds is judged by its last dump."""

    name: str
    paths: dict[int, Path]  # by step, ascending
    fields: dict[str, str]  # their names in a dump; a 2D histogram goes by its diagnostic's
    species: dict[str, list[str]]  # with their variables

    @staticmethod
    def of(name: str, paths: dict[int, Path]) -> "Series":
        with open_dump(paths[max(paths)]) as dump:
            species = {kind: list(Species(dump, kind).variables()) for kind in dump.species}
            records = [*dump.fields, *magnitudes(list(dump.fields))]
        fields = {Path(name).name if record == HISTOGRAM else record: record for record in records}
        return Series(name, dict(sorted(paths.items())), fields, species)

    def describe_steps(self) -> str:
        steps = [str(step) for step in self.paths]
        return " ".join(steps if len(steps) <= 8 else [*steps[:3], "...", *steps[-2:]])


@dataclass(frozen=True)
class Results:
    series: list[Series]  # in order of precedence
    tables: dict[str, Table]
    readers: dict[str, Reader]

    def only(self, name: str) -> "Results":
        chosen = [series for series in self.series if series.name == name]
        if not chosen:
            raise unknown(name, "a diagnostic with dumps", [series.name for series in self.series])
        return Results(chosen, self.tables, self.readers)

    def listing(self) -> str:
        lines = []
        for series in self.series:
            lines.append(f"Dumps of {series.name}: steps {series.describe_steps()}")
            lines += [f"  fields: {' '.join(series.fields)}"] if series.fields else []
            lines += [f"  {name}: {' '.join(variables)}" for name, variables in series.species.items()]
        lines += ["Tables"] if self.tables else []
        for name, table in self.tables.items():
            lines.append(
                f"  {name}: {f'{len(table.units)} bins' if table.is_histogram else ' '.join(table.units)}"
            )
        lines += [f"Curves: {' '.join(self.readers)}"] if self.readers else []
        return "\n".join(lines)


def _precedence(series: Series) -> tuple[int, int]:
    """Full diagnostics before the folders of absorbed particles, and whole dumps before samples."""
    return series.name.count("/"), -series.paths[max(series.paths)].stat().st_size


def find_results(folder: Path) -> Results:
    """`folder` is a run's, its diags/, or any below. Links are followed, and earlier results left out."""
    if not folder.is_dir():
        raise PlotError(
            f"{folder} is not a folder. The first argument is the run's folder, such as . or diags."
        )
    root = folder / "diags" if (folder / "diags").is_dir() else folder
    series, tables, readers = [], {}, {}
    for top, below, files in os.walk(root, followlinks=True):
        place = Path(top).relative_to(root)
        below[:] = sorted(
            n for n in below if len(place.parts) < DEEPEST and not re.match(r"earlier-\d+$|\.", n)
        )
        readers.update(find_readers(Path(top)) | find_scores(Path(top)) | find_balance(Path(top)))
        matches = (re.fullmatch(r"openpmd_(\d+)\.h5", file) for file in files)
        if paths := {int(match[1]): Path(top, match[0]) for match in matches if match}:
            series.append(Series.of(str(place) if place.parts else root.resolve().name, paths))
        for path in (Path(top, file) for file in sorted(files)):
            if path.is_file() and os.access(path, os.R_OK) and (table := Table.find(path)):
                tables[str(place / path.stem) if path.stem in tables else path.stem] = table
    if not (series or tables or readers):
        raise PlotError(
            f"There are no dumps (openpmd_*.h5) and no tables in {root}, or up to {DEEPEST} folders below it."
        )
    return Results(sorted(series, key=_precedence), tables, readers)
