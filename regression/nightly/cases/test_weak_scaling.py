"""At fixed work per rank, a rank's memory and messages do not grow with the number of ranks."""

import numpy as np
import pytest

from nightly import ROOT
from nightly.common.memory import peak_bytes
from nightly.results import Plot
from nightly.trial import Trial

DECK = ROOT / "inputs/bench/warm_2d"
SIDES, STEPS = (4, 6, 8), 20  # ranks per side; each has one patch, and eight neighbours


def cost(trial: Trial, side: int) -> tuple[float, float]:
    """Open MPI counts the messages. Its lines that start with E are those outside collective calls."""
    folder = trial.folder / str(side)
    counting = {"enable": "2", "enable_output": "3", "filename": str(folder / "sent")}
    environment = {f"OMPI_MCA_pml_monitoring_{key}": value for key, value in counting.items()}
    environment["OMPI_MCA_pml"] = "ob1,monitoring"
    keys = f"my_constants.side={64 * side}", "rapidity.patch_size=64", f"max_step={STEPS}"
    peak = peak_bytes(trial, folder.name, DECK, *keys, ranks=side**2, environment=environment)
    sent = [
        sum(int(line.split()[5]) for line in path.read_text().splitlines() if line.startswith("E\t"))
        for path in folder.glob("sent.*.prof")
    ]
    return peak, max(sent) / STEPS


@pytest.mark.case("weak_scaling", "large", minutes=15)
@pytest.mark.local
def test_weak_scaling(trial: Trial) -> None:
    costs = np.array([cost(trial, side) for side in SIDES])
    for title, values in zip(("Peak bytes", "Messages per step"), costs.T, strict=True):
        plot = Plot("ranks", title).add("the largest rank", np.square(SIDES), values)
        trial.between(f"{title}, on the most ranks over the fewest", values[-1] / values[0], 0.9, 1.1, plot)
