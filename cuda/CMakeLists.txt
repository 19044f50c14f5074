add_library(rapidity_cuda STATIC absent.c)
target_link_libraries(rapidity_cuda PUBLIC rapidity_core)
