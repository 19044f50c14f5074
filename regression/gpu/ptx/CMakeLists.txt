# The stand-in for CUDA's run-time, which executes the PTX of the program that it is linked into.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(ptx_interpreter OBJECT ${sources})
set_target_properties(ptx_interpreter PROPERTIES CXX_STANDARD 20 CXX_STANDARD_REQUIRED ON)
target_include_directories(ptx_interpreter SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
target_link_libraries(ptx_interpreter PUBLIC FFTW::FFTW MPI::MPI_C ${CMAKE_DL_LIBS})

# A multiplication and an addition are fused only where the PTX says so.
set(architecture ${tuning})
list(FILTER architecture INCLUDE REGEX "^-march=")
target_compile_options(ptx_interpreter PRIVATE ${architecture} -fopenmp-simd -fno-fast-math
  -ffp-contract=off -fno-math-errno -fno-trapping-math -Wall -Wextra $<$<BOOL:${RAPIDITY_WERROR}>:-Werror>)
target_link_options(ptx_interpreter INTERFACE LINKER:--wrap=dlopen LINKER:--export-dynamic-symbol=cufft*)
