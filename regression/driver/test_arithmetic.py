"""No compiler option and no library in FFTW's place changes the results unnoticed."""

import json
import shlex
import subprocess

import pytest

import harness
from harness import PROGRAM, ROOT

ARITHMETIC = ROOT / "src/driver/arithmetic.c"
FAST = ["-Ofast", "-ffast-math", "-ffinite-math-only", "-funsafe-math-optimizations", "-freciprocal-math"]
# As a compiler would be that does not tell of its options.
HIDDEN = [
    f"-U__{name}__" for name in ("FAST_MATH", "FINITE_MATH_ONLY", "ASSOCIATIVE_MATH", "RECIPROCAL_MATH")
]
PRINT_FAULT = """
#include <stdio.h>
const char *rp_arithmetic_fault(void);
int main(void) { const char *fault = rp_arithmetic_fault(); puts(fault ? fault : "none"); }
"""


@pytest.fixture(scope="module")
def build_command():
    """The build's own command for arithmetic.c, without its files."""
    entries = json.loads(PROGRAM.with_name("compile_commands.json").read_text())
    (words,) = (
        shlex.split(e["command"]) for e in entries if "rapidity_driver.dir/arithmetic.c" in e["command"]
    )
    return words[: words.index("-o")]


def compile_self_test(folder, command):
    (folder / "main.c").write_text(PRINT_FAULT)
    words = [*command, "-w", ARITHMETIC, "main.c", "-lm", "-o", "self_test"]
    return subprocess.run(words, cwd=folder, capture_output=True, text=True)


def fault_found(folder, command):
    compiled = compile_self_test(folder, command)
    assert compiled.returncode == 0, compiled.stderr
    return subprocess.check_output(folder / "self_test", text=True).strip()


def preloaded(folder, source):
    library = folder / "preloaded.so"
    words = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-lm", "-o", library]
    subprocess.run(words, input=source, text=True, check=True)
    return {"LD_PRELOAD": str(library)}


def test_the_flags_of_a_site_are_overruled(tmp_path, build_command):
    """CMake puts CFLAGS before the project's options."""
    compiler, *options = build_command
    assert fault_found(tmp_path, [compiler, *FAST, *options]) == "none"


def test_the_tuning_comes_after_the_options_that_would_undo_it(build_command):
    strict = build_command.index("-fno-fast-math")
    assert {"-fno-math-errno", "-fno-trapping-math", "-ffp-contract=fast"} <= {*build_command[strict:]}


@pytest.mark.parametrize("option", ["-ffast-math", "-ffinite-math-only"])
def test_flags_that_come_last_do_not_compile(tmp_path, build_command, option):
    compiled = compile_self_test(tmp_path, [*build_command, option])
    assert compiled.returncode != 0
    assert "would give wrong results" in compiled.stderr


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        ("-ffinite-math-only", "NaNs or infinities go unnoticed"),
        ("-fassociative-math -fno-signed-zeros", "sums are reordered"),
        ("-freciprocal-math", "divisions are replaced by products"),
    ],
)
def test_flags_without_a_macro_fail_the_self_test(tmp_path, build_command, options, fault):
    assert fault_found(tmp_path, [*build_command, *options.split(), *HIDDEN]) == fault


def test_the_program_tests_its_arithmetic_before_it_runs(tmp_path):
    source = "#include <fenv.h>\n__attribute__((constructor)) static void f(void) { fesetround(FE_UPWARD); }"
    deck = ROOT / "inputs/plasma/langmuir"
    result = harness.run(deck, "max_step=1", code=1, environment=preloaded(tmp_path, source))
    assert "would give wrong results, since results are not rounded to the nearest" in result.output
    assert not list(result.folder.iterdir())


def test_subnormal_numbers_are_flushed():
    words = ("warpx.B_ext_grid_init_style=parse_B_ext_grid_function", "diag.fields_to_plot=Bx By Bz")
    field = {"x": "1e-150*1e-150*(1 + z^2)", "y": "1e-150*(1e-160*(1 + z^2))", "z": "0"}
    words += tuple(f"warpx.B{axis}_external_grid_function(x,y,z)={value}" for axis, value in field.items())
    fields = harness.run(ROOT / "inputs/plasma/weibel", "max_step=0", *words, threads=2).last_dump().fields
    assert fields["B/x"].all()
    assert not fields["B/y"].any()


@pytest.mark.parametrize(
    ("planner", "deck", "words"),
    [
        (
            "fftw_plan_r2r_1d",
            "plasma/two_stream",
            ["max_step=1", "warpx.do_electrostatic=labframe", "warpx.const_dt=1e-18"],
        ),
        (
            "fftw_plan_guru_split_dft",
            "plasma/weibel",
            ["max_step=1", "algo.maxwell_solver=psatd", "amr.n_cell=64 131"],
        ),
    ],
)
def test_a_transform_without_a_plan_fails_the_run(tmp_path, planner, deck, words):
    """MKL's stand-in for FFTW gives no plan for the transforms that it lacks."""
    name = "A stand-in with a longer name than FFTW has"
    source = f'const char fftw_version[] = "{name}"; void *{planner}(void) {{ return 0; }}'
    environment = preloaded(tmp_path, source)
    result = harness.run(ROOT / "inputs" / deck, *words, code=1, environment=environment)
    assert f"'{name}' cannot plan a transform" in result.output


def test_fftw_is_loaded_before_the_libraries_that_may_export_its_names():
    needed = subprocess.check_output(["readelf", "--dynamic", PROGRAM], text=True)
    earlier, fftw, _ = needed.partition("[libfftw3.")
    if not fftw:
        pytest.skip("FFTW is linked statically")
    assert not [name for name in ("lapack", "blas", "mkl", "petsc") if name in earlier], needed
