cmake_minimum_required(VERSION 3.20)
project(slurry VERSION 0.1.0 LANGUAGES C)

option(SLURRY_SINGLE "Work in single precision" OFF)
option(SLURRY_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
option(SLURRY_TESTS "Build the C tests, which need cmocka" OFF)
option(SLURRY_MESHES "Read STL and OBJ meshes, if Assimp is found, and wrap them with Qhull" ON)
set(SLURRY_ARCH native CACHE STRING "The processor to compile for, as in -march; empty for the compiler's default")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/dependencies.cmake)
include(cmake/compiler.cmake)
include(cmake/examples.cmake)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
file(GLOB program_sources CONFIGURE_DEPENDS src/cli/*.c)
list(REMOVE_ITEM library_sources ${program_sources})

add_library(slurry STATIC ${library_sources})
target_include_directories(slurry PUBLIC include src)
target_compile_definitions(slurry
  PUBLIC _GNU_SOURCE $<$<BOOL:${SLURRY_SINGLE}>:SLURRY_SINGLE>
  PRIVATE SLURRY_VERSION="${PROJECT_VERSION}" SLURRY_COMPILER="${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}")
target_link_libraries(slurry PUBLIC ${slurry_dependencies})
if(SLURRY_SANITIZE)
  target_sources(slurry INTERFACE ${PROJECT_SOURCE_DIR}/tests/support/keep_plugins.c)
  target_link_options(slurry INTERFACE -rdynamic)
endif()

slurry_embed_examples(${PROJECT_BINARY_DIR}/example_texts.c)
add_executable(slurry_program ${program_sources} ${PROJECT_BINARY_DIR}/example_texts.c)
set_target_properties(slurry_program PROPERTIES OUTPUT_NAME slurry)
target_link_libraries(slurry_program PRIVATE slurry)

if(SLURRY_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
