# The back ends compile every particle op, but an op's header lies with its feature. So the build gathers those
# headers into one, and no back end names a feature.
file(GLOB_RECURSE op_headers CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/include/rapidity/physics/*_op.h ${PROJECT_SOURCE_DIR}/src/plasma/*_op.h)
list(TRANSFORM op_headers REPLACE "^.+$" "#include \"\\0\"\n")
string(JOIN "" includes ${op_headers})
file(CONFIGURE OUTPUT particle_op_headers.h CONTENT "#pragma once\n${includes}" @ONLY)
set(op_include_directories ${CMAKE_CURRENT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/src PARENT_SCOPE)
