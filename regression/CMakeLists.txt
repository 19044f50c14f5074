find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

# Adds a test that runs one pytest file, with harness.py importable. Further arguments are NAME=VALUE
# settings of its environment.
function(rapidity_add_pytest name file)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m pytest -q -p no:cacheprovider ${file})
  # Idle threads of NumPy's BLAS would spin on the cores that the other tests need.
  set(environment OPENBLAS_NUM_THREADS=1
    PYTHONPATH=${PROJECT_SOURCE_DIR}/regression/support RAPIDITY_PROGRAM=${PROJECT_BINARY_DIR}/rapidity ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 600)
endfunction()

add_subdirectory(unit)
add_subdirectory(gpu)
add_subdirectory(driver)
set(subjects plasma relativity transport driver tools docs)
if(RAPIDITY_LIBRARY)
  add_subdirectory(library)
  list(APPEND subjects library)
endif()

# SUBJECT/test_NAME.py is the test SUBJECT.NAME.
foreach(subject ${subjects})
  file(GLOB files CONFIGURE_DEPENDS ${subject}/test_*.py)
  foreach(file ${files})
    get_filename_component(stem ${file} NAME_WE)
    string(REGEX REPLACE "^test_" "${subject}." name ${stem})
    rapidity_add_pytest(${name} ${file})
  endforeach()
endforeach()

# To renew the page: build/rapidity --keys > docs/keys.md
add_test(NAME docs.keys COMMAND sh -c "\"$0\" --keys | diff -u \"$1\" -"
  ${PROJECT_BINARY_DIR}/rapidity ${PROJECT_SOURCE_DIR}/docs/keys.md)
