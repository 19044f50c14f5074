"""Draws the table of steps in docs/performance.md as docs/performance.png. It needs Matplotlib."""

import re
from pathlib import Path

from matplotlib.figure import Figure

DOCS = Path(__file__).resolve().parents[1] / "docs"
MARKS = {"Floor": ("|", "0.3"), "Rapidity": ("o", "tab:blue"), "WarpX": ("s", "tab:orange")}


def table_of_steps(text: str) -> list[dict[str, str]]:
    table = next(table for table in re.findall(r"(?m)(?:^\|.*\n)+", text) if "| Floor |" in table)
    heading, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines())
    return [dict(zip(heading, row, strict=True)) for row in rows]


def main() -> None:
    rows = table_of_steps((DOCS / "performance.md").read_text(encoding="utf-8"))
    cases = [row["Case"] for row in rows]
    figure = Figure(figsize=(7.5, 3.8), layout="constrained")
    axes = figure.add_subplot(
        xscale="log", xlabel="ns per step and particle, or cell in a vacuum, on one core"
    )
    for place, row in enumerate(rows):
        ours, theirs = float(row["Rapidity"]), float(row["WarpX"])
        axes.plot([ours, theirs], [place, place], color="0.8", zorder=0)
        axes.text((ours * theirs) ** 0.5, place - 0.12, f"{row['Speed-up']}x", ha="center", fontsize="small")
    for column, (marker, colour) in MARKS.items():
        times = [float(row[column]) for row in rows]
        axes.plot(times, range(len(rows)), marker, color=colour, markeredgewidth=2, label=column)
    axes.set_yticks(range(len(rows)), cases)
    axes.set_ylim(len(rows) - 0.5, -0.7)
    axes.legend(loc="lower right", frameon=False)
    figure.savefig(DOCS / "performance.png", dpi=100)


if __name__ == "__main__":
    main()
