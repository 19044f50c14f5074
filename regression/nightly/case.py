"""Finding and selecting cases. A folder holds a case.py, whose list CASES has one or more of them."""

import importlib.util
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from nightly.trial import Trial

Size = Literal["small", "medium", "large"]
SIZES = ("small", "medium", "large")
OWN_CASES = Path(__file__).with_name("cases")


@dataclass(frozen=True)
class Case:
    check: Callable[["Trial"], None]
    size: Size
    minutes: float  # the time limit
    variant: str = ""  # tells a folder's cases apart: FOLDER.VARIANT
    needs_gpu: bool = False
    for_developers: bool = False

    def __post_init__(self) -> None:
        if self.size not in SIZES or not self.minutes > 0:
            raise ValueError(f"a case needs one of the sizes {', '.join(SIZES)}, and minutes above 0")


@dataclass(frozen=True)
class Entry:
    name: str
    summary: str
    source: Path
    case: Case


def load(source: Path) -> list[Entry]:
    folder = source.parent.name
    spec = importlib.util.spec_from_file_location(f"case_{folder}", source)
    assert spec
    assert spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    if not module.CASES:
        raise ValueError("CASES is empty")
    summary = (module.__doc__ or "").partition("\n")[0]
    return [Entry(".".join(filter(None, (folder, c.variant))), summary, source, c) for c in module.CASES]


def load_or_blame(source: Path) -> list[Entry]:
    """A file that cannot be loaded is one case, which fails when it is run, and does not stop the others."""
    try:
        return load(source)
    except Exception as error:
        summary = f"Cannot be loaded: {error!r}"
        return [Entry(source.parent.name, summary, source, Case(lambda _: None, "small", minutes=1))]


def discover(folders: Iterable[Path]) -> list[Entry]:
    """Small cases come first, so that a night that is cut short has still tried much."""
    sources = [source for folder in folders for source in sorted(folder.glob("*/case.py"))]
    entries = [entry for source in sources for entry in load_or_blame(source)]
    names = [entry.name for entry in entries]
    for name in names:
        if names.count(name) > 1:
            raise LookupError(f"two cases are called '{name}'")
    return sorted(entries, key=lambda entry: SIZES.index(entry.case.size))


def matches(name: str, pattern: str) -> bool:
    return name == pattern or fnmatchcase(name, pattern) or fnmatchcase(name, f"{pattern}.*")


def select(
    entries: list[Entry], wanted: list[str], unwanted: list[str], size: str, developer: bool
) -> list[Entry]:
    for pattern in wanted + unwanted:
        if not any(matches(entry.name, pattern) for entry in entries):
            raise LookupError(f"no case is called '{pattern}'; see --list")
    chosen = [
        entry
        for entry in entries
        if any(matches(entry.name, pattern) for pattern in wanted or ["*"])
        and not any(matches(entry.name, pattern) for pattern in unwanted)
        and SIZES.index(entry.case.size) <= SIZES.index(size)
        and (developer or not entry.case.for_developers)
    ]
    if not chosen:
        raise LookupError("no case is left to run; see --size, --skip and --developer")
    return chosen
