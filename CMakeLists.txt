cmake_minimum_required(VERSION 3.22)
project(lineal VERSION 0.1.0 LANGUAGES C)

option(LINEAL_CUDA "Build the CUDA plug-in where nvcc exists" ON)
option(LINEAL_MPI "Build the MPI plug-in where MPI exists" ON)
option(LINEAL_TESTS "Build the tests" OFF)
option(LINEAL_WERROR "Treat warnings as errors" OFF)
option(LINEAL_FUZZ "Link the fuzz targets to libFuzzer, which needs clang" OFF)
set(LINEAL_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

add_compile_definitions(_GNU_SOURCE)
include_directories(include src)
# No contraction: a * b + c must round alike on every CPU and on the GPU.
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-ffp-contract=off;-fno-math-errno;-fno-trapping-math>"
  "$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wshadow;-Wvla;-Wstrict-prototypes;-Wmissing-prototypes>"
  "$<$<AND:$<COMPILE_LANGUAGE:C>,$<BOOL:${LINEAL_WERROR}>>:-Werror>")
if(LINEAL_SANITIZE)
  add_compile_options(-fsanitize=${LINEAL_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${LINEAL_SANITIZE})
endif()

if(LINEAL_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
  add_link_options(-fsanitize=fuzzer-no-link)
endif()

include(cmake/libraries.cmake)

set(layers base memory data io graph cache sparse engine trees search cpu cpu/trees cpu/fused
           transform dml report api)
list(TRANSFORM layers REPLACE "(.+)" "src/\\1/*.c")
file(GLOB core_sources CONFIGURE_DEPENDS ${layers})

function(lineal_embed output base pattern header declaration)
  set(script ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
  file(GLOB files CONFIGURE_DEPENDS ${base}/${pattern})
  add_custom_command(OUTPUT ${output} DEPENDS ${script} ${files} VERBATIM
                     COMMAND ${CMAKE_COMMAND} -DBASE=${base} -DPATTERN=${base}/${pattern}
                             -DHEADER=${header} -DDECLARATION=${declaration} -DOUTPUT=${output}
                             -P ${script})
endfunction()
lineal_embed(stdlib.c ${PROJECT_SOURCE_DIR} stdlib/*.dml dml/library.h
             "dml_embedded_file dml_stdlib")
lineal_embed(page_files.c ${PROJECT_SOURCE_DIR}/src/report/page *.* report/page_files.h
             "lin_page_file lin_page_files")
add_library(lineal_core STATIC ${core_sources} stdlib.c page_files.c)
target_link_libraries(lineal_core PUBLIC ${system_libraries})

add_library(lineal_shared SHARED $<TARGET_OBJECTS:lineal_core>)
set_target_properties(lineal_shared PROPERTIES OUTPUT_NAME lineal)
target_link_libraries(lineal_shared PRIVATE lineal_core)
target_link_options(lineal_shared PRIVATE LINKER:--exclude-libs,ALL)

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
list(FILTER cli_sources EXCLUDE REGEX "/main\\.c$")
add_library(lineal_commands STATIC ${cli_sources})
target_link_libraries(lineal_commands PUBLIC lineal_core)
add_executable(lineal src/cli/main.c)
target_link_libraries(lineal PRIVATE lineal_commands)

if(LINEAL_CUDA AND EXISTS ${CMAKE_SOURCE_DIR}/src/cuda/CMakeLists.txt)
  add_subdirectory(src/cuda)
endif()
if(LINEAL_MPI)
  add_subdirectory(src/mpi)
endif()
if(LINEAL_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(SKBUILD)
  include(cmake/wheel.cmake)
else()
  include(cmake/install.cmake)
endif()
