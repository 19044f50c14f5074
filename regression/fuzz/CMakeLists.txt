# libFuzzer programs. CMAKE_C_FLAGS must hold -fsanitize=fuzzer-no-link, so that the parsers report coverage.
add_executable(fuzz_deck deck.c ${PROJECT_SOURCE_DIR}/src/driver/job.c)
add_executable(fuzz_expression expression.c)
foreach(fuzzer fuzz_deck fuzz_expression)
  target_link_libraries(${fuzzer} PRIVATE rapidity_core)
  target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
endforeach()

# Tracing the comparisons of the spelling hints would take nine tenths of the time.
set_source_files_properties(${PROJECT_SOURCE_DIR}/src/deck/spelling.c DIRECTORY ${PROJECT_SOURCE_DIR}
  PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=fuzzer-no-link")
