# cmake --install, and CPack. The prefix can be moved: every link in it is relative.
include(GNUInstallDirs)
set(home ${CMAKE_INSTALL_DATADIR}/rapidity)

# The program finds the MPI and HDF5 of its build without their modules loaded.
set_target_properties(rapidity PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS rapidity)

# share/rapidity is laid out like a checkout, so that the tools and the manual's links work in both.
install(FILES README.md LICENSE DESTINATION ${home})
install(FILES src/transport/data/README.md DESTINATION ${home}/src/transport/data)
install(DIRECTORY docs inputs DESTINATION ${home} PATTERN diags* EXCLUDE)
install(DIRECTORY tools DESTINATION ${home} USE_SOURCE_PERMISSIONS
  REGEX "/tools/(run|test|lint|same-results|toolchain|bundle|convert_[a-z]*_data\\.py|plot_performance\\.py|tidy\\.py|tidy_cuda\\.h|peak\\.c|install\\.cmake|requirements-lint\\.txt)$" EXCLUDE
  PATTERN __pycache__ EXCLUDE)
install(FILES regression/conftest.py regression/pytest.ini DESTINATION ${home}/regression)
install(DIRECTORY regression/support regression/plasma regression/relativity regression/transport
  regression/nightly regression/toolchains DESTINATION ${home}/regression PATTERN __pycache__ EXCLUDE)
install(DIRECTORY regression/driver regression/tools regression/gpu DESTINATION ${home}/regression
  FILES_MATCHING PATTERN *.py PATTERN __pycache__ EXCLUDE REGEX "/gpu/(ptx|probes)$" EXCLUDE)
install(FILES regression/driver/injector.c DESTINATION ${home}/regression/driver)

# Installs a link called NAME in FOLDER to the file TARGET. Both paths are absolute.
function(rapidity_install_link folder name target)
  file(RELATIVE_PATH relative ${folder} ${target})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/links)
  file(CREATE_LINK ${relative} ${PROJECT_BINARY_DIR}/links/${name} SYMBOLIC)
  file(RELATIVE_PATH destination ${CMAKE_INSTALL_PREFIX} ${folder})
  install(FILES ${PROJECT_BINARY_DIR}/links/${name} DESTINATION ${destination})
endfunction()

set(full_home ${CMAKE_INSTALL_FULL_DATADIR}/rapidity)
rapidity_install_link(${full_home}/build rapidity ${CMAKE_INSTALL_FULL_BINDIR}/rapidity)
foreach(tool bench eccentricity gpu-check nightly plot waveform)
  rapidity_install_link(${CMAKE_INSTALL_FULL_BINDIR} rapidity-${tool} ${full_home}/tools/${tool})
endforeach()

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME rapidity-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR}-${RAPIDITY_ARCH})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Particle-in-cell code that runs WarpX's input files")
set(CPACK_PACKAGE_CONTACT "The Rapidity developers")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_RESOURCE_FILE_README ${PROJECT_SOURCE_DIR}/README.md)
set(CPACK_PACKAGE_DESCRIPTION "Plasmas, black holes and particle showers on CPUs and GPUs, with MPI and openPMD output.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "openmpi-bin, python3-venv")
# No target package_source: git archive makes the source archive, since it records the commit.
set(CPACK_SOURCE_OUTPUT_CONFIG_FILE ${PROJECT_BINARY_DIR}/CMakeFiles/CPackSourceConfig.cmake)
include(CPack)
