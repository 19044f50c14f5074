"""The output folder. Its summary is true whenever it is read, also after a kill."""

from collections import Counter
from pathlib import Path

from gpu_check.check import Check, State

COMPARISONS = ("wakefield", "parity")
EXIT_CODES = {"PASSED": 0, "FAILED": 1, "INCOMPLETE": 3}


class Report:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.facts: list[str] = []
        self.checks: list[Check] = []

    def verdict(self) -> tuple[str, str]:
        """Any failure counts. A pass needs all comparisons with the CPU, or all checks if none was chosen."""
        if failures := sum(check.state is State.FAILED for check in self.checks):
            return "FAILED", f"{failures} of {len(self.checks)} checks failed"
        comparisons = [check for check in self.checks if check.part in COMPARISONS]
        needed = [check for check in comparisons or self.checks if check.state is not State.SKIPPED]
        passed = sum(check.state is State.PASSED for check in needed)
        if not needed:
            return "INCOMPLETE", "no check has run"
        finding = (
            f"{passed} of {len(needed)} {'comparisons with the CPU' if comparisons else 'checks'} passed"
        )
        return "PASSED" if passed == len(needed) else "INCOMPLETE", finding

    def overview(self) -> list[str]:
        lines = [": ".join(self.verdict()), *self.facts, ""]
        for part in dict.fromkeys(check.part for check in self.checks):
            counts = Counter(check.state for check in self.checks if check.part == part)
            lines.append(
                f"{part}: " + ", ".join(f"{counts[each]} {each.value}" for each in State if counts[each])
            )
        return [
            *lines,
            "",
            *self.listed(State.FAILED, State.STARTED, State.OUT_OF_TIME, State.UNAVAILABLE, State.SKIPPED),
        ]

    def listed(self, *states: State) -> list[str]:
        return [str(check) for state in states for check in self.checks if check.state is state]

    def write_summary(self) -> None:
        timed = [check for check in self.checks if check.is_timed and check.state is State.PASSED]
        figures = [f"\n== {check}\n{check.output.strip()}" for check in timed]
        lines = [*self.overview(), *figures, "", *self.listed(State.WAITING)]
        draft = self.folder / ".summary.part"
        draft.write_text("\n".join(lines) + "\n")
        draft.replace(self.folder / "summary.txt")

    def log_path(self, check: Check) -> Path:
        return self.folder / f"{check.part}.log"

    def log(self, check: Check, text: str) -> None:
        with self.log_path(check).open("a") as file:
            file.write(text)
