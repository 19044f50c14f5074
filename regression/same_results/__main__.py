"""Checks that the program NEW gives the same results as OLD, bit for bit.

Compares --keys, and for each deck all output, the checkpoints, and a restart from OLD's checkpoint.
Differences in the text of --check are counted apart, and do not fail.
"""

import argparse
import difflib
import hashlib
import pickle
import re
import shutil
import sys
import tempfile
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

import harness
from same_results import contents
from same_results.cases import Case, all_cases, quick_cases


@dataclass
class Outcome:
    check: str
    run: contents.Contents
    restart: contents.Contents


def _overrides(case: Case) -> list[str]:
    """Automatic checkpoints follow the clock, and tables have too few digits to show a last bit."""
    digits = ["reduced_diags.precision=16"] if "reduced_diags_names" in case.text else []
    return ["rapidity.backend=cpu", "rapidity.checkpoint_cost=0", *digits, *case.arguments]


def _execute(program: Path, case: Case, folder: Path, source: Path | None, *arguments: str) -> str:
    folder.mkdir(exist_ok=True)
    for file in case.files:
        shutil.copy(file, folder)
    if source:
        shutil.copytree(source, folder / "wakefield", dirs_exist_ok=True)
    ranks = 1 if "--check" in arguments else case.ranks
    words = (*_overrides(case), *arguments)
    return str(
        harness.run(case.text, *words, folder=folder, program=program, ranks=ranks, timeout=900).output
    )


def _outcome(program: Path, case: Case, folder: Path, old: Path, source: Path | None) -> Outcome:
    """Runs `case` in `folder`, and then again from the checkpoint of the run in `old`."""
    check = _execute(program, case, folder / "run", source, "--check", "--ranks", str(case.ranks))
    _execute(program, case, folder / "run", source)
    shutil.copytree(old / f"run/diags/chk{case.checkpoint:06d}", folder / "restart/start")
    _execute(program, case, folder / "restart", source, "amr.restart=start")
    return Outcome(check, contents.read(folder / "run"), contents.read(folder / "restart"))


class Reference:
    """The old program, whose outcomes are kept in a folder for each program and deck."""

    def __init__(self, program: Path, cache: Path) -> None:
        self.program = program
        reader = Path(contents.__file__).read_bytes()
        self.cache = cache / hashlib.sha1(program.read_bytes() + reader).hexdigest()[:16]
        self.cache.mkdir(parents=True, exist_ok=True)

    def source(self, case: Case) -> Path | None:
        return self.folder(case.source) / "run" if case.source else None

    def folder(self, case: Case) -> Path:
        files = [file.read_bytes() for file in case.files]
        inputs = repr((case.text, _overrides(case), case.checkpoint, case.ranks, case.source, files)).encode()
        folder = self.cache / f"{case.name}-{hashlib.sha1(inputs).hexdigest()[:16]}"
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=self.cache) as scratch:
                work = Path(scratch, "work")
                work.mkdir()
                outcome = _outcome(self.program, case, work, work, self.source(case))
                (work / "outcome").write_bytes(pickle.dumps(outcome))
                if not folder.exists():  # another comparison may share the cache
                    work.rename(folder)
        return folder


def _diff(old: str, new: str) -> str:
    lines = difflib.unified_diff(old.splitlines(), new.splitlines(), n=0, lineterm="")
    return "".join(f"\n     {line}" for line in list(lines)[2:22] if not line.startswith("@@"))


def _without_noise(old: str, new: str) -> str:
    """The forecast starts from the process's resident size, which varies by up to 1 MB between runs."""
    size = re.compile(r"(?<= )\d\d+(?:\.\d+)?(?= MB)")
    earlier = iter(size.findall(old))

    def settled(found: re.Match[str]) -> str:
        before = next(earlier, found[0])
        return before if abs(float(before) - float(found[0])) <= 1 else found[0]

    return size.sub(settled, new)


def compare(case: Case, reference: Reference, program: Path) -> tuple[str, str]:
    """How the results differ, and how the texts of --check do. A run that differs is kept."""
    kept, folder = reference.folder(case), Path(tempfile.mkdtemp(prefix=f"same-results-{case.name}-"))
    old = pickle.loads((kept / "outcome").read_bytes())
    try:
        new = _outcome(program, case, folder, kept, reference.source(case))
    except AssertionError as failure:
        return f"{failure}\n     in {folder}", ""
    check = _diff(old.check, _without_noise(old.check, new.check))
    for stage in ("run", "restart"):
        if found := contents.difference(getattr(old, stage), getattr(new, stage)):
            return f"in the {stage}, {found}\n     old: {kept / stage}\n     new: {folder / stage}", check
    shutil.rmtree(folder)
    return "", check


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("tools/same-results", description=__doc__)
    for name in ("old", "new"):
        parser.add_argument(name, metavar=name.upper(), type=lambda path: Path(path).resolve())
    parser.add_argument("names", metavar="NAME", nargs="*", help="decks whose names contain this pattern")
    parser.add_argument(
        "--quick", action="store_true", help="small plasma decks with every feature, on 1 rank"
    )
    parser.add_argument("--skip", metavar="NAME", action="append", default=[], help="leave these decks out")
    parser.add_argument("--list", action="store_true", help="print the decks' names")
    parser.add_argument("--show-check", action="store_true", help="print how the texts of --check differ")
    cache = Path.home() / ".cache/rapidity/same-results"
    parser.add_argument("--cache", type=Path, default=cache, help="of OLD's results (default: %(default)s)")
    arguments = parser.parse_intermixed_args()
    for program in (arguments.old, arguments.new):
        if not program.is_file():
            parser.error(f"there is no program {program}")
    return arguments


def _matches(case: Case, patterns: list[str]) -> bool:
    return any(fnmatch(case.name, f"*{pattern}*") for pattern in patterns)


def main() -> int:
    arguments = _arguments()
    cases = quick_cases() if arguments.quick else all_cases()
    cases = [c for c in cases if _matches(c, arguments.names or [""]) and not _matches(c, arguments.skip)]
    if not cases or arguments.list:
        print("\n".join(case.name for case in cases) or "No deck has such a name.")
        return 0 if cases else 2
    keys = _diff(*(harness.run(None, "--keys", program=p).output for p in (arguments.old, arguments.new)))
    print(f"FAIL --keys{keys}" if keys else "ok   --keys", flush=True)
    reference, failed, checks = Reference(arguments.old, arguments.cache.resolve()), 0, 0
    for case in cases:
        try:
            results, check = compare(case, reference, arguments.new)
        except AssertionError as failure:
            results, check = f"OLD failed with {failure}", ""
        failed, checks = failed + bool(results), checks + bool(check)
        print(f"FAIL {case.name}: {results}" if results else f"ok   {case.name}", flush=True)
        if check and arguments.show_check:
            print(f"     --check differs:{check}")
    print(f"Results differ for {failed} of {len(cases)} decks, and the text of --check for {checks}.")
    return 1 if failed or keys else 0


if __name__ == "__main__":
    sys.exit(main())
