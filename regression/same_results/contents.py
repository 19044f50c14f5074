"""Everything that a run wrote, as named arrays, and how two such sets differ."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py  # type: ignore[import-untyped]
import numpy as np
from numpy.typing import NDArray

Contents = dict[str, NDArray[Any]]

# Attributes and JSON members that tell when, how fast or by which build a file was written.
VOLATILE = {"date", "softwareVersion", "softwareDependencies", "machine", "seconds"}


def _lines(text: str) -> NDArray[Any]:
    """The order in which the program reads a deck's keys is no result."""
    return np.array(sorted(text.splitlines()))


def _hdf5(node: Any) -> Iterator[tuple[str, Any]]:
    yield from ((f"{node.name}@{key}", node.attrs[key]) for key in node.attrs if key not in VOLATILE)
    if isinstance(node, h5py.Group):
        yield node.name, ()
        for child in node.values():
            yield from _hdf5(child)
    elif node.name == "/settings":
        yield node.name, _lines(node[()].tobytes().decode())
    elif node.name == "/outputs":  # the length and checksum of a JSON file depend on the times in it
        yield node.name, _lines(re.sub(r"\d+ \w+ (?=\S+\.json)", "", node[()].tobytes().decode()))
    else:
        yield node.name, node[()]


def _json(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key in sorted(value.keys() - VOLATILE):
            yield from _json(f"{name}/{key}", value[key])
    elif isinstance(value, list) and not all(isinstance(item, int | float) for item in value):
        for index, item in enumerate(value):
            yield from _json(f"{name}/{index}", item)
    else:
        yield name, _lines(value) if isinstance(value, str) else str(value) if value is None else value


def _table(text: str) -> Iterator[tuple[str, Any]]:
    """The numbers tell how large a difference is, and the text finds any other."""
    numbers = []
    for word in text.replace(",", " ").split():
        try:
            numbers.append(float(word))
        except ValueError:
            continue
    yield from (("numbers", numbers), ("text", np.frombuffer(text.encode(), np.uint8)))


def _items(path: Path) -> Iterator[tuple[str, Any]]:
    if path.suffix == ".h5":
        with h5py.File(path) as file:
            yield from _hdf5(file)
    elif path.suffix == ".json":
        yield from _json("", json.loads(path.read_text()))
    elif path.suffix in (".txt", ".csv"):
        yield from _table(path.read_text())
    elif path.name != "manifest":  # its checksums cover the version
        yield "bytes", np.fromfile(path, np.uint8)


def read(folder: Path) -> Contents:
    """Checkpoints come first: they hold the state itself, from which all other output follows."""
    files = [path for path in folder.glob("diags/**/*") if path.is_file() and not path.name.startswith(".")]
    return {
        f"{path.relative_to(folder)} {name}": np.asarray(value)
        for path in sorted(files, key=lambda path: (path.name != "state.h5", path))
        for name, value in _items(path)
    }


def _is_same(old: NDArray[Any] | None, new: NDArray[Any] | None) -> bool:
    if old is None or new is None or (old.shape, old.dtype) != (new.shape, new.dtype):
        return False
    return bool(old.tolist() == new.tolist() if old.dtype == object else old.tobytes() == new.tobytes())


def _relative_difference(old: NDArray[Any] | None, new: NDArray[Any] | None) -> float | None:
    """max |new - old| / max |old, new| over an array of reals; None for other arrays."""
    if old is None or new is None or old.shape != new.shape or not old.dtype.kind == new.dtype.kind == "f":
        return None
    with np.errstate(all="ignore"):
        change, scale = np.nan_to_num(abs(new - old)), np.nan_to_num(np.maximum(abs(old), abs(new)))
        return float(change.max() / scale.max()) if change.any() else 0.0


def _describe(old: NDArray[Any] | None, new: NDArray[Any] | None) -> str:
    if old is None or new is None:
        return "is new" if old is None else "is missing"
    if (relative := _relative_difference(old, new)) is not None:
        return f"differs by {relative:.1e} of its largest value"
    if old.dtype.kind == new.dtype.kind == "U":
        only_old, only_new = np.setdiff1d(old, new)[:3].tolist(), np.setdiff1d(new, old)[:3].tolist()
        return f"has {only_new} in place of {only_old}"
    if (old.shape, old.dtype) != (new.shape, new.dtype):
        return f"is {new.dtype}{list(new.shape)}, not {old.dtype}{list(old.shape)}"
    return f"is {new}, not {old}" if old.size < 4 else f"differs in {np.count_nonzero(old != new)} values"


def difference(old: Contents, new: Contents) -> str:
    """Empty if there is none. It names the first array that differs, and the one that differs most."""
    pairs = {name: (old.get(name), new.get(name)) for name in old | new}
    differing = [name for name, pair in pairs.items() if not _is_same(*pair)]
    if not differing:
        return ""
    most = max(differing, key=lambda name: _relative_difference(*pairs[name]) or 0)
    named = "".join(
        f"\n     {name} {_describe(*pairs[name])}" for name in dict.fromkeys([differing[0], most])
    )
    return f"{len(differing)} of {len(pairs)} arrays differ{named}"
