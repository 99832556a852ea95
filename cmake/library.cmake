# The library. Each source is compiled once for each level of processor, and the objects serve two targets:
#   slurry            shared, and exports only slurry_*
#   slurry_internals  static, for the tests of what lies behind that

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} src/*.c)
list(FILTER library_sources EXCLUDE REGEX "^src/cli/")

# What any file that includes a header of src/ needs.
add_library(slurry_headers INTERFACE)
target_include_directories(slurry_headers INTERFACE include src)
target_compile_definitions(slurry_headers INTERFACE _GNU_SOURCE $<$<BOOL:${SLURRY_SINGLE}>:SLURRY_SINGLE>)
target_link_libraries(slurry_headers INTERFACE ${slurry_dependencies})

# Adds NAME_objects, and NAME in FOLDER of the build.
function(slurry_add_library name folder)
  add_library(${name}_objects OBJECT ${library_sources})
  target_link_libraries(${name}_objects PRIVATE slurry_headers)
  target_compile_definitions(${name}_objects PRIVATE
    SLURRY_VERSION="${PROJECT_VERSION}" SLURRY_COMPILER="${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}")

  set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  add_library(${name} SHARED $<TARGET_OBJECTS:${name}_objects>)
  target_link_libraries(${name} PRIVATE slurry_headers)
  target_link_options(${name} PRIVATE -Xlinker --version-script=${exports})
  if(NOT SLURRY_SANITIZE) # Clang leaves the sanitizers' functions to the program
    target_link_options(${name} PRIVATE LINKER:--no-undefined)
  endif()
  # Until 1.0, a minor version may change the interface.
  set_target_properties(${name} PROPERTIES
    OUTPUT_NAME ${slurry_name} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder} LINK_DEPENDS ${exports}
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endfunction()

slurry_add_library(slurry lib)
add_library(slurry::slurry ALIAS slurry)
target_include_directories(slurry INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(slurry INTERFACE $<BUILD_INTERFACE:MPI::MPI_C>)

# The loader looks in these folders first, from the highest level that the processor has.
foreach(level IN LISTS slurry_levels)
  slurry_add_library(slurry_${level} lib/glibc-hwcaps/${level})
  target_compile_options(slurry_${level}_objects PRIVATE -march=${level})
  add_dependencies(slurry slurry_${level})
endforeach()

add_library(slurry_internals STATIC $<TARGET_OBJECTS:slurry_objects>)
target_link_libraries(slurry_internals PUBLIC slurry_headers)

if(SLURRY_SANITIZE)
  foreach(library slurry slurry_internals)
    target_sources(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/tests/support/keep_plugins.c>)
    target_link_options(${library} INTERFACE -rdynamic)
  endforeach()
endif()
