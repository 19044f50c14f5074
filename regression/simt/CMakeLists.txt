# rapidity-simt: the program with its .cu files compiled as C++ against a shim that runs kernels on the CPU.
if(NOT RAPIDITY_CUDA)
  return()
endif()
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  message(STATUS "The SIMT shim needs x86-64, so the CUDA kernels are left untested")
  return()
endif()
set(RAPIDITY_SIMT_SANITIZER address CACHE STRING "The shim's sanitizer: address (with undefined), or thread")

enable_language(CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)

get_target_property(kernels rapidity_cuda SOURCES)
list(TRANSFORM kernels PREPEND ${PROJECT_SOURCE_DIR}/cuda/)
set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX)

add_library(rapidity_simt STATIC ${kernels} cufft.cpp memory.cpp runtime.cpp threads.cpp)
target_include_directories(rapidity_simt PRIVATE include)
target_link_libraries(rapidity_simt PUBLIC rapidity_core FFTW::FFTW ${CMAKE_DL_LIBS})
target_compile_options(rapidity_simt PRIVATE -O1 -g1 -Wall -Wextra ${OpenMP_C_FLAGS}
  "SHELL:-include cuda_runtime.h" $<$<BOOL:${RAPIDITY_WERROR}>:-Werror>)

if(RAPIDITY_SIMT_SANITIZER STREQUAL "thread")
  # The scheduler stands for the hardware, so its own accesses are no races.
  set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS -fsanitize=thread)
  target_compile_definitions(rapidity_simt PRIVATE SIMT_FINDS_RACES)
  target_link_options(rapidity_simt INTERFACE -fsanitize=thread)
else()
  # Pointers and objects are left to AddressSanitizer; checking them twice doubles the time to compile.
  target_compile_options(rapidity_simt PRIVATE -fsanitize=address,undefined,float-cast-overflow
    -fno-sanitize=alignment,null,object-size,pointer-overflow,vptr -fno-sanitize-address-use-after-scope
    -fno-sanitize-recover=all)
  target_link_options(rapidity_simt INTERFACE -fsanitize=address,undefined)
endif()

rapidity_add_program(rapidity-simt rapidity_simt)
set_target_properties(rapidity-simt PROPERTIES LINKER_LANGUAGE CXX)

# The kernels' variants take half of the time, so they get a test of their own to run beside the rest.
set(program RAPIDITY_PROGRAM=${PROJECT_BINARY_DIR}/rapidity-simt)
set(parity ${CMAKE_CURRENT_SOURCE_DIR}/test_parity.py)
rapidity_add_pytest(simt.variants "${parity};-k;every_variant" ${program})
rapidity_add_pytest(simt.parity "${parity};-k;not every_variant" ${program})
rapidity_add_pytest(simt.resources ${CMAKE_CURRENT_SOURCE_DIR}/test_resources.py RAPIDITY_NVCC=${CMAKE_CUDA_COMPILER})
file(GLOB others CONFIGURE_DEPENDS test_counts.py test_gpu_check.py test_refusals.py test_parity_*.py)
foreach(source ${others})
  get_filename_component(name ${source} NAME_WE)
  string(REPLACE "test_" "simt." name ${name})
  rapidity_add_pytest(${name} ${source} ${program})
endforeach()
