# main is built for any CPU, so that it can tell whether this one runs the rest.
add_library(rapidity_main OBJECT main.c)
target_link_libraries(rapidity_main PRIVATE rapidity_base_flags)

add_library(rapidity_driver OBJECT arithmetic.c built_for.c command.c fatal.c progress.c run.c)
target_link_libraries(rapidity_driver PRIVATE rapidity_core MPI::MPI_C)

include(version.cmake)

# Adds the program NAME to the top build folder. CUDA_LIBRARY supplies rp_cuda_open. The program holds the library's
# own objects, so that it is one file that works when it is copied alone.
function(rapidity_add_program NAME CUDA_LIBRARY)
  add_executable(${NAME} $<TARGET_OBJECTS:rapidity_main> $<TARGET_OBJECTS:rapidity_driver>)
  target_link_libraries(${NAME} PRIVATE ${CUDA_LIBRARY} rapidity_version rapidity_cpu rapidity_simulation)
  # CMake would otherwise link with nvcc's host compiler, which may be older than the C compiler, or of another kind.
  set_target_properties(${NAME} PROPERTIES LINKER_LANGUAGE C RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endfunction()

rapidity_add_program(rapidity rapidity_cuda)
