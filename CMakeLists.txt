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

find_package(MPI REQUIRED COMPONENTS C)
find_package(OpenMP REQUIRED COMPONENTS C)
set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 REQUIRED COMPONENTS C)
if(NOT HDF5_IS_PARALLEL)
  message(FATAL_ERROR "The HDF5 in ${HDF5_INCLUDE_DIRS} is serial. Set HDF5_ROOT to one built with MPI.")
endif()
find_path(FFTW_INCLUDE_DIR fftw3.h REQUIRED HINTS ENV FFTW_ROOT PATH_SUFFIXES include)
find_library(FFTW_LIBRARY fftw3 REQUIRED HINTS ENV FFTW_ROOT PATH_SUFFIXES lib)
add_library(FFTW::FFTW UNKNOWN IMPORTED)
set_target_properties(FFTW::FFTW PROPERTIES
  IMPORTED_LOCATION ${FFTW_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${FFTW_INCLUDE_DIR})
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)

find_package(LAPACK REQUIRED)
if(RAPIDITY_PETSC)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(PETSC PETSc>=3.17)
  if(NOT PETSC_FOUND)
    message(FATAL_ERROR "Add PETSc's lib/pkgconfig to PKG_CONFIG_PATH, or configure with -DRAPIDITY_PETSC=OFF.")
  endif()
endif()

include(cuda/compiler.cmake)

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

# Everything but the driver and the CUDA back end.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS
  src/base/*.c src/deck/*.c src/mesh/*.c src/plasma/*.c src/relativity/*.c src/transport/*.c parallel/*.c io/*.c)
list(FILTER core_sources EXCLUDE REGEX "petsc[.]c$")
add_library(rapidity_core STATIC ${core_sources})
target_link_libraries(rapidity_core PUBLIC rapidity_flags PRIVATE MPI::MPI_C HDF5::HDF5 FFTW::FFTW LAPACK::LAPACK)
set(atoms ${PROJECT_SOURCE_DIR}/src/transport/data/atoms.bin)
file(SIZE ${atoms} atoms_bytes)
set_source_files_properties(src/transport/atoms.c PROPERTIES
  OBJECT_DEPENDS ${atoms} COMPILE_DEFINITIONS "RP_ATOMS_PATH=\"${atoms}\";RP_ATOMS_BYTES=${atoms_bytes}")
if(RAPIDITY_PETSC)
  target_sources(rapidity_core PRIVATE src/relativity/initial/petsc.c)
  list(GET PETSC_LINK_LIBRARIES 0 petsc_library)
  file(REAL_PATH ${petsc_library} petsc_library)
  target_include_directories(rapidity_core SYSTEM PRIVATE ${PETSC_INCLUDE_DIRS})
  set_source_files_properties(src/relativity/initial/petsc.c PROPERTIES
    COMPILE_DEFINITIONS "RP_PETSC_LIBRARY=\"${petsc_library}\"")
  target_link_libraries(rapidity_core PRIVATE ${CMAKE_DL_LIBS})
else()
  target_sources(rapidity_core PRIVATE src/relativity/initial/no_petsc.c)
endif()

add_subdirectory(src/cpu)
add_subdirectory(cuda)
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
