# Clients of the shared library, which test_clients.py starts on several ranks.
add_library(client_main OBJECT ../unit/unit.c client.c)
target_include_directories(client_main PUBLIC ../unit)
target_link_libraries(client_main PUBLIC rapidity_base_flags MPI::MPI_C PkgConfig::CUNIT)

add_library(client_access OBJECT access.c)
target_link_libraries(client_access PRIVATE client_main)
add_executable(client-access $<TARGET_OBJECTS:client_access>)
add_executable(client-simulations simulations.c)
foreach(client client-access client-simulations)
  target_link_libraries(${client} PRIVATE client_main Rapidity::rapidity)
endforeach()

# The same tests on a device whose memory the library must not touch.
add_executable(client-access-on-device $<TARGET_OBJECTS:client_access> pretend_gpu.c)
target_link_libraries(client-access-on-device PRIVATE client_main rapidity_cpu rapidity_simulation)

# test_installed.py builds the example as a user does. This target gives it the project's warnings and linters.
add_executable(client-example ${PROJECT_SOURCE_DIR}/inputs/library/langmuir.c)
target_link_libraries(client-example PRIVATE rapidity_base_flags Rapidity::rapidity)
