# cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.22)
project(langmuir C)

find_package(Rapidity 0.1 REQUIRED)
add_executable(langmuir langmuir.c)
target_link_libraries(langmuir PRIVATE Rapidity::rapidity)
