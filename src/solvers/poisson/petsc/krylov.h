// What the methods that run through PETSc's KSP share. Private to this folder.
#pragma once

#include "solvers/poisson/method.h"
#include "solvers/poisson/multigrid/fused_cg.h"
#include "solvers/poisson/petsc/session.h"

typedef struct Krylov Krylov;

// A method: a set of PETSc options, which the user's own override, and the form in which PETSc gets the problem.
typedef struct {
    const char *serial, *parallel; // the options; `parallel` is NULL if they are the same
    double bytes_per_cell;
    const char *for_obstacles;     // take precedence where there are weights but no fixed cells
    bool anchored;                 // the preconditioner may need a matrix that is not singular
    double bytes_per_factor_entry; // for a complete factorisation
    // Creates the matrices and vectors. NULL for a sparse matrix.
    PetscErrorCode (*build)(Krylov *krylov);
} Recipe;

struct Krylov {
    const Recipe *recipe;
    const Laplacian *laplacian;
    Session session;
    KSP ksp;
    Mat matrix, preconditioner_matrix; // the second is NULL if it is the first
    Vec residual, correction;
    bool has_every_cell;      // the structured form gives a cell that takes no part a row on the diagonal
    FusedCg fused;            // for the matrix-free form, whose vectors wrap arrays of the block
    PetscBool is_fused;       // its own iteration, which works in place: the two vectors are then b and x
    PetscReal user_reduction; // -ksp_rtol and -ksp_max_it, which can only tighten the shared rule
    PetscInt user_iterations;
    Round *round;
};

// matrix_free.c: Slurry's own operator and multigrid as PETSc shells, and the fused method that goes with them.
#define KSP_FUSED_CG "fused_cg"
PetscErrorCode matrix_free_build(Krylov *krylov);
// Once the options have settled the KSP's type.
PetscErrorCode matrix_free_notice_type(Krylov *krylov);

// structured.c: the matrix in the form that hypre's PFMG needs.
PetscErrorCode structured_build(Krylov *krylov);

// assembly.c. The sparse form numbers the cells that take part rank by rank, and within a rank in storage order.
PetscErrorCode assembly_build(Krylov *krylov);
// Between the round's arrays and the vectors of the sparse or the structured form.
PetscErrorCode assembly_copy_residual(const Krylov *krylov);
PetscErrorCode assembly_copy_correction(const Krylov *krylov);

// One cell's entries: the diagonal, then the low and high neighbour along each axis. They are those of A / unit,
// because PETSc's thresholds for pivots are absolute.
void assembly_entries(const Laplacian *laplacian, const RowStencil *row, int64_t i, PetscScalar entries[7]);
