# cmake -B build -DCMAKE_PREFIX_PATH=WHERE_SLURRY_IS_INSTALLED && cmake --build build
cmake_minimum_required(VERSION 3.20)
project(slurry_examples LANGUAGES C)

find_package(slurry REQUIRED)

foreach(example stir drying)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE slurry::slurry m)
endforeach()
