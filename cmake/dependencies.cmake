# Finds the libraries and lists them in slurry_dependencies.

# Cluster modules announce PETSc through these two variables.
if(DEFINED ENV{PETSC_DIR})
  list(PREPEND CMAKE_PREFIX_PATH "$ENV{PETSC_DIR}/$ENV{PETSC_ARCH}" "$ENV{PETSC_DIR}")
endif()
if(DEFINED ENV{CONDA_PREFIX})
  list(APPEND CMAKE_PREFIX_PATH "$ENV{CONDA_PREFIX}")
endif()

find_package(MPI 3 REQUIRED COMPONENTS C)

set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 1.10 REQUIRED COMPONENTS C)
if(NOT HDF5_IS_PARALLEL AND NOT HDF5_PROVIDES_PARALLEL)
  message(FATAL_ERROR "Slurry needs an HDF5 built with MPI, but found a serial one in ${HDF5_INCLUDE_DIRS}")
endif()

find_package(PkgConfig REQUIRED)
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
  PkgConfig::PETSC HDF5::HDF5 PkgConfig::FFTW PkgConfig::YAML PkgConfig::JANSSON PkgConfig::MUPARSER MPI::MPI_C m)
