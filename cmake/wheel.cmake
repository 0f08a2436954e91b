# What the Python package carries. It all lies in one folder, where each part looks for the others.

set(carried lineal lineal_shared)
foreach(plugin lineal_cuda lineal_mpi)
  if(TARGET ${plugin})
    list(APPEND carried ${plugin})
  endif()
endforeach()

# A private OpenBLAS with just the routines that Lineal looks up: it needs no libgfortran, and
# its thread count is not NumPy's.
find_library(LINEAL_OPENBLAS NAMES libopenblas.a openblas)
if(NOT LINEAL_OPENBLAS)
  lineal_lacks(OpenBLAS)
elseif(LINEAL_OPENBLAS MATCHES "\\.a$")
  file(READ src/cpu/blas.c blas_loader)
  file(READ src/cpu/lapack.c lapack_loader)
  string(REGEX MATCHALL "\"(cblas_[a-z0-9]+|openblas_[a-z_]+|[a-z0-9]+_)\"" routines
         "${blas_loader}${lapack_loader}")
  list(REMOVE_DUPLICATES routines)
  string(REPLACE "\"" "" routines "${routines}")
  file(WRITE ${CMAKE_BINARY_DIR}/blas.map "{ global: ${routines}; local: *; };")
  list(TRANSFORM routines PREPEND LINKER:--require-defined=)

  add_library(lineal_blas MODULE cmake/fortran_runtime.c)
  target_link_libraries(lineal_blas PRIVATE ${LINEAL_OPENBLAS} Threads::Threads m)
  target_link_options(lineal_blas PRIVATE ${routines} LINKER:--no-undefined,-z,noexecstack
                      LINKER:--version-script=${CMAKE_BINARY_DIR}/blas.map)
  list(APPEND carried lineal_blas)
else()
  message(WARNING "There is no libopenblas.a to carry, so scripts will use the system's OpenBLAS")
endif()

set_target_properties(${carried} PROPERTIES INSTALL_RPATH $ORIGIN)
install(TARGETS ${carried} DESTINATION lineal)
foreach(package libjson-c-dev libxxhash-dev libexpat1-dev libpcre2-dev zlib1g-dev libopenblas-dev)
  file(REAL_PATH /usr/share/doc/${package}/copyright notice)
  install(FILES ${notice} DESTINATION ${SKBUILD_METADATA_DIR}/licenses RENAME ${package} OPTIONAL)
endforeach()
