"""The package holds a copy that runs anywhere, with its tools, and writes nothing into its prefix."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from harness import MPI_ENVIRONMENT, PROGRAM, ROOT


def call(*command, folder):
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONPATH" and not k.startswith("RAPIDITY")}
    environment |= MPI_ENVIRONMENT | {"PYTHON": sys.executable, "OMP_NUM_THREADS": "1"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_package_runs_from_another_prefix(tmp_path):
    call(
        "cpack",
        "--config",
        PROGRAM.with_name("CPackConfig.cmake"),
        "-B",
        tmp_path / "package",
        folder=tmp_path,
    )
    (package,) = (tmp_path / "package").glob("rapidity-*.tar.gz")
    prefix, work = tmp_path / "a prefix", tmp_path / "work"
    prefix.mkdir()
    work.mkdir()
    call("tar", "xf", package, "--strip-components=1", folder=prefix)
    shutil.rmtree(package.parent)
    installed = set(prefix.rglob("*"))
    assert prefix / "share/rapidity/tools/job.sbatch" in installed
    assert all(path.exists() and path.resolve().is_relative_to(prefix.resolve()) for path in installed)

    call(
        prefix / "bin/rapidity", prefix / "share/rapidity/inputs/plasma/two_stream", "max_step=3", folder=work
    )
    call(prefix / "bin/rapidity-plot", "diags", "Ez", "-o", "Ez.png", folder=work)
    assert (work / "Ez.png").exists()
    bench = (prefix / "bin/rapidity-bench", "vacuum", "--repeats=1", "--set=my_constants.side=8")
    assert "512 cells" in call(*bench, folder=work)
    listed = call(prefix / "bin/rapidity-nightly", "--list", folder=work)
    assert listed == call(ROOT / "tools/nightly", "--list", folder=work)
    assert "1 passed" in call(prefix / "bin/rapidity-nightly", "physics.filter", "--backend=cpu", folder=work)
    assert set(prefix.rglob("*")) == installed


def test_version_names_the_build(tmp_path):
    version = call(PROGRAM, "--version", folder=tmp_path)
    for line in (
        r"Commit: +([0-9a-f]{40}|unknown)",
        "Options: .*RAPIDITY_ARCH=",
        r"MPI: .*\d\.\d",
        r"HDF5: +\d\.\d",
    ):
        assert re.search(f"(?m)^{line}", version), version


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_the_commit_is_known_in_a_clone_and_in_an_archive(tmp_path):
    clone, header = tmp_path / "clone", tmp_path / "commit.h"

    def git(*words):
        return call("git", "-c", "user.name=A", "-c", "user.email=a@b", *words, folder=clone).strip()

    def commit_of(source):
        script = ROOT / "src/driver/commit.cmake"
        call("cmake", f"-DSOURCE={source}", f"-DOUTPUT={header}", "-P", script, folder=tmp_path)
        return header.read_text().split('"')[1]

    clone.mkdir()
    shutil.copy(ROOT / ".gitattributes", clone)
    (clone / ".commit").write_text("$Format:%H$\n")
    assert commit_of(clone) == "unknown"
    git("init")
    git("add", ".")
    git("commit", "-m", "First")
    commit = git("rev-parse", "HEAD")
    assert commit_of(clone) == commit
    written = header.stat().st_mtime_ns
    git("archive", "--prefix=source/", "-o", tmp_path / "source.tar", "HEAD")
    call("tar", "xf", "source.tar", folder=tmp_path)
    assert commit_of(tmp_path / "source") == commit
    assert header.stat().st_mtime_ns == written, "every build would compile and link"
    (clone / ".gitattributes").write_text("")
    assert commit_of(clone) == f"{commit}, with changes"
