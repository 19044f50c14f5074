"""libFuzzer finds no crash, leak, hang or undefined behaviour in a parser."""

import re
import subprocess

import pytest

from nightly.common.builds import build
from nightly.common.examples import DECKS
from nightly.common.random_decks import draw
from nightly.results import Plot
from nightly.trial import Trial

EXPRESSIONS = [
    "a = 2; b = a^-3; if(x < y <= z and b or x != 1, min(a, y**.5e1), -heaviside(z, 1))",
    "jn(2, x) + fmod(y, 3)*atan2(pi, clight) - sqrt(abs(floor(z)))/pow(x, 2)",
]


def seeds(parser: str, first_seed: int) -> list[str]:
    decks = [path.read_text() for path in DECKS.values()] + [draw(first_seed + n).text for n in range(40)]
    return decks if parser == "deck" else EXPRESSIONS + re.findall(r'"(.+)"', "".join(decks))


@pytest.mark.case("fuzz.{parser}", "large", minutes=60)
@pytest.mark.developer
@pytest.mark.parametrize("parser", ["deck", "expression"])
def test_parser(parser: str, trial: Trial) -> None:
    settings, target = trial.settings, f"fuzz_{parser}"
    clang = ("-DCMAKE_C_COMPILER=clang-14", "-DRAPIDITY_FUZZERS=ON")
    program = build("fuzzers", target, "-fsanitize=fuzzer-no-link", *clang) / "regression/fuzz" / target
    corpus = program.with_name(f"corpus_{parser}")  # it grows from night to night
    corpus.mkdir(exist_ok=True)
    for number, text in enumerate(seeds(parser, settings.seed)):
        (corpus / f"seed{number}").write_text(text)

    limits = (f"-max_total_time={settings.fuzz_seconds}", "-timeout=20", "-max_len=8192")
    command = [str(program), str(corpus), f"-seed={settings.seed % 2**31}", *limits]
    done = subprocess.run(
        command, cwd=trial.folder, capture_output=True, text=True, errors="replace", check=False
    )
    print(done.stderr)
    progress = [
        (int(runs), int(edges)) for runs, edges in re.findall(r"(?m)^#(\d+)\s.*? cov: (\d+)", done.stderr)
    ]
    plot = Plot("inputs tried", "edges covered").add(
        "run", [p[0] for p in progress], [p[1] for p in progress]
    )
    if done.returncode:
        finding = f"to see it again: {program} {' '.join(map(str, trial.folder.iterdir()))}"
    else:
        finding = f"none in {progress[-1][0]:,} inputs, which cover {progress[-1][1]:,} edges"
    trial.record("Faults", done.returncode == 0, finding, plot)
