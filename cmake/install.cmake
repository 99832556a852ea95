# `cmake --install`. No installed file names the prefix, so the tree may be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Sets `result` to the path from one of GNUInstallDirs' folders to another.
function(slurry_path_between result from to)
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_${to} BASE_DIRECTORY ${CMAKE_INSTALL_FULL_${from}} OUTPUT_VARIABLE path)
  set(${result} ${path} PARENT_SCOPE)
endfunction()

# The folders of the dependencies that the loader would not search. INSTALL_RPATH_USE_LINK_PATH alone misses those inside
# the checkout, and those that a module has put on LIBRARY_PATH.
function(slurry_dependency_folders result)
  set(folders "")
  foreach(dependency IN LISTS slurry_dependencies)
    if(TARGET ${dependency})
      get_target_property(files ${dependency} INTERFACE_LINK_LIBRARIES)
      list(FILTER files INCLUDE REGEX "^/")
      list(TRANSFORM files REPLACE "/[^/]*$" "")
      list(APPEND folders ${files})
    endif()
  endforeach()
  list(REMOVE_DUPLICATES folders)
  list(FILTER folders EXCLUDE REGEX "^(/usr)?/lib(64|/${CMAKE_LIBRARY_ARCHITECTURE})?$")
  set(${result} ${folders} PARENT_SCOPE)
endfunction()

function(slurry_install_binary target own_folders)
  set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH ${own_folders} ${dependency_folders})
  set_property(TARGET ${target} PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${target} ${ARGN})
endfunction()

slurry_dependency_folders(dependency_folders)
slurry_path_between(bin_to_lib BINDIR LIBDIR)
slurry_install_binary(slurry_program "$ORIGIN/${bin_to_lib}")
slurry_install_binary(slurry "" EXPORT slurry INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
foreach(level IN LISTS slurry_levels)
  slurry_install_binary(slurry_${level} "" LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/glibc-hwcaps/${level} NAMELINK_SKIP)
endforeach()
install(FILES include/slurry.h TYPE INCLUDE)

# For find_package. One file serves both precisions, and each brings its own targets.
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/slurry)
if(SLURRY_SINGLE)
  set_target_properties(slurry PROPERTIES EXPORT_NAME single)
  install(EXPORT slurry NAMESPACE slurry:: DESTINATION ${config_folder} FILE single.cmake)
else()
  install(EXPORT slurry NAMESPACE slurry:: DESTINATION ${config_folder} FILE double.cmake)
endif()
set(generated ${PROJECT_BINARY_DIR}/generated)
configure_file(cmake/slurryConfig.cmake.in ${generated}/slurryConfig.cmake @ONLY)
write_basic_package_version_file(${generated}/slurryConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${generated}/slurryConfig.cmake ${generated}/slurryConfigVersion.cmake DESTINATION ${config_folder})

# For pkg-config. MPI's flags are written out, since the name of its own file varies, if it has one.
slurry_path_between(lib_to_include LIBDIR INCLUDEDIR)
list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE mpi_cflags)
list(JOIN mpi_cflags " " mpi_cflags)
list(JOIN MPI_C_LIBRARIES " " mpi_libs)
configure_file(cmake/slurry.pc.in ${generated}/${slurry_name}.pc @ONLY)
install(FILES ${generated}/${slurry_name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(DIRECTORY configs jobs DESTINATION ${CMAKE_INSTALL_DATADIR}/slurry USE_SOURCE_PERMISSIONS
  REGEX "/(configs|jobs)/out$" EXCLUDE)
file(GLOB example_programs CONFIGURE_DEPENDS examples/*.[ch] examples/*.yaml examples/CMakeLists.txt examples/Makefile)
install(FILES ${example_programs} DESTINATION ${CMAKE_INSTALL_DATADIR}/slurry/examples)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
