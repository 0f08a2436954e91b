# The system's libraries. Each is linked statically where it can be, so that what is built runs on
# machines that lack them.

function(lineal_lacks what)
  message(FATAL_ERROR "Lineal needs ${what}, which was not found. This installs all that it needs:
    Debian, Ubuntu: sudo apt-get install libjson-c-dev libxxhash-dev libexpat1-dev libpcre2-dev zlib1g-dev libopenblas-dev
    Fedora, RHEL:   sudo dnf install json-c-devel xxhash-devel expat-devel pcre2-devel zlib-devel openblas-devel")
endfunction()

function(lineal_require name header)
  find_library(LINEAL_${name}_LIBRARY NAMES lib${name}.a ${name})
  find_path(LINEAL_${name}_HEADERS ${header})
  if(NOT LINEAL_${name}_LIBRARY OR NOT LINEAL_${name}_HEADERS)
    lineal_lacks("lib${name} and ${header}")
  endif()
  include_directories(SYSTEM ${LINEAL_${name}_HEADERS})
  set(system_libraries ${system_libraries} ${LINEAL_${name}_LIBRARY} PARENT_SCOPE)
endfunction()

find_package(Threads REQUIRED)
lineal_require(json-c json-c/json.h)
lineal_require(xxhash xxhash.h)
lineal_require(expat expat.h)
lineal_require(pcre2-8 pcre2.h)
lineal_require(z zlib.h)
list(APPEND system_libraries Threads::Threads ${CMAKE_DL_LIBS} m)
