"""The start of an example gives the same bits across a restart, and a restart of that, on the CPU."""

import pytest

from nightly.common.examples import EXAMPLES, steps_for_invariance
from nightly.common.outputs import check_same_bits
from nightly.common.restarts import rewind
from nightly.trial import Trial


@pytest.mark.case("restart.{name}", "medium", minutes=15)
@pytest.mark.parametrize("name", EXAMPLES)
def test_restarts(name: str, trial: Trial) -> None:
    steps = steps_for_invariance(name)
    first, second = 3 * steps // 4, 7 * steps // 8
    series = ("diagnostics.diags_names=diag chk", "chk.diag_type=Full", "chk.format=checkpoint")
    schedule = (f"max_step={steps}", f"chk.intervals={first}:{first},{second}:{second}")
    words = (*series, *schedule, "chk.dump_last_timestep=0", "reduced_diags.precision=17")
    run = unbroken = trial.run("unbroken", EXAMPLES[name], *words, backend="cpu")
    for step, ranks in ((first, 3), (second, 2)):
        restart = rewind(run, trial.folder / f"from{step}", step)
        run = trial.run(f"from{step}", EXAMPLES[name], *words, restart, ranks=ranks, threads=1, backend="cpu")
        check_same_bits(trial, f"From step {step}, on {ranks} ranks", run, unbroken)
