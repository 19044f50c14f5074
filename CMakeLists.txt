cmake_minimum_required(VERSION 3.22)
project(rapidity VERSION 0.1.0 LANGUAGES C)

set(RAPIDITY_ARCH native CACHE STRING "The CPU to build for: native, portable, or a value of -march")
option(RAPIDITY_TESTS "Build the tests; they need CUnit, and Python to run" OFF)
option(RAPIDITY_FUZZERS "Build the fuzzers; they need clang, and tools/nightly --developer sets this" OFF)
option(RAPIDITY_PETSC "Solve for black holes that move or spin, which needs PETSc" ON)
option(RAPIDITY_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The program and the shared library are linked from the same objects.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

find_package(MPI REQUIRED COMPONENTS C)
find_package(OpenMP REQUIRED COMPONENTS C)
set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 1.10.7 REQUIRED COMPONENTS C)
# The header is asked, since older CMakes leave HDF5_IS_PARALLEL false for every HDF5 2.
include(CheckSymbolExists)
set(CMAKE_REQUIRED_INCLUDES ${HDF5_INCLUDE_DIRS})
check_symbol_exists(H5_HAVE_PARALLEL H5pubconf.h HDF5_HAS_MPI)
unset(CMAKE_REQUIRED_INCLUDES)
if(NOT HDF5_HAS_MPI)
  unset(HDF5_HAS_MPI CACHE)
  message(FATAL_ERROR "The HDF5 in ${HDF5_INCLUDE_DIRS} is serial. Set HDF5_ROOT to one built with MPI.")
endif()
find_path(FFTW_INCLUDE_DIR fftw3.h REQUIRED HINTS ENV FFTW_ROOT PATH_SUFFIXES include)
find_library(FFTW_LIBRARY fftw3 REQUIRED HINTS ENV FFTW_ROOT PATH_SUFFIXES lib)
add_library(FFTW::FFTW UNKNOWN IMPORTED)
set_target_properties(FFTW::FFTW PROPERTIES
  IMPORTED_LOCATION ${FFTW_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${FFTW_INCLUDE_DIR})
target_link_libraries(FFTW::FFTW INTERFACE ${CMAKE_DL_LIBS})
find_path(JANSSON_INCLUDE_DIR jansson.h REQUIRED HINTS ENV JANSSON_ROOT PATH_SUFFIXES include)
find_library(JANSSON_LIBRARY jansson REQUIRED HINTS ENV JANSSON_ROOT PATH_SUFFIXES lib lib64)
add_library(Jansson::Jansson UNKNOWN IMPORTED)
set_target_properties(Jansson::Jansson PROPERTIES
  IMPORTED_LOCATION ${JANSSON_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${JANSSON_INCLUDE_DIR})
find_path(SLEEF_INCLUDE_DIR sleef.h REQUIRED HINTS ENV SLEEF_ROOT PATH_SUFFIXES include)
find_library(SLEEF_LIBRARY sleef REQUIRED HINTS ENV SLEEF_ROOT PATH_SUFFIXES lib lib64)
add_library(SLEEF::SLEEF UNKNOWN IMPORTED)
set_target_properties(SLEEF::SLEEF PROPERTIES
  IMPORTED_LOCATION ${SLEEF_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${SLEEF_INCLUDE_DIR})
find_package(LibXml2 2.9 REQUIRED)
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)

set(BLA_SIZEOF_INTEGER 4)
find_package(LAPACK REQUIRED)
if(RAPIDITY_PETSC)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(PETSC PETSc>=3.18)
  if(NOT PETSC_FOUND)
    message(FATAL_ERROR "Add the lib/pkgconfig of PETSc 3.18 or later to PKG_CONFIG_PATH, or configure with "
      "-DRAPIDITY_PETSC=OFF.")
  endif()
  # PETSc is loaded by name when a solve needs it, so only its folder is linked, as a run-time search path. The
  # other options in PETSc.pc are those of PETSc's own build, and are left out.
  list(GET PETSC_LIBRARIES 0 petsc_name)
  string(REGEX MATCH "^[0-9]+[.][0-9]+" petsc_release ${PETSC_VERSION})
  add_library(PETSc::PETSc INTERFACE IMPORTED)
  target_include_directories(PETSc::PETSc INTERFACE ${PETSC_INCLUDE_DIRS})
  set_source_files_properties(parallel/petsc.c PROPERTIES
    COMPILE_DEFINITIONS RP_PETSC_LIBRARY="lib${petsc_name}.so.${petsc_release}")
  target_link_libraries(PETSc::PETSc INTERFACE MPI::MPI_C ${CMAKE_DL_LIBS})
endif()
# MKL exports FFTW's names, but lacks some of its transforms. This false dependency puts FFTW first on every
# link line, before the LAPACK that may bring MKL in.
target_link_libraries(FFTW::FFTW INTERFACE LAPACK::LAPACK)

# A static archive is seldom position-independent, and then cannot go into a shared library.
set(dependencies ${MPI_C_LIBRARIES} ${HDF5_C_LIBRARIES} ${FFTW_LIBRARY} ${JANSSON_LIBRARY} ${LIBXML2_LIBRARIES}
  ${SLEEF_LIBRARY} ${LAPACK_LIBRARIES})
list(FILTER dependencies INCLUDE REGEX "[.]a$")
list(FILTER dependencies EXCLUDE REGEX "/lib(dl|pthread|rt)[.]a$") # these are empty since glibc 2.34
string(COMPARE EQUAL "${dependencies}" "" all_are_shared)
option(RAPIDITY_LIBRARY "Build librapidity.so beside the program" ${all_are_shared})

include(cuda/compiler.cmake)

# IEEE arithmetic, whatever the compiler's default or the site's CFLAGS; include/rapidity/strict_math.h says why.
# As an option of the directory, this comes after CFLAGS, and before the tuning below, which it would undo. For
# Intel's icx it does what -fp-model=precise does.
add_compile_options($<$<COMPILE_LANGUAGE:C>:-fno-fast-math> $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-fno-fast-math>)

# What every source shares.
add_library(rapidity_base_flags INTERFACE)
target_include_directories(rapidity_base_flags INTERFACE include)
target_include_directories(rapidity_base_flags SYSTEM INTERFACE ${RANDOM123_INCLUDE_DIR})
target_compile_definitions(rapidity_base_flags INTERFACE
  $<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE> RP_VERSION="${PROJECT_VERSION}")
target_compile_options(rapidity_base_flags INTERFACE
  "$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wshadow;-Wstrict-prototypes;-Wmissing-prototypes>"
  $<$<AND:$<COMPILE_LANGUAGE:C>,$<BOOL:${RAPIDITY_WERROR}>>:-Werror>)
# GCC 12 can address an array from a base of zero, take that for a null access, and delete the call around it.
target_compile_options(rapidity_base_flags INTERFACE $<$<COMPILE_LANGUAGE:C>:-fno-delete-null-pointer-checks>)
target_link_libraries(rapidity_base_flags INTERFACE OpenMP::OpenMP_C m)

# The same, tuned for the CPU. Strict C11 would forbid fused multiply-adds, and errno vector square roots.
add_library(rapidity_flags INTERFACE)
target_link_libraries(rapidity_flags INTERFACE rapidity_base_flags)
set(tuning -fno-math-errno -fno-trapping-math -ffp-contract=fast)
if(NOT RAPIDITY_ARCH STREQUAL "portable")
  list(APPEND tuning -march=${RAPIDITY_ARCH})
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  list(APPEND tuning -march=x86-64-v3)
endif()
target_compile_options(rapidity_flags INTERFACE "$<$<COMPILE_LANGUAGE:C>:${tuning}>")
# Only the names of rapidity.h are exported, so the compiler may still inline and call the others directly.
target_compile_options(rapidity_flags INTERFACE
  $<$<COMPILE_LANGUAGE:C>:-fvisibility=hidden> $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-fvisibility=hidden>)

# The modes and all below them, but for the back ends.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS
  src/base/*.c src/deck/*.c src/mesh/*.c src/particles/*.c src/plasma/*.c src/relativity/*.c src/transport/*.c parallel/*.c io/*.c)
list(FILTER core_sources EXCLUDE REGEX "petsc[.]c$")
add_library(rapidity_core STATIC ${core_sources})
target_include_directories(rapidity_core PRIVATE src)
target_link_libraries(rapidity_core PUBLIC rapidity_flags SLEEF::SLEEF
  PRIVATE MPI::MPI_C HDF5::HDF5 FFTW::FFTW LAPACK::LAPACK LibXml2::LibXml2 Jansson::Jansson)
set(atoms ${PROJECT_SOURCE_DIR}/src/transport/data/atoms.bin)
set(shells ${PROJECT_SOURCE_DIR}/src/transport/data/shells.bin)
file(SIZE ${atoms} atoms_bytes)
file(SIZE ${shells} shells_bytes)
set_source_files_properties(src/transport/atoms.c PROPERTIES
  OBJECT_DEPENDS "${atoms};${shells}" COMPILE_DEFINITIONS
  "RP_ATOMS_PATH=\"${atoms}\";RP_ATOMS_BYTES=${atoms_bytes};RP_SHELLS_PATH=\"${shells}\";RP_SHELLS_BYTES=${shells_bytes}")
if(RAPIDITY_PETSC)
  target_sources(rapidity_core PRIVATE parallel/petsc.c src/relativity/initial/petsc.c)
  target_link_libraries(rapidity_core PRIVATE PETSc::PETSc)
  target_link_directories(rapidity_core INTERFACE ${PETSC_LIBRARY_DIRS})
else()
  target_sources(rapidity_core PRIVATE src/relativity/initial/no_petsc.c)
endif()

add_subdirectory(src/particles)
add_subdirectory(src/cpu)
add_subdirectory(cuda)
add_subdirectory(src/simulation)
add_subdirectory(src/driver)
add_executable(peak tools/peak.c)
target_link_libraries(peak PRIVATE rapidity_core)
include(tools/install.cmake)

if(RAPIDITY_TESTS)
  enable_testing()
  add_subdirectory(regression)
endif()
if(RAPIDITY_FUZZERS)
  add_subdirectory(regression/fuzz)
endif()
