"""Fails one allocation or file call on one rank of three, with injector.c, and judges how the run ends."""

import functools
import io
import json
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

import harness

LIBRARY = harness.PROGRAM.with_name("libinjector.so")
RANKS = 3
ALLOCATORS = {"malloc", "calloc", "realloc", "posix_memalign", "vasprintf", "open_memstream"}
# Until a run has called this, it does not know which results are in its way, and so may touch none.
FIRST_CALL_OF_BUILDING = "rp_backend_open"
KINDS = ("allocation", "own file call", "library's file call")
# The program's own messages, and the errors of a deck that cannot be read.
REASONS = "rapidity: error:|Input/output error|Bad file descriptor|cannot read"
# The line of a checkpoint's ledger with the checksum of a file that holds a timing.
TIMED_REPORT = rb".* diags/initial_data.json\n"
# CUDA's run-time is linked statically, and crashes if one of its own calls fails before main.
CUDA_RUNTIME = r"libcudart_static|_*cuda(rt|[A-Z])"
PATIENCE = 40  # s, for a loaded machine

Contents = dict[str, object]


@dataclass(frozen=True)
class Site:
    rank: int
    key: str
    call: str
    library: str  # "-" for the program itself
    functions: tuple[str, ...]  # the program's, innermost first
    is_before_building: bool

    @property
    def kind(self) -> str:
        return KINDS[0 if self.call in ALLOCATORS else 1 if self.library == "-" else 2]

    @property
    def loads_plugin(self) -> bool:
        """A rank that cannot load Open MPI's ROMIO takes OMPIO unnoticed. Only the timeout ends that run."""
        return self.call == "stat" and self.library.startswith("libopen-pal")

    def __str__(self) -> str:
        library = "" if self.library == "-" else f" in {self.library}"
        return f"rank {self.rank}, {self.call}{library} < {' < '.join(self.functions[:6])}"


def _arrays(source: io.BytesIO) -> Contents:
    found: Contents = {}

    def note(name: str, item: h5py.HLObject) -> None:
        if isinstance(item, h5py.Dataset):
            data = np.asarray(item[()]).tobytes()
            found[name] = re.sub(TIMED_REPORT, b"", data) if name == "outputs" else data
        found.update({f"{name}@{key}": np.asarray(value).tobytes() for key, value in item.attrs.items()})

    with h5py.File(source) as file:
        file.visititems(note)
    return found


@functools.lru_cache(maxsize=256)
def _meaning(name: str, data: bytes) -> object:
    """What a file says, apart from dates and timings."""
    if name.endswith(".h5"):
        try:
            return _arrays(io.BytesIO(data))
        except (OSError, RuntimeError, KeyError):
            return "damaged"
    if name.endswith(".json"):
        return {key: value for key, value in json.loads(data).items() if key != "seconds"}
    return re.sub(rb"(?m)^(part \d+) \w+ metadata$|^checksum \w+$", rb"\1", data)


def _results(folder: Path) -> dict[str, bytes]:
    """Hidden files and drafts are no results."""
    names = (str(path.relative_to(folder)) for path in folder.glob("diags/**/*") if path.is_file())
    return {name: (folder / name).read_bytes() for name in names if "/." not in name and ".part" not in name}


def _are_alike(name: str, one: bytes, other: bytes | None) -> bool:
    return other is not None and (one == other or _meaning(name, one) == _meaning(name, other))


def _home(name: str) -> str:
    """Where a result lay before it was moved aside."""
    return re.sub(r"earlier-\d+/", "", name)


def _function_names(offsets: set[str]) -> dict[str, str]:
    calls = [f"{int(offset, 16) - 1:x}" for offset in offsets]
    command = ["addr2line", "-f", "-e", str(harness.PROGRAM), *calls]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    return dict(zip(offsets, lines[::2], strict=True))


class Sweep:
    """The run of `arguments` in copies of the folder `start`, first without a fault and then with each."""

    def __init__(self, start: Path, library: Path, *arguments: str) -> None:
        self.start, self.library, self.arguments = start, library, arguments
        self.before = _results(start)
        self.after: dict[str, bytes] = {}
        self._sites: dict[int, list[Site]] = {}

    def run(self, folder: Path, rank: int, *overrides: str, **settings: str) -> harness.Run:
        shutil.copytree(self.start, folder, dirs_exist_ok=True)
        settings |= {"INJECT_RANK": str(rank), "INJECT_LOG": str(folder / "injected")}
        settings |= {"LD_PRELOAD": str(self.library), "OMPI_MCA_odls_base_sigkill_timeout": "0"}
        options = {"folder": folder, "ranks": RANKS, "environment": settings, "timeout": PATIENCE}
        return harness.run(Path("deck"), *self.arguments, *overrides, code=None, **options)

    def sites(self, rank: int) -> list[Site]:
        """In the order in which they are first reached."""
        if rank not in self._sites:
            self._sites[rank] = self._list_sites(rank)
        return self._sites[rank]

    def _list_sites(self, rank: int) -> list[Site]:
        with tempfile.TemporaryDirectory() as name:
            result = self.run(Path(name), rank)
            assert result.code == 0, result.output
            self.after = _results(result.folder)
            lines = [line.split() for line in (result.folder / "injected").read_text().splitlines()]
        names = _function_names({offset for line in lines for offset in line[3:]})
        stacks = [tuple(names[offset] for offset in line[3:]) for line in lines]
        building = next(i for i, stack in enumerate(stacks) if FIRST_CALL_OF_BUILDING in stack)
        sites = (Site(rank, *line[:3], stacks[i], i < building) for i, line in enumerate(lines))
        return [site for site in sites if not re.match(CUDA_RUNTIME, site.functions[0])]

    def outcome(self, site: Site, *overrides: str, reason: str = "", **settings: str) -> str:
        """Returns "failed", "untouched" or "harmless". Any other ending raises an AssertionError."""
        overrides += ("rapidity.file_timeout=3",) if site.loads_plugin else ()
        with tempfile.TemporaryDirectory() as name:
            try:
                result = self.run(Path(name), site.rank, *overrides, INJECT_SITE=site.key, **settings)
            except AssertionError as hang:
                raise AssertionError(f"{site}: {hang}") from None
            try:
                assert (result.folder / "injected").read_text(), "the site was not reached"
                assert reason in result.output, "another reason is given"
                return self._judge(site, result)
            except AssertionError as fault:
                raise AssertionError(f"{site}: {fault}\nexit code {result.code}\n{result.output}") from None

    def _judge(self, site: Site, result: harness.Run) -> str:
        found = _results(result.folder)
        if result.code == 0:
            assert site.kind != "allocation" or "rp_status_update" in site.functions, "it went unnoticed"
            self._check_complete(found)
            return "harmless"
        assert re.search(REASONS, result.output), "no reason is given"
        assert "crashed" not in result.output, "a rank crashed"
        if result.code == 2 or site.is_before_building:
            assert result.code == 1 or site.kind != "allocation", "an allocation passes for bad input"
            assert result.code in (1, 2)
            assert found == self.before, "results were touched"
            return "untouched"
        assert result.code == 1
        self._check_status(result, found)
        self._check_whole(found)
        return "failed"

    def _check_complete(self, found: dict[str, bytes]) -> None:
        wrong = [name for name, data in self.after.items() if not _are_alike(name, data, found.get(name))]
        assert not wrong, f"missing or wrong: {wrong}"
        extra = [name for name in found.keys() - self.after.keys() if "/chk" not in name]
        assert not extra, f"left over: {extra}"

    @staticmethod
    def _check_status(result: harness.Run, found: dict[str, bytes]) -> None:
        assert "diags/status.json" in found, "there is no status"
        status = result.status()
        assert status["state"] == "failed", f"the status says {status['state']}"
        assert status["error"] in result.output, "the status gives another reason"
        assert "checkpoint" not in status or f"{status['checkpoint']}/manifest" in found, "no such checkpoint"

    def _check_whole(self, found: dict[str, bytes]) -> None:
        """Each result is an earlier one, or the start of what the run would have written. None is lost."""
        known = [(_home(name), data) for name, data in (*self.before.items(), *self.after.items())]
        for name, data in found.items():
            versions = [version for home, version in known if home == _home(name)]
            if name.endswith("status.json") or ("/chk" in name and not versions):
                continue
            has_whole_rows = data.endswith(b"\n") and any(version.startswith(data) for version in versions)
            assert has_whole_rows or any(_are_alike(name, data, v) for v in versions), f"{name} is wrong"
        kept = {(_home(name), data) for name, data in found.items()}
        lost = [n for n, data in self.after.items() if "earlier-" in n and (_home(n), data) not in kept]
        assert not lost, f"lost: {lost}"
