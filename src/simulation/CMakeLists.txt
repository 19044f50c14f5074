file(GLOB simulation_sources CONFIGURE_DEPENDS *.c)
add_library(rapidity_simulation OBJECT ${simulation_sources})
target_link_libraries(rapidity_simulation PUBLIC rapidity_core MPI::MPI_C PRIVATE Jansson::Jansson)

# librapidity.so. Before version 1, any minor version may change the interface.
add_library(rapidity_shared SHARED)
target_link_libraries(rapidity_shared PUBLIC MPI::MPI_C PRIVATE rapidity_cuda rapidity_cpu rapidity_simulation)
target_include_directories(rapidity_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
# No name from a static archive is exported, not even those of CUDA's run-time.
target_link_options(rapidity_shared PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(rapidity_shared PROPERTIES
  OUTPUT_NAME rapidity EXPORT_NAME rapidity LINKER_LANGUAGE C LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
add_library(Rapidity::rapidity ALIAS rapidity_shared)
