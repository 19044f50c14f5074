# libFuzzer programs. CMAKE_C_FLAGS must hold -fsanitize=fuzzer-no-link, so that the parsers report coverage.
enable_language(CXX)
set(ptx_sources arithmetic decoder flow instructions lexer memory module)
list(TRANSFORM ptx_sources REPLACE ".+" "../gpu/ptx/\\0.cpp")
add_executable(fuzz_ptx ptx.cpp ${ptx_sources})
target_compile_features(fuzz_ptx PRIVATE cxx_std_20)
target_compile_options(fuzz_ptx PRIVATE -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_link_options(fuzz_ptx PRIVATE -fsanitize=fuzzer,address,undefined)

add_executable(fuzz_deck deck.c ${PROJECT_SOURCE_DIR}/cuda/absent.c)
target_link_libraries(fuzz_deck PRIVATE rapidity_simulation rapidity_cpu)
add_executable(fuzz_expression expression.c)
add_executable(fuzz_sources sources.c)
add_executable(fuzz_gdml gdml.c)
foreach(fuzzer fuzz_deck fuzz_expression fuzz_gdml fuzz_sources)
  target_link_libraries(${fuzzer} PRIVATE rapidity_core)
  target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
endforeach()

# Tracing the comparisons of the spelling hints would take nine tenths of the time.
set_source_files_properties(${PROJECT_SOURCE_DIR}/src/deck/spelling.c DIRECTORY ${PROJECT_SOURCE_DIR}
  PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=fuzzer-no-link")
