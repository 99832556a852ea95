# Finds the libraries and lists them in slurry_dependencies.

# Cluster modules announce PETSc through these two variables.
if(DEFINED ENV{PETSC_DIR})
  list(PREPEND CMAKE_PREFIX_PATH "$ENV{PETSC_DIR}/$ENV{PETSC_ARCH}" "$ENV{PETSC_DIR}")
endif()
if(DEFINED ENV{CONDA_PREFIX})
  list(APPEND CMAKE_PREFIX_PATH "$ENV{CONDA_PREFIX}")
endif()

find_package(MPI 3 REQUIRED COMPONENTS C)

# conda-forge's assimp.pc has backslashes, of which CMake 4.4 would warn.
if(POLICY CMP0219)
  cmake_policy(SET CMP0219 NEW)
endif()
find_package(PkgConfig REQUIRED)

# Asks the header, since older CMakes take any HDF5 2 to be serial. Only a yes is remembered.
include(CheckSymbolExists)
function(slurry_take_hdf5_if_parallel target)
  set(CMAKE_REQUIRED_LIBRARIES ${target})
  string(MAKE_C_IDENTIFIER ${target}_is_parallel is_parallel)
  if(TARGET ${target})
    check_symbol_exists(H5_HAVE_PARALLEL H5pubconf.h ${is_parallel})
  endif()
  if(${is_parallel})
    set(hdf5 ${target} PARENT_SCOPE)
  else()
    unset(${is_parallel} CACHE)
  endif()
endfunction()

set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 1.10 QUIET COMPONENTS C)
slurry_take_hdf5_if_parallel(HDF5::HDF5)
if(NOT hdf5)
  # That search runs h5pcc, which fails in a folder with a space in its path.
  pkg_search_module(PARALLEL_HDF5 IMPORTED_TARGET hdf5-mpi>=1.10 hdf5-openmpi>=1.10 hdf5-mpich>=1.10 hdf5>=1.10)
  slurry_take_hdf5_if_parallel(PkgConfig::PARALLEL_HDF5)
endif()
if(NOT hdf5)
  message(FATAL_ERROR "Slurry needs HDF5 1.10 or newer, built with MPI. Set HDF5_ROOT to where it is installed.")
endif()

if(SLURRY_SINGLE)
  pkg_check_modules(FFTW REQUIRED IMPORTED_TARGET fftw3f)
else()
  pkg_check_modules(FFTW REQUIRED IMPORTED_TARGET fftw3)
endif()
pkg_check_modules(PETSC REQUIRED IMPORTED_TARGET PETSc>=3.18)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson>=2.13)
pkg_check_modules(MUPARSER REQUIRED IMPORTED_TARGET muparser>=2.3)

set(slurry_dependencies
  PkgConfig::PETSC ${hdf5} PkgConfig::FFTW PkgConfig::YAML PkgConfig::JANSSON PkgConfig::MUPARSER MPI::MPI_C m)

if(SLURRY_MESHES)
  pkg_check_modules(ASSIMP IMPORTED_TARGET assimp>=5.2)
endif()
if(SLURRY_MESHES AND ASSIMP_FOUND)
  list(APPEND slurry_dependencies PkgConfig::ASSIMP)
  set_source_files_properties(src/io/input/triangles.c PROPERTIES COMPILE_DEFINITIONS SLURRY_ASSIMP)
else()
  message(STATUS "Without Assimp, this build refuses STL and OBJ meshes")
endif()

if(SLURRY_MESHES)
  pkg_check_modules(QHULL IMPORTED_TARGET qhull_r>=8)
endif()
if(SLURRY_MESHES AND QHULL_FOUND)
  list(APPEND slurry_dependencies PkgConfig::QHULL)
  set_source_files_properties(src/rigid/collide/wrapping.c PROPERTIES COMPILE_DEFINITIONS SLURRY_QHULL)
else()
  message(STATUS "Without Qhull, this build refuses meshes as rigid bodies")
endif()

# The C library has iconv, but beside the others there may be GNU's own, whose header then hides the system's.
set(CMAKE_REQUIRED_LIBRARIES ${slurry_dependencies})
unset(sees_gnu_iconv CACHE) # any library that is added may bring it
check_symbol_exists(_LIBICONV_VERSION iconv.h sees_gnu_iconv)
unset(CMAKE_REQUIRED_LIBRARIES)
if(sees_gnu_iconv)
  set(Iconv_IS_BUILT_IN OFF)
  find_package(Iconv REQUIRED)
  list(APPEND slurry_dependencies Iconv::Iconv)
endif()
