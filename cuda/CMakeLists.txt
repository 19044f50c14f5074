if(NOT RAPIDITY_CUDA)
  add_library(rapidity_cuda STATIC absent.c)
  target_link_libraries(rapidity_cuda PUBLIC rapidity_core)
  return()
endif()

add_library(rapidity_cuda STATIC
  z4c.cu push.cu deposit.cu device.cu fields.cu kick.cu pic.cu packed.cu relocation.cu sort.cu storage.cu
  stages.cu transfer.cu ops.cu box_ops.cu reductions.cu spectral.cu level_transfer.cu transport.cu collisions.cu)
target_link_libraries(rapidity_cuda PUBLIC rapidity_core ${CMAKE_DL_LIBS})
set_source_files_properties(ops.cu PROPERTIES INCLUDE_DIRECTORIES "${op_include_directories}")
target_compile_options(rapidity_cuda PRIVATE
  "-Xcompiler=-Wall,-Wextra,-fopenmp" $<$<BOOL:${RAPIDITY_WERROR}>:-Werror=all-warnings>)

# The interpreter of the tests reads the PTX from the program itself, and names source lines in its findings.
if(RAPIDITY_TESTS)
  target_compile_options(rapidity_cuda PRIVATE --no-compress -lineinfo)
endif()

# No kernel of the particle step may have a stack frame or spill. A build for users only warns of it, since
# their compiler or GPU may be one that nobody has tried.
set(no_local_memory -Xptxas=-warn-lmem-usage,-warn-spills)
if(RAPIDITY_TESTS)
  string(APPEND no_local_memory ",-Werror")
endif()
set_source_files_properties(push.cu deposit.cu relocation.cu sort.cu PROPERTIES COMPILE_OPTIONS ${no_local_memory})
