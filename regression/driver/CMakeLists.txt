# The real driver and output layer, with a mode and a GPU that do as the tests tell them.
add_library(probe_mode OBJECT probe_mode.c)
target_link_libraries(probe_mode PRIVATE rapidity_core)
rapidity_add_program(rapidity-probe probe_mode)

add_library(pretend_mpi MODULE pretend_mpi.c)
target_link_libraries(pretend_mpi PRIVATE rapidity_base_flags MPI::MPI_C)
set_target_properties(pretend_mpi PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Preloaded by fault_sweep.py. It replaces functions of the C library, so it is built without sanitizers.
add_library(injector MODULE injector.c)
target_compile_definitions(injector PRIVATE _GNU_SOURCE)
target_compile_options(injector PRIVATE -Wall -Wextra -fno-sanitize=all $<$<BOOL:${RAPIDITY_WERROR}>:-Werror>)
target_link_options(injector PRIVATE -fno-sanitize=all)
target_link_libraries(injector PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(injector PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
