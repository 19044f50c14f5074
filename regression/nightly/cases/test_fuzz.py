"""libFuzzer finds no crash, leak, hang or undefined behaviour in a parser."""

import re
import subprocess

import pytest

from harness import DATA
from nightly import ROOT
from nightly.common.builds import build
from nightly.common.examples import DECKS
from nightly.common.random_decks import draw
from nightly.results import Plot
from nightly.trial import Trial

EXPRESSIONS = [
    "a = 2; b = a^-3; if(x < y <= z and b or x != 1, min(a, y**.5e1), -heaviside(z, 1))",
    "jn(2, x) + fmod(y, 3)*atan2(pi, clight) - sqrt(abs(floor(z)))/pow(x, 2)",
]

PHASE_SPACE = (
    "$RECORD_CONTENTS:\n1\n1\n0\n0\n0\n1\n1 // a\n0\n0\n$RECORD_CONSTANT:\n1 /* b */\n0\n0\n"
    "$RECORD_LENGTH:\n17\n$BYTE_ORDER:\n1234\n$PARTICLES:\n1\n\0\1" + "???@" * 4
)

PTX = """.global .align 4 .b8 table[4] = {1, 2};
.extern .shared .align 16 .b8 tile[];
.func (.param .b32 out) twice(.param .b32 in)
{ ld.param.b32 %r1, [in]; add.cc.u32 %r1, %r1, %r1; st.param.b32 [out+0], %r1; ret; }
.entry kernel(.param .align 8 .b8 given[16]) .maxntid 128, 1, 1
{ .reg .b32 %r<9>; .shared .align 4 .u32 count; .local .b8 depot[8];
.loc 1 2 3, function_name $f, inlined_at 1 4 5
mov.u32 %r1, %tid.x; ld.global.nc.v2.u8 {%rs1, %rs2}, [table+-1]; mov.b64 {%r2, _}, 0d3FF0000000000000;
$again: { .param .b32 a; .param .b32 b; call.uni (b), twice, (a); }
atom.shared.cas.b32 %r3, [tile], 0, 1; shfl.sync.up.b32 %r4|%p1, %r3, 1, 0, -1; bar.red.or.pred %p2, 0, %p1;
@!%p2 bra $again; vote.sync.all.pred %p1, %p2, -1; bar.warp.sync -1; ret; }
.file 1 "kernel.cu"
"""


def seeds(parser: str, first_seed: int) -> list[str]:
    if parser == "ptx":
        return [PTX]
    if parser == "gdml":
        return [path.read_text() for path in sorted(ROOT.glob("*/*/*.gdml"))]
    if parser == "sources":
        return [
            (DATA / "events.hepmc3").read_text(),
            PHASE_SPACE,
            "1 2\n2,3\n",
            "1;2;3 # a\n",
        ]
    decks = [path.read_text() for path in DECKS.values()] + [draw(first_seed + n).text for n in range(40)]
    return decks if parser == "deck" else EXPRESSIONS + re.findall(r'"(.+)"', "".join(decks))


@pytest.mark.case("fuzz.{parser}", "large", minutes=60)
@pytest.mark.developer
@pytest.mark.parametrize("parser", ["deck", "expression", "gdml", "sources", "ptx"])
def test_parser(parser: str, trial: Trial) -> None:
    settings, target = trial.settings, f"fuzz_{parser}"
    clang = ("-DCMAKE_C_COMPILER=clang-14", "-DCMAKE_CXX_COMPILER=clang++-14", "-DRAPIDITY_FUZZERS=ON")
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
