# cmake -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.22)
project(parabola LANGUAGES C)

find_package(lineal 0.1 REQUIRED)
add_executable(parabola parabola.c)
target_link_libraries(parabola PRIVATE lineal::lineal)
