find_library(CMOCKA_LIBRARY NAMES cmocka REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC lineal_core ${CMOCKA_LIBRARY})

# Each unit/test_NAME.c is a program, together with the files of unit/NAME/.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source ${unit_tests})
  get_filename_component(program ${source} NAME_WE)
  string(REGEX REPLACE "^test_" "" name ${program})
  file(GLOB parts CONFIGURE_DEPENDS unit/${name}/*.c)
  add_executable(${program} ${source} ${parts})
  target_link_libraries(${program} PRIVATE test_support)
endforeach()

add_library(test_plugin MODULE plugin/test_plugin.c)
target_link_libraries(test_plugin PRIVATE test_support)
target_link_options(test_plugin PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)
