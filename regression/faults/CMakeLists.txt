# The real driver and output layer, with a mode and a GPU that do as the tests tell them.
add_library(probe_mode OBJECT probe_mode.c)
target_link_libraries(probe_mode PRIVATE rapidity_core)
rapidity_add_program(rapidity-probe probe_mode)
