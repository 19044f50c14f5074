# The real driver and output layer, with a mode and a GPU that do as the tests tell them.
add_library(probe_mode OBJECT probe_mode.c)
target_link_libraries(probe_mode PRIVATE rapidity_core)
rapidity_add_program(rapidity-probe probe_mode)

add_library(pretend_mpi MODULE pretend_mpi.c)
target_link_libraries(pretend_mpi PRIVATE rapidity_base_flags MPI::MPI_C)
set_target_properties(pretend_mpi PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
