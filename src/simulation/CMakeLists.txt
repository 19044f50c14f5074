file(GLOB simulation_sources CONFIGURE_DEPENDS *.c)
add_library(rapidity_simulation OBJECT ${simulation_sources})
target_link_libraries(rapidity_simulation PUBLIC rapidity_core MPI::MPI_C PRIVATE Jansson::Jansson)

if(NOT RAPIDITY_LIBRARY)
  return()
endif()

# librapidity.so. Before version 1, any minor version may change the interface.
add_library(rapidity_shared SHARED)
target_link_libraries(rapidity_shared PUBLIC MPI::MPI_C PRIVATE rapidity_cuda rapidity_cpu rapidity_simulation)
target_include_directories(rapidity_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
# No name from a static archive is exported, not even those of CUDA's run-time.
target_link_options(rapidity_shared PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(rapidity_shared PROPERTIES
  OUTPUT_NAME rapidity EXPORT_NAME rapidity LINKER_LANGUAGE C LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  INSTALL_RPATH_USE_LINK_PATH ON VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
add_library(Rapidity::rapidity ALIAS rapidity_shared)

# Installs the library, with find_package(Rapidity) and rapidity.pc. `--component library` installs these alone.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package ${PROJECT_BINARY_DIR}/package)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Rapidity)
install(TARGETS rapidity_shared EXPORT Rapidity LIBRARY COMPONENT library INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES ${PROJECT_SOURCE_DIR}/include/rapidity.h TYPE INCLUDE COMPONENT library)
install(EXPORT Rapidity FILE RapidityTargets.cmake NAMESPACE Rapidity:: DESTINATION ${package_folder} COMPONENT library)
configure_file(RapidityConfig.cmake.in ${package}/RapidityConfig.cmake @ONLY)
write_basic_package_version_file(${package}/RapidityConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${package}/RapidityConfig.cmake ${package}/RapidityConfigVersion.cmake
  DESTINATION ${package_folder} COMPONENT library)
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE mpi_includes)
list(JOIN mpi_includes " " mpi_includes)
list(JOIN MPI_C_LIBRARIES " " mpi_libraries)
configure_file(rapidity.pc.in ${package}/rapidity.pc @ONLY)
install(FILES ${package}/rapidity.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT library)
