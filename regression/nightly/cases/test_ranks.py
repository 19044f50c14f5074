"""The start of an example gives the same bits on other ranks and threads, on the CPU."""

import pytest

from nightly.common.examples import EXAMPLES, steps_for_invariance
from nightly.common.outputs import check_same_bits
from nightly.trial import Run, Trial


def check(name: str, layouts: list[tuple[int, int]], keys: list[str], trial: Trial) -> None:
    def run(ranks: int, threads: int) -> Run:
        words = (f"max_step={steps_for_invariance(name)}", "reduced_diags.precision=17", *keys)
        return trial.run(
            f"{ranks}x{threads}", EXAMPLES[name], *words, ranks=ranks, threads=threads, backend="cpu"
        )

    reference = run(1, 1)
    for ranks, threads in layouts:
        check_same_bits(trial, f"{ranks} x {threads} ranks x threads", run(ranks, threads), reference)


@pytest.mark.case("ranks.{name}", "medium", minutes=15)
@pytest.mark.parametrize("name", EXAMPLES)
def test_few_ranks(name: str, trial: Trial) -> None:
    check(name, [(2, 2), (5, 1)], [], trial)


@pytest.mark.case("ranks.64", "large", minutes=15)
def test_many_ranks(trial: Trial) -> None:
    check("weibel", [(64, 1)], ["rapidity.patch_size=8"], trial)
