include(CheckLanguage)
if(NOT DEFINED CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  find_program(NVCC nvcc PATHS /usr/local/cuda/bin)
  if(NVCC)
    set(ENV{CUDACXX} ${NVCC})
  endif()
endif()
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  message(STATUS "No working nvcc: building without the CUDA plug-in")
  return()
endif()

execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-arch OUTPUT_VARIABLE known)
if(NOT known MATCHES compute_90)
  message(STATUS "nvcc is older than 11.8: building without the CUDA plug-in")
  return()
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  # Newer cards compile the PTX of the last when they first load it.
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
endif()
enable_language(CUDA)

file(GLOB sources CONFIGURE_DEPENDS *.c *.cu trees/*.c trees/*.cu fused/*.c fused/*.cu)
add_library(lineal_cuda MODULE ${sources})
# compiler.c embeds the headers of generated kernels.
file(GLOB embedded fused/*.cuh fused/arguments.h ../graph/*.h ../base/portable.h)
# A compiler cache does not see what the assembler includes, so it is told.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${embedded})
foreach(header ${embedded})
  file(MD5 ${header} digest)
  string(MD5 embedded_digest "${embedded_digest}${digest}")
endforeach()
set_source_files_properties(fused/compiler.c PROPERTIES OBJECT_DEPENDS "${embedded}"
                            COMPILE_OPTIONS "-Wa,-I${PROJECT_SOURCE_DIR}/src;-Wa,--defsym,headers_${embedded_digest}=1")
set_target_properties(lineal_cuda PROPERTIES CUDA_STANDARD 17 CUDA_VISIBILITY_PRESET hidden
                      CUDA_RUNTIME_LIBRARY Static LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
target_include_directories(lineal_cuda SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
set(detail -lineinfo)
if(SKBUILD) # a wheel must be small
  set(detail -Xfatbin=-compress-all)
endif()
# No contraction here either, so that exact operators and rand() equal the CPU's bit for bit.
target_compile_options(lineal_cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-fmad=false;${detail}>"
  "$<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<BOOL:${LINEAL_WERROR}>>:-Werror=all-warnings>")
target_link_libraries(lineal_cuda PRIVATE lineal_core)
target_link_options(lineal_cuda PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)
