# shellcheck shell=bash
# Sourced by tools/run, tools/test, tools/plot, tools/nightly and tools/lint: installs packages, builds, and
# keeps the Python environment. Progress goes to stderr, so that stdout is the program's alone.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build
venv=$build/venv
# An installed copy may be read-only, and is shared between users.
[[ -f $root/CMakeLists.txt ]] || venv=${XDG_CACHE_HOME:-$HOME/.cache}/rapidity/venv

build_packages=(build-essential cmake ninja-build pkg-config libopenmpi-dev openmpi-bin libhdf5-openmpi-dev
    librandom123-dev libfftw3-dev libsleef-dev libjansson-dev libxml2-dev liblapack-dev libpetsc-real-dev)
test_packages=(libcunit1-dev python3-venv universal-ctags valgrind)

fail() {
    printf '%s\n' "$@" >&2
    exit 1
}

has_command() {
    command -v "$1" >/dev/null
}

is_debian() {
    has_command apt-get && has_command dpkg-query
}

# Whether the Debian package is installed or, on another system, whether its counterpart is.
has_package() {
    if is_debian; then
        dpkg-query --show --showformat '${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
        return
    fi
    case $1 in
    build-essential) has_command cc ;;
    ninja-build) has_command ninja ;;
    libopenmpi-dev) has_command mpicc ;;
    openmpi-bin) has_command mpirun ;;
    libhdf5-openmpi-dev) has_command h5pcc || [[ -d ${HDF5_ROOT:-} ]] ;;
    librandom123-dev) cc -E -include Random123/philox.h - </dev/null &>/dev/null ;;
    libfftw3-dev) cc -E -include fftw3.h - </dev/null &>/dev/null || [[ -d ${FFTW_ROOT:-} ]] ;;
    libsleef-dev) cc -E -include sleef.h - </dev/null &>/dev/null || [[ -d ${SLEEF_ROOT:-} ]] ;;
    libjansson-dev) cc -E -include jansson.h - </dev/null &>/dev/null || [[ -d ${JANSSON_ROOT:-} ]] ;;
    libxml2-dev) pkg-config --exists libxml-2.0 &>/dev/null ;;
    liblapack-dev) true ;; # CMake knows its many names
    libpetsc-real-dev) pkg-config --exists PETSc &>/dev/null ;;
    libcunit1-dev) pkg-config --exists cunit &>/dev/null ;;
    python3-venv) python3 -c 'import ensurepip, venv' &>/dev/null ;;
    libomp-*) true ;; # comes with clang
    *) has_command "$1" ;;
    esac
}

require_packages() {
    local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q)
    for package; do
        has_package "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    local remedy=("Missing packages, by their Debian names: ${missing[*]}"
        "Install them, or load the site's modules and use CMake directly: see docs/building.md.")
    is_debian || fail "${remedy[@]}"
    if ((EUID != 0)); then
        has_command sudo || fail "${remedy[@]}"
        apt=(sudo "${apt[@]}")
    fi
    echo "Installing ${missing[*]}" >&2
    # One unreachable source fails the update, though the others may have all that is needed.
    "${apt[@]}" update >&2 || true
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2 || fail "${remedy[@]}"
}

# Installs tools/requirements-NAME.txt in the virtual environment, unless that file is already there.
require_python_packages() {
    local list=requirements-$1.txt options=()
    [[ $1 != kuibit ]] || options=(--no-deps) # its list says why
    cmp -s "$root/tools/$list" "$venv/$list" && return
    echo "Installing the Python packages of tools/$list in $venv" >&2
    [[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check "${options[@]}" -r "$root/tools/$list" >&2
    cp "$root/tools/$list" "$venv/$list"
}

# Sets python to $PYTHON, or else to the virtual environment's, with tools/requirements-NAME.txt for each NAME.
choose_python() {
    local name
    # shellcheck disable=SC2034
    python=${PYTHON:-$venv/bin/python}
    [[ -z ${PYTHON:-} ]] || return 0
    [[ -x $venv/bin/pip || ! -f $root/CMakeLists.txt ]] || require_packages python3-venv
    for name; do
        require_python_packages "$name"
    done
}

# Takes CMake options. A folder that is already configured keeps its generator and its other options.
configure() {
    [[ -f $build/CMakeCache.txt ]] || set -- -G Ninja "$@"
    cmake -S "$root" -B "$build" --log-level=WARNING "$@" >&2
}

is_configured() {
    [[ -f $build/build.ninja || -f $build/Makefile ]]
}

# Takes options of `cmake --build`.
compile() {
    cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(cores)}" "$@" >&2
}

# nproc would answer with OMP_NUM_THREADS.
cores() {
    env -u OMP_NUM_THREADS nproc 2>/dev/null || getconf _NPROCESSORS_ONLN
}

prepare_to_run() {
    require_packages "${build_packages[@]}"
    is_configured || configure
    compile --target rapidity
}

# Takes CMake options.
configure_tests() {
    require_packages "${build_packages[@]}" "${test_packages[@]}"
    require_python_packages test
    require_python_packages plot
    require_python_packages kuibit
    configure -DRAPIDITY_TESTS=ON -DPython3_EXECUTABLE="$venv/bin/python" "$@"
}
