"""The start of an example gives the same bits on other ranks and threads, on the CPU."""

from functools import partial

from nightly.case import Case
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


CASES = [
    *(
        Case(partial(check, name, [(2, 2), (5, 1)], []), "medium", minutes=15, variant=name)
        for name in EXAMPLES
    ),
    Case(partial(check, "weibel", [(64, 1)], ["rapidity.patch_size=8"]), "large", minutes=15, variant="64"),
]
