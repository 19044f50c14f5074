# What --version prints. It is a library of its own, so that a new commit recompiles one file.
add_custom_target(rapidity_commit
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/commit.h
    -P ${CMAKE_CURRENT_SOURCE_DIR}/commit.cmake
  BYPRODUCTS commit.h COMMENT "Reading the commit" VERBATIM)
# The linter needs the header before anything is built.
execute_process(COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/commit.h
  -P ${CMAKE_CURRENT_SOURCE_DIR}/commit.cmake)

set(options "CMAKE_BUILD_TYPE=${CMAKE_BUILD_TYPE} RAPIDITY_ARCH=${RAPIDITY_ARCH}")
if(CMAKE_C_FLAGS)
  string(REGEX REPLACE "[\\\"]" "\\\\\\0" flags "${CMAKE_C_FLAGS}")
  string(APPEND options " CMAKE_C_FLAGS='${flags}'")
endif()
set(cuda "not built")
if(RAPIDITY_CUDA)
  list(JOIN CMAKE_CUDA_ARCHITECTURES " " architectures)
  set(cuda "${CMAKE_CUDA_COMPILER_VERSION}, for ${architectures}")
endif()
set(petsc "not built")
if(RAPIDITY_PETSC)
  set(petsc ${PETSC_VERSION})
endif()

add_library(rapidity_version STATIC version.c)
add_dependencies(rapidity_version rapidity_commit)
target_include_directories(rapidity_version PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(rapidity_version PRIVATE RP_OPTIONS="${options}" RP_CUDA="${cuda}" RP_PETSC="${petsc}"
  RP_COMPILER="${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}")
target_link_libraries(rapidity_version PRIVATE rapidity_core FFTW::FFTW)
