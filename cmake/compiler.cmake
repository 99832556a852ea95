# Warnings, and the flags that let loops vectorise. Never -ffast-math: NaN checks and compensated sums rely on IEEE rules.
include(CheckCCompilerFlag)

if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_C_COMPILER_VERSION VERSION_LESS 12)
  message(FATAL_ERROR "Slurry needs GCC 12 or newer, or Clang")
endif()

add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wno-missing-field-initializers
                    -ffp-contract=fast -fno-math-errno -fopenmp-simd)
# Messages and paths are cut to their buffers on purpose.
add_compile_options($<$<C_COMPILER_ID:GNU>:-Wno-format-truncation>)

# The library is shared, but only its interface is exported, so its own functions may be inlined and called directly.
add_compile_options(-fPIC -fno-semantic-interposition)

# A portable build is for the oldest x86-64, with further libraries for AVX2 and AVX-512. Other families have one vector
# width in Slurry, and get the compiler's default.
set(slurry_levels "")
if(SLURRY_ARCH STREQUAL portable)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    add_compile_options(-march=x86-64)
    set(slurry_levels x86-64-v3 x86-64-v4)
  endif()
elseif(SLURRY_ARCH)
  add_compile_options(-march=${SLURRY_ARCH})
endif()
check_c_compiler_flag(-mprefer-vector-width=512 can_prefer_wide_vectors)
if(can_prefer_wide_vectors)
  add_compile_options(-mprefer-vector-width=512)
endif()

if(SLURRY_SANITIZE)
  add_compile_options(-g -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()
