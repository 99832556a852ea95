pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

add_library(test_support STATIC support/support.c scene/stage.c solvers/poisson_case.c)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC slurry PkgConfig::CMOCKA)

# Lets Open MPI 4 and 5 run as root and with more ranks than cores, beside other tests. Other MPIs ignore these.
set(mpi_environment
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  OMPI_MCA_hwloc_base_binding_policy=none PRTE_MCA_hwloc_default_binding_policy=none
  OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1 OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1)

# slurry_test(FOLDER NAME RANKS...) runs FOLDER/test_NAME.c on each number of ranks.
function(slurry_test folder name)
  add_executable(test_${name} ${folder}/test_${name}.c)
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(test_${name} PRIVATE test_support)
  foreach(ranks IN LISTS ARGN)
    set(test ${folder}/${name}/${ranks})
    add_test(NAME ${test}
      COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${MPIEXEC_PREFLAGS} $<TARGET_FILE:test_${name}>)
    set_tests_properties(${test} PROPERTIES PROCESSORS ${ranks} TIMEOUT 900 ENVIRONMENT "${mpi_environment}")
  endforeach()
endfunction()

set(rank_counts 1 2 3 4 8)
slurry_test(core expression 1)
slurry_test(core simd 1)
slurry_test(core team ${rank_counts})
slurry_test(domain exchange ${rank_counts})
slurry_test(domain interpolation 1)
slurry_test(domain layout 1)
slurry_test(io archive 1 2 3 8)
slurry_test(io file 1)
slurry_test(io table 1)
slurry_test(mpm laws 1)
slurry_test(particles carrier 1 3 8)
slurry_test(particles store ${rank_counts})
slurry_test(scene barriers 1)
slurry_test(scene terrain 1)
if(SLURRY_MESHES AND ASSIMP_FOUND)
  slurry_test(scene mesh 1)
  slurry_test(scene mesh_files 1)
  slurry_test(scene mesh_seams 1)
  target_compile_definitions(test_barriers PRIVATE SLURRY_ASSIMP)
  target_sources(test_mesh PRIVATE scene/soup.c)
  target_sources(test_mesh_files PRIVATE scene/soup.c)
endif()
slurry_test(scene materials 1)
slurry_test(scene motion 1)
slurry_test(scene shapes 1)
slurry_test(sim clock 1)
slurry_test(solvers integrator 1)
slurry_test(solvers lines ${rank_counts})
slurry_test(solvers multigrid ${rank_counts})
slurry_test(solvers pcg 1 3)
slurry_test(solvers poisson ${rank_counts})
slurry_test(solvers weighted ${rank_counts})
