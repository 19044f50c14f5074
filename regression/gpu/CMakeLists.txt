# rapidity-ptx is the ordinary program, linked with an interpreter of nvcc's PTX in place of CUDA's run-time.
if(NOT RAPIDITY_CUDA)
  return()
endif()
enable_language(CXX)
add_subdirectory(ptx)

rapidity_add_program(rapidity-ptx rapidity_cuda)
add_executable(ptx-probes probes/main.cu probes/faults.cu probes/instructions.cu probes/patterns.cu)
target_compile_options(ptx-probes PRIVATE --no-compress -lineinfo $<$<BOOL:${RAPIDITY_WERROR}>:-Werror=all-warnings>)

# The unit test of particle ops, with the CUDA launcher compiled for the test's own op.
add_executable(ptx-particle-ops ../unit/test_particle_ops.c ${PROJECT_SOURCE_DIR}/cuda/ops.cu)
target_compile_definitions(ptx-particle-ops PRIVATE ON_GPU)
target_compile_options(ptx-particle-ops PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--no-compress -lineinfo>)
target_include_directories(ptx-particle-ops PRIVATE ../unit/trial_op)
target_link_libraries(ptx-particle-ops PRIVATE rapidity_cuda unit_main)
add_test(NAME gpu.particle_ops COMMAND ptx-particle-ops)

set(programs rapidity-ptx ptx-probes ptx-particle-ops)
if(RAPIDITY_LIBRARY) # for library/test_clients.py
  add_executable(client-access-ptx $<TARGET_OBJECTS:client_access>)
  target_link_libraries(client-access-ptx PRIVATE client_main rapidity_cuda rapidity_cpu rapidity_simulation)
  list(APPEND programs client-access-ptx)
endif()
foreach(program ${programs})
  target_link_libraries(${program} PRIVATE ptx_interpreter)
  set_target_properties(${program} PROPERTIES
    LINKER_LANGUAGE CXX CUDA_RUNTIME_LIBRARY None RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()

# Every test notes the kernels that it launches in one file, which gpu.coverage reads after them all.
set(launched ${CMAKE_CURRENT_BINARY_DIR}/launched.txt)
set(environment RAPIDITY_PROGRAM=${PROJECT_BINARY_DIR}/rapidity-ptx PTX_LAUNCHED=${launched}
  RAPIDITY_NVCC=${CMAKE_CUDA_COMPILER})
add_test(NAME gpu.start COMMAND ${CMAKE_COMMAND} -E rm -f ${launched})
set_tests_properties(gpu.start PROPERTIES FIXTURES_SETUP no_launches_yet)

function(add_gpu_test name arguments)
  rapidity_add_pytest(gpu.${name} "${arguments}" ${environment})
  set_tests_properties(gpu.${name} PROPERTIES FIXTURES_REQUIRED no_launches_yet FIXTURES_SETUP all_launches)
endfunction()

# The kernels' variants take long, so they get a test of their own to run beside the rest.
set(parity ${CMAKE_CURRENT_SOURCE_DIR}/test_parity.py)
add_gpu_test(variants "${parity};-k;every_variant")
add_gpu_test(parity "${parity};-k;not every_variant")
file(GLOB others CONFIGURE_DEPENDS test_*.py)
list(FILTER others EXCLUDE REGEX "/test_(parity|coverage)[.]py$")
foreach(source ${others})
  get_filename_component(stem ${source} NAME_WE)
  string(REPLACE "test_" "" name ${stem})
  add_gpu_test(${name} ${source})
endforeach()

rapidity_add_pytest(gpu.coverage ${CMAKE_CURRENT_SOURCE_DIR}/test_coverage.py ${environment})
set_tests_properties(gpu.coverage PROPERTIES FIXTURES_REQUIRED all_launches)
