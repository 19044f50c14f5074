"""Installs a toolchain, and builds with it in build/toolchains/NAME."""

import fcntl
import os
import shutil
import subprocess
from pathlib import Path

from toolchains.matrix import MATRIX, PACKAGES, Toolchain

ROOT = Path(__file__).resolve().parents[2]
PREFIXES = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rapidity/toolchains"
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"


class ToolchainError(Exception):
    """A toolchain cannot be installed, does not build, or is not what it is meant to be."""


def call(command: list[str], environment: dict[str, str] | None = None) -> str:
    done = subprocess.run(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
    )
    if done.returncode:
        raise ToolchainError(f"{' '.join(command)}\nended with code {done.returncode}:\n{done.stdout}")
    return done.stdout


def install(name: str) -> Path:
    """Returns the prefix of a set of packages. All checkouts of a user share it."""
    prefix = PREFIXES / name
    record, wanted = prefix / "rapidity-packages.txt", "\n".join(PACKAGES[name])
    PREFIXES.mkdir(parents=True, exist_ok=True)
    with (PREFIXES / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if record.exists() and record.read_text() == wanted:
            return prefix
        if not shutil.which("micromamba"):
            raise ToolchainError(f"{name} comes from conda-forge: put micromamba on the PATH.")
        print(f"Installing {name} in {prefix}", flush=True)
        shutil.rmtree(prefix, ignore_errors=True)
        channel = ["--override-channels", "--channel", "conda-forge"]
        call(["micromamba", "create", "--yes", "--prefix", str(prefix), *channel, *PACKAGES[name]])
        record.write_text(wanted)
    return prefix


def search_path(toolchain: Toolchain) -> str:
    """The PATH on which the toolchain's own MPI comes first."""
    return f"{install(toolchain.packages)}/bin:{SYSTEM_PATH}" if toolchain.has_libraries else SYSTEM_PATH


def build_environment(toolchain: Toolchain, prefix: Path | None) -> dict[str, str]:
    """Leaves out the caller's modules and flags, which could stand in for a part of the toolchain."""
    kept = ("HOME", "TMPDIR", "XDG_", "CCACHE_", "CMAKE_C_COMPILER_LAUNCHER", "CMAKE_CUDA_COMPILER_LAUNCHER")
    environment = {name: value for name, value in os.environ.items() if name.startswith(kept)}
    environment |= {"PATH": search_path(toolchain), "CC": toolchain.compiler.format(prefix=prefix)}
    if toolchain.has_libraries:
        environment |= {"CMAKE_PREFIX_PATH": str(prefix), "PKG_CONFIG_LIBDIR": f"{prefix}/lib/pkgconfig"}
        environment |= dict.fromkeys(("OMPI_CC", "MPICH_CC"), environment["CC"])
    return environment | {name: value.format(prefix=prefix) for name, value in toolchain.environment.items()}


def cuda_options(toolchain: Toolchain) -> list[str]:
    if not toolchain.nvcc:
        return ["-DRAPIDITY_CUDA=OFF"]
    return [
        "-DRAPIDITY_CUDA=ON",
        f"-DCMAKE_CUDA_COMPILER={install(toolchain.nvcc)}/bin/nvcc",
        "-DCMAKE_CUDA_HOST_COMPILER=g++-12",
        f"-DCMAKE_CUDA_ARCHITECTURES={toolchain.gpu}",
    ]


def random123_option(folder: Path) -> str:
    """Debian's Random123, without the rest of /usr/include, which would hide conda-forge's C library."""
    link = folder / "random123/Random123"
    link.parent.mkdir(parents=True, exist_ok=True)
    if not link.is_symlink():
        link.symlink_to("/usr/include/Random123")
    return f"-DRANDOM123_INCLUDE_DIR={link.parent}"


def build(name: str, *, only_cuda: bool = False) -> Path:
    """Builds with warnings as errors, and returns the folder. It is kept, so the next build is shorter."""
    toolchain, folder = MATRIX[name], ROOT / "build/toolchains" / name
    environment = build_environment(toolchain, install(toolchain.packages) if toolchain.packages else None)
    options = ["-G", "Ninja", "-DRAPIDITY_WERROR=ON", random123_option(folder), *cuda_options(toolchain)]
    print(f"Building in {folder}", flush=True)
    call(["cmake", "-S", str(ROOT), "-B", str(folder), *options], environment)
    targets = ["rapidity"]
    if only_cuda:  # the library's own target would also build all that it links
        listed = call(["ninja", "-C", str(folder), "-t", "targets", "all"], environment).splitlines()
        files = (line.partition(":")[0] for line in listed)
        targets = [file for file in files if "/rapidity_cuda.dir/" in file and file.endswith(".cu.o")]
        if not targets:
            raise ToolchainError(f"{name} has no nvcc.")
    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(len(os.sched_getaffinity(0)))
    output = call(["ninja", "-C", str(folder), "-k", "0", "-j", jobs, "--quiet", *targets], environment)
    if "warning" in output:  # from the linker or the assembler, which -Werror does not reach
        raise ToolchainError(f"The build gave warnings:\n{output}")
    return folder


def verify(name: str, folder: Path) -> str:
    """Checks that the build used the parts that the toolchain names. Returns what --version prints."""
    version = call([str(folder / "rapidity"), "--version"], {})
    evidence = " ".join((version + (folder / "CMakeCache.txt").read_text()).split())
    if missing := [part for part in MATRIX[name].shows if part not in evidence]:
        raise ToolchainError(f"The build shows no sign of {missing}:\n{version}")
    return version
