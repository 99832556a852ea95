# CPack's archive and .deb. scripts/package makes them from a portable build.
set(SLURRY_MAINTAINER "The Slurry developers" CACHE STRING "The maintainer of the .deb, as NAME <ADDRESS>")

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_NAME ${slurry_name})
set(CPACK_PACKAGE_VENDOR "The Slurry developers")
set(CPACK_PACKAGE_FILE_NAME ${slurry_name}-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_SOURCE_DIR}/packaging/generators.cmake)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SOURCE_GENERATOR "") # git archive does that
set(CPACK_STRIP_FILES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_MAINTAINER ${SLURRY_MAINTAINER})
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
"Slurry runs a case, written in YAML, on any number of ranks, and writes results for ParaView.
This package has the program, the C library, slurry-lab, the examples and the manual.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Only slurry-lab needs these, and compute nodes can do without.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
  "python3 (>= 3.10), python3-h5py, python3-jinja2, python3-matplotlib, python3-numpy, python3-yaml")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "mpi-default-dev, paraview, python3-paraview")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/packaging/debian/prerm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_SLURRY_MPIEXEC ${MPIEXEC_EXECUTABLE})

# Only the .deb has slurry-lab, since only there is it known which Python will run it.
install(PROGRAMS packaging/debian/slurry-lab TYPE BIN COMPONENT lab EXCLUDE_FROM_ALL)
install(DIRECTORY analysis/slurry_lab DESTINATION lib/python3/dist-packages COMPONENT lab EXCLUDE_FROM_ALL
  PATTERN __pycache__ EXCLUDE)

include(CPack)
