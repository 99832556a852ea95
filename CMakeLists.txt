cmake_minimum_required(VERSION 3.20)
project(slurry VERSION 0.1.0 DESCRIPTION "MPI solver for incompressible flow, particles and deformable matter" LANGUAGES C)

option(SLURRY_SINGLE "Work in single precision" OFF)
option(SLURRY_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
option(SLURRY_TESTS "Build the C tests, which need cmocka" OFF)
option(SLURRY_MESHES "Read STL and OBJ meshes, if Assimp is found, and wrap them with Qhull" ON)
set(SLURRY_ARCH native CACHE STRING
    "The processor to compile for, as in -march; portable for all of its family; empty for the compiler's default")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

# The two precisions install side by side.
if(SLURRY_SINGLE)
  set(slurry_name slurry-single)
else()
  set(slurry_name slurry)
endif()

include(cmake/dependencies.cmake)
include(cmake/compiler.cmake)
include(cmake/library.cmake)
include(cmake/examples.cmake)

file(GLOB program_sources CONFIGURE_DEPENDS src/cli/*.c)
slurry_embed_examples(${PROJECT_BINARY_DIR}/example_texts.c)
add_executable(slurry_program ${program_sources} ${PROJECT_BINARY_DIR}/example_texts.c)
set_target_properties(slurry_program PROPERTIES OUTPUT_NAME ${slurry_name})
# The shared library comes first, so the archive adds only the helpers for text and files that src/cli includes.
target_link_libraries(slurry_program PRIVATE slurry slurry_internals ${CMAKE_DL_LIBS})
if(SLURRY_SINGLE)
  add_custom_command(TARGET slurry_program POST_BUILD VERBATIM
    COMMAND ${CMAKE_COMMAND} -E create_symlink ${slurry_name} $<TARGET_FILE_DIR:slurry_program>/slurry)
endif()

include(cmake/install.cmake)
include(cmake/package.cmake)

if(SLURRY_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
