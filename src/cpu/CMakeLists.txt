file(GLOB cpu_sources CONFIGURE_DEPENDS *.c)
add_library(rapidity_cpu STATIC ${cpu_sources})
target_link_libraries(rapidity_cpu PUBLIC rapidity_core FFTW::FFTW)

function(add_cpu_variant name)
  cmake_parse_arguments(variant "" "" "SOURCES;DEFINITIONS;OPTIONS" ${ARGN})
  add_library(${name} OBJECT ${variant_SOURCES})
  target_compile_definitions(${name} PRIVATE ${variant_DEFINITIONS})
  target_compile_options(${name} PRIVATE ${variant_OPTIONS})
  target_link_libraries(${name} PRIVATE rapidity_flags)
  target_sources(rapidity_cpu PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

add_cpu_variant(rapidity_cpu_single SOURCES particle_tile.c storage.c DEFINITIONS RP_SINGLE)

# The particle kernels, once for each precision, dimension and shape order. They are vectorised by hand, so the
# loop vectoriser would only add to their size and to the time of the build.
set(kernel_options $<$<C_COMPILER_ID:GNU>:-fno-tree-loop-vectorize -fno-predictive-commoning -fno-unswitch-loops
  -fno-ipa-cp-clone>)
foreach(dims 3 2 1)
  foreach(order 4 3 2 1)
    foreach(precision double single)
      set(name ${precision}_${dims}d_order${order})
      add_cpu_variant(rapidity_cpu_${name} SOURCES kernels/advance.c OPTIONS ${kernel_options}
        DEFINITIONS RP_DIMS=${dims} RP_ORDER=${order} RP_VARIANT=rp_tile_kernels_${name}
          $<$<STREQUAL:${precision},single>:RP_SINGLE>)
    endforeach()
  endforeach()
endforeach()

set_source_files_properties(op_lanes.c PROPERTIES INCLUDE_DIRECTORIES "${op_include_directories}")
