"""The example builds against the installed library, outside the checkout, and measures omega_p."""

import os
import re
import shlex
import shutil
import subprocess

import pytest

from harness import PROGRAM, ROOT, run


def call(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """It is moved after the installation."""
    folder = tmp_path_factory.mktemp("installed")
    call("cmake", "--install", PROGRAM.parent, "--component", "library", "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture
def example(tmp_path):
    return shutil.copytree(ROOT / "inputs/library", tmp_path / "example")


def frequency(program, *overrides, **options):
    output = run(None, *overrides, program=program, **options).output
    return float(re.fullmatch(r"The plasma frequency is (\S+) rad/s.\n", output)[1])


def test_with_cmake(prefix, example):
    call("cmake", "-S", example, "-B", example / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    call("cmake", "--build", example / "build")
    program = example / "build/langmuir"
    assert frequency(program, ranks=2) == pytest.approx(1e13, rel=2e-3)
    assert "did you mean max_step" in run(None, "max_stp=1", program=program, code=2).output


def test_with_pkg_config(prefix, example):
    (package,) = prefix.glob("**/pkgconfig")
    environment = os.environ | {"PKG_CONFIG_PATH": str(package)}
    flags = shlex.split(call("pkg-config", "--cflags", "--libs", "rapidity", env=environment))
    call(
        "cc", "-std=c11", "langmuir.c", *flags, f"-Wl,-rpath,{package.parent}", "-o", "langmuir", cwd=example
    )
    assert frequency(example / "langmuir", "my_constants.wp=2e13") == pytest.approx(2e13, rel=2e-3)


def test_only_the_headers_functions_are_exported(prefix):
    (library,) = prefix.glob("**/librapidity.so")
    exported = set(re.findall(r"(?m) (\w+)$", call("nm", "-D", "--defined-only", library)))
    header = (prefix / "include/rapidity.h").read_text()
    declared = set(re.findall(r"(?m)^(?!typedef)\w[^(\n]*\b(rp_\w+)\(", header))
    assert exported - {"__bss_start", "_edata", "_end", "_init", "_fini"} == declared


def test_the_program_needs_no_library_of_ours():
    assert "librapidity" not in call("readelf", "--dynamic", PROGRAM)
