# CPack reads this before it runs each generator.
if(NOT CPACK_GENERATOR STREQUAL DEB)
  return()
endif()

if(NOT CPACK_PACKAGE_NAME STREQUAL slurry)
  message(FATAL_ERROR "The .deb is of the double-precision build. Install this one with cmake --install.")
endif()

list(GET CPACK_INSTALL_CMAKE_PROJECTS 0 build)
list(APPEND CPACK_INSTALL_CMAKE_PROJECTS ${build} slurry lab /)

# The libraries do not depend on the launcher's package, without which Open MPI cannot start even one rank.
get_filename_component(launcher ${CPACK_SLURRY_MPIEXEC} REALPATH)
execute_process(COMMAND dpkg-query --search ${launcher} OUTPUT_VARIABLE owner RESULT_VARIABLE failed)
if(failed)
  message(FATAL_ERROR "A .deb must be built with the system's libraries, and ${launcher} is from none of its packages.")
endif()
string(REGEX MATCH "^[^:]+" CPACK_DEBIAN_PACKAGE_DEPENDS ${owner})
