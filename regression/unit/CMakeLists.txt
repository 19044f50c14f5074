find_package(PkgConfig REQUIRED)
pkg_check_modules(CUNIT REQUIRED IMPORTED_TARGET GLOBAL cunit)

add_library(unit_main OBJECT unit.c)
target_link_libraries(unit_main PUBLIC rapidity_cpu PkgConfig::CUNIT)
target_include_directories(unit_main PUBLIC . ${PROJECT_SOURCE_DIR}/src)

# One program and one test for each test_NAME.c.
file(GLOB unit_sources CONFIGURE_DEPENDS test_*.c)
if(NOT RAPIDITY_PETSC)
  list(FILTER unit_sources EXCLUDE REGEX "test_petsc_session[.]c$")
endif()
foreach(source ${unit_sources})
  get_filename_component(program ${source} NAME_WE)
  string(REPLACE "test_" "unit." test ${program})
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE unit_main)
  add_test(NAME ${test} COMMAND ${program})
endforeach()

# This one reads the example decks as the library does.
target_sources(test_examples PRIVATE ${PROJECT_SOURCE_DIR}/cuda/absent.c)
target_link_libraries(test_examples PRIVATE rapidity_simulation)
target_compile_definitions(test_examples PRIVATE RP_EXAMPLES="${PROJECT_SOURCE_DIR}/inputs")

# This one also runs the manual's example of a reduced diagnostic.
set(manual ${PROJECT_SOURCE_DIR}/docs/architecture.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${manual})
file(READ ${manual} example)
string(REGEX MATCH "/[*] fast_particles[.]c[^`]*" example "${example}")
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/fast_particles.c "${example}\n")
target_sources(test_reduced_sums PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/fast_particles.c)
target_include_directories(test_reduced_sums PRIVATE ${PROJECT_SOURCE_DIR}/src/plasma/diagnostics/reduced)
target_link_libraries(test_reduced_sums PRIVATE MPI::MPI_C)

target_sources(test_progress PRIVATE ${PROJECT_SOURCE_DIR}/src/driver/progress.c)
target_link_libraries(test_progress PRIVATE MPI::MPI_C)

target_compile_definitions(test_gdml_solids PRIVATE RP_ZOO="${PROJECT_SOURCE_DIR}/regression/support/data/zoo.gdml")

if(RAPIDITY_PETSC)
  target_link_libraries(test_petsc_session PRIVATE PETSc::PETSc ${PETSC_LINK_LIBRARIES})
endif()

# The launcher is compiled again with a list of ops from trial_op/, and the linker then skips the library's copy.
target_sources(test_particle_ops PRIVATE ${PROJECT_SOURCE_DIR}/src/cpu/op_lanes.c)
target_include_directories(test_particle_ops PRIVATE trial_op)
