"""The toolchains. Each member combines several versions, since a build takes minutes."""

from dataclasses import dataclass, field

# The sets of conda-forge's packages. Each is installed in a prefix of its own.
_NEWEST_LIBRARIES = ("petsc=3.26=real_*", "fftw", "sleef", "jansson", "libxml2-devel", "liblapack")
PACKAGES = {
    "gcc-16": ("gcc_linux-64=16", "cmake=4", "openmpi=5", "hdf5=2.2=mpi_openmpi_*", *_NEWEST_LIBRARIES),
    "clang": ("clang=23", "llvm-openmp", "mpich=5", "hdf5=2.2=mpi_mpich_*", *_NEWEST_LIBRARIES),
    "icx": ("dpcpp_impl_linux-64=2025.3", "mkl-devel"),
    "nvcc-12.2": ("cuda-nvcc-impl=12.2", "cuda-cccl", "libcufft-dev"),
    "nvcc-13": ("cuda-nvcc-impl=13.2", "libcufft-dev"),
}


@dataclass(frozen=True)
class Toolchain:
    """In `compiler`, `launcher` and `environment`, {prefix} stands for the prefix of the set `packages`."""

    summary: str
    compiler: str
    packages: str = ""  # a key of PACKAGES; what it does not hold is Debian's
    has_libraries: bool = (
        False  # MPI, HDF5, FFTW, SLEEF, Jansson, libxml2, LAPACK and PETSc come from those packages
    )
    launcher: str = ""  # of that MPI
    nvcc: str = ""  # a key of PACKAGES
    gpu: str = ""  # a value of CMAKE_CUDA_ARCHITECTURES
    environment: dict[str, str] = field(default_factory=dict)  # while it is built
    shows: tuple[str, ...] = ()  # in --version or CMake's cache, as proof that the build used these parts


_DEBIAN = ("Open MPI v4.", "HDF5: 1.10.", "PETSc: 3.18.")
_NEWEST = ("HDF5: 2.2.", "PETSc: 3.26.")

MATRIX = {
    "gcc12": Toolchain(
        "GCC 12 with -Ofast, Open MPI 4, HDF5 1.10, PETSc 3.18, nvcc 12.2 with --use_fast_math",
        "gcc-12",
        nvcc="nvcc-12.2",
        gpu="80-real",
        environment={"CFLAGS": "-Ofast -ffast-math", "CUDAFLAGS": "--use_fast_math"},
        shows=("GNU 12.", "-Ofast", "CUDA: 12.2.", *_DEBIAN),
    ),
    "gcc16": Toolchain(
        "GCC 16, Open MPI 5, HDF5 2.2, PETSc 3.26, nvcc 13.2, CMake 4",
        "{prefix}/bin/x86_64-conda-linux-gnu-gcc",
        packages="gcc-16",
        has_libraries=True,
        launcher="{prefix}/bin/mpiexec --oversubscribe --bind-to none -n {ranks}",
        nvcc="nvcc-13",
        gpu="90-real",
        shows=("GNU 16.", "Open MPI v5.", "CUDA: 13.2.", "CMAKE_CACHE_MAJOR_VERSION:INTERNAL=4", *_NEWEST),
    ),
    "clang": Toolchain(
        "Clang 23 with -ffast-math, MPICH 5, HDF5 2.2, PETSc 3.26",
        "{prefix}/bin/clang",
        packages="clang",
        has_libraries=True,
        launcher="{prefix}/bin/mpiexec -launcher fork -n {ranks}",
        environment={"CFLAGS": "-ffast-math"},
        shows=("Clang 23.", "-ffast-math", "MPICH Version: 5.", *_NEWEST),
    ),
    "icx": Toolchain(
        "Intel's icx 2025 with MKL, Open MPI 4, HDF5 1.10, PETSc 3.18",
        "{prefix}/bin/icx",
        packages="icx",
        environment={
            "MKLROOT": "{prefix}",
            "C_INCLUDE_PATH": "{prefix}/include",
            "LDFLAGS": "-L{prefix}/lib -Wl,-rpath,{prefix}/lib",
        },
        shows=("IntelLLVM 2025.", "libmkl_core", "FFTW: fftw-3.", *_DEBIAN),
    ),
}
