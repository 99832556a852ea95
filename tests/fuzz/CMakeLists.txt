# The harnesses for libFuzzer, which scripts/fuzz builds and runs.
option(SLURRY_FUZZ "Build the fuzzers, which need Clang" OFF)

file(GLOB harnesses CONFIGURE_DEPENDS fuzz_*.c)
if(NOT SLURRY_FUZZ)
  # Never built: it gives the linter their compile commands.
  add_library(harnesses OBJECT EXCLUDE_FROM_ALL ${harnesses} checker.c)
  target_link_libraries(harnesses PRIVATE slurry_internals)
  return()
endif()

set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
set(instrumented -O1 -gline-tables-only -fno-omit-frame-pointer -fsanitize=fuzzer-no-link ${sanitizers})

# The rest of the library is there for its option tables, and is left as it compiles soonest.
file(GLOB_RECURSE readers ${PROJECT_SOURCE_DIR}/src/*.c)
list(FILTER readers INCLUDE REGEX
  "/src/(core/|io/(case|input|file)|scene/|sim/[a-z_]+\\.c|particles/seeding/|.*(settings|plan)\\.c)")
set_property(SOURCE ${readers} DIRECTORY ${PROJECT_SOURCE_DIR} APPEND PROPERTY COMPILE_OPTIONS ${instrumented})

add_custom_target(fuzzers)
foreach(harness IN LISTS harnesses)
  get_filename_component(name ${harness} NAME_WE)
  add_executable(${name} ${harness} ../support/keep_plugins.c)
  target_compile_options(${name} PRIVATE ${instrumented})
  target_link_options(${name} PRIVATE -fsanitize=fuzzer ${sanitizers} -rdynamic)
  target_link_libraries(${name} PRIVATE slurry_internals)
  add_dependencies(fuzzers ${name})
endforeach()
target_sources(fuzz_case PRIVATE checker.c)
target_sources(fuzz_overrides PRIVATE checker.c)
target_sources(fuzz_arguments PRIVATE ${PROJECT_SOURCE_DIR}/src/cli/arguments.c)
