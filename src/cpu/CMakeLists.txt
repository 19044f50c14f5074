file(GLOB cpu_sources CONFIGURE_DEPENDS *.c)
add_library(rapidity_cpu STATIC ${cpu_sources})
target_link_libraries(rapidity_cpu PUBLIC rapidity_core FFTW::FFTW)

# The particle kernels, once for each dimension and shape order. They are vectorised by hand, so the loop
# vectoriser would only add to their size and to the time of the build.
set(kernel_options $<$<C_COMPILER_ID:GNU>:-fno-tree-loop-vectorize -fno-predictive-commoning -fno-unswitch-loops
  -fno-ipa-cp-clone>)
foreach(dims 3 2 1)
  foreach(order 4 3 2 1)
    set(variant rapidity_cpu_${dims}d_order${order})
    add_library(${variant} OBJECT kernels/advance.c)
    target_compile_definitions(${variant} PRIVATE RP_DIMS=${dims} RP_ORDER=${order})
    target_compile_options(${variant} PRIVATE ${kernel_options})
    target_link_libraries(${variant} PRIVATE rapidity_flags)
    target_sources(rapidity_cpu PRIVATE $<TARGET_OBJECTS:${variant}>)
  endforeach()
endforeach()
