// The Laplacian as a sparse PETSc matrix. Cells are numbered rank by rank, and within a rank in storage order.
#pragma once

#include "solvers/poisson/laplacian.h"
#include "solvers/poisson/petsc/session.h"

// Collective. A singular matrix carries its null space.
PetscErrorCode assembly_create_matrix(const Laplacian *laplacian, Mat *matrix);

// Collective. A copy with one diagonal entry raised, which can be factored. For a right-hand side that the singular
// matrix can match, the copy's solution is one of the original's.
PetscErrorCode assembly_create_anchored(const Laplacian *laplacian, Mat matrix, Mat *anchored);

PetscErrorCode assembly_fill_vector(const Block *block, const double *array, Vec vector);
PetscErrorCode assembly_read_vector(const Block *block, Vec vector, double *array);
