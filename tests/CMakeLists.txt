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

# Each fuzz/fuzz_NAME.c is a program: a fuzzer, or else one that replays the files it is given.
add_library(fuzz_harness STATIC fuzz/harness.c)
target_include_directories(fuzz_harness PUBLIC .)
target_link_libraries(fuzz_harness PUBLIC lineal_commands)
if(LINEAL_FUZZ)
  target_link_options(fuzz_harness INTERFACE -fsanitize=fuzzer)
else()
  target_sources(fuzz_harness PRIVATE fuzz/replay.c)
endif()
file(GLOB fuzz_targets CONFIGURE_DEPENDS fuzz/fuzz_*.c)
foreach(source ${fuzz_targets})
  get_filename_component(program ${source} NAME_WE)
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE fuzz_harness)
endforeach()

# The command, with an allocator that refuses on demand.
file(GLOB fault_sources CONFIGURE_DEPENDS faults/*.c)
add_executable(fail_allocations ${fault_sources} ${PROJECT_SOURCE_DIR}/src/cli/main.c)
target_link_libraries(fail_allocations PRIVATE lineal_commands test_support)
set(wrapped main mmap munmap pthread_create pthread_join dlopen iconv_open newlocale
            fsync fdatasync lin_engine_new lin_context_new lin_context_free)
list(TRANSFORM wrapped PREPEND LINKER:--wrap=)
target_link_options(fail_allocations PRIVATE ${wrapped})
set_property(SOURCE faults/ration.c PROPERTY COMPILE_OPTIONS -fno-builtin -fno-sanitize=all)
if(LINEAL_SANITIZE MATCHES "address|thread")
  set_property(SOURCE faults/ration.c PROPERTY COMPILE_DEFINITIONS SANITIZED)
endif()
