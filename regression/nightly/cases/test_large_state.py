"""Twenty times a benchmark: memory stays within the forecast, and a checkpoint past 2^32 bytes restarts."""

import pytest

import harness
from forecasts import amount
from nightly import ROOT
from nightly.common.memory import peak_bytes
from nightly.results import Plot
from nightly.trial import Trial

DECK = ROOT / "inputs/bench/dense_3d"
KEYS = (
    "my_constants.side=128",
    "max_step=2",
    "diagnostics.diags_names=chk",
    "chk.diag_type=Full",
    "chk.format=checkpoint",
    "chk.intervals=1:1",
    "chk.dump_last_timestep=0",
    "warpx.reduced_diags_names=energy",
    "energy.type=ParticleEnergy",
    "energy.intervals=2:2",
    "energy.precision=17",
)


@pytest.mark.case("large_state", "large", minutes=15)
@pytest.mark.cpu
def test_large_state(trial: Trial) -> None:
    foretold = amount(harness.run(DECK, *KEYS, "--check", "--ranks", "2").output, "cpu:")
    peak = peak_bytes(trial, "run", DECK, *KEYS, ranks=2)
    plot = (
        Plot("ranks", "bytes").add("foretold", [2], [foretold], "points").add("peak", [2], [peak], "points")
    )
    trial.between("Forecast over peak memory", foretold / peak, 1, 1.25, plot)

    diags = trial.folder / "run/diags"
    table = diags / "reducedfiles/energy.txt"
    size, unbroken = (diags / "chk000001/state.h5").stat().st_size, table.read_text()
    trial.run("run", DECK, *KEYS, "amr.restart=diags/chk000001", ranks=3, threads=1, backend="cpu")
    passed = size > 2**32 and table.read_text() == unbroken
    plot = Plot("checkpoint", "bytes", limits=[2**32]).add("size", [1], [size], "points")
    trial.record("The same bits after a restart", passed, f"from {size:.3g} bytes", plot)
