# Finds nvcc. The top level includes this, since a language must be enabled above every target that links it.
if(NOT DEFINED RAPIDITY_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    set(have_nvcc ON)
  endif()
endif()
option(RAPIDITY_CUDA "Build the CUDA back end; on by default where nvcc is found" ${have_nvcc})

if(RAPIDITY_CUDA)
  # A100 and H100. Later GPUs compile the PTX of the second.
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES "80-real;90" CACHE STRING "The GPUs to build for")
  endif()
  set(CMAKE_CUDA_STANDARD 17)
  set(CMAKE_CUDA_STANDARD_REQUIRED ON)
  # With the run-time linked in, the program starts on a machine that has no CUDA.
  set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
  enable_language(CUDA)
  if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 11.8)
    message(FATAL_ERROR "CUDA ${CMAKE_CUDA_COMPILER_VERSION} is too old: use 11.8 or later, or -DRAPIDITY_CUDA=OFF.")
  endif()
endif()
