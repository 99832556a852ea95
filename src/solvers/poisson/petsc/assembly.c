#include "solvers/poisson/petsc/krylov.h"

// Whether a cell has a row. The very first always has, so that the matrix is never empty.
static bool has_row(const Krylov *krylov, const Row *row, const RowStencil *stencil, int64_t i) {
    return stencil->inverse_diagonal[i] > 0 || krylov->has_every_cell ||
           (row->index + i == 0 && krylov->laplacian->team->rank == 0);
}

// Writes each cell's row number, or -1. Returns one past the last.
static PetscInt number_cells(const Krylov *krylov, PetscInt next, double *numbers) {
    const Block *block = krylov->laplacian->block;
    for (Row row = row_first(block, block->box); row.valid; row_next(&row)) {
        const RowStencil stencil = stencil_along(&krylov->laplacian->stencil, &row);
        for (int64_t i = 0; i < row.length; i++)
            numbers[row.index + i] = has_row(krylov, &row, &stencil, i) ? next++ : -1;
    }
    return next;
}

void assembly_entries(const Laplacian *laplacian, const RowStencil *row, int64_t i, PetscScalar entries[7]) {
    entries[0] = row->inverse_diagonal[i] > 0 ? 0 : 1;
    for (int axis = 0; axis < 3; axis++) {
        const double coupling = row->coupling[axis] / laplacian->stencil.unit;
        entries[1 + 2 * axis] = -coupling * row->low[axis][i];
        entries[2 + 2 * axis] = -coupling * row->high[axis][i];
        entries[0] += coupling * row->anchor[axis][i] - entries[1 + 2 * axis] - entries[2 + 2 * axis];
    }
}

static PetscErrorCode add_rows(const Laplacian *laplacian, const double *numbers, Mat matrix) {
    const Block *block = laplacian->block;
    for (Row row = row_first(block, block->box); row.valid; row_next(&row)) {
        const RowStencil stencil = stencil_along(&laplacian->stencil, &row);
        for (int64_t i = 0; i < row.length; i++) {
            const double *number = numbers + row.index + i;
            PetscInt columns[7] = {(PetscInt)*number};
            PetscScalar entries[7];
            assembly_entries(laplacian, &stencil, i, entries);
            for (int face = 0; face < 6; face++) { // PETSc skips a negative row or column
                const ptrdiff_t beyond = (face % 2 ? 1 : -1) * block->stride[face / 2];
                columns[1 + face] = entries[1 + face] != 0 ? (PetscInt)number[beyond] : -1;
            }
            PetscCall(MatSetValues(matrix, 1, columns, 7, columns, entries, ADD_VALUES));
        }
    }
    return PETSC_SUCCESS;
}

static PetscErrorCode finish(Mat matrix) {
    PetscCall(MatAssemblyBegin(matrix, MAT_FINAL_ASSEMBLY));
    PetscCall(MatAssemblyEnd(matrix, MAT_FINAL_ASSEMBLY));
    return MatSetOption(matrix, MAT_SYMMETRIC, PETSC_TRUE);
}

// One cell of each sealed region gets a larger diagonal, so that the copy can be factored. For a right-hand side that
// the singular matrix can match, the copy's solution is one of the original's.
static PetscErrorCode create_anchored(Krylov *krylov, const double *numbers) {
    const Laplacian *laplacian = krylov->laplacian;
    PetscCall(MatDuplicate(krylov->matrix, MAT_COPY_VALUES, &krylov->preconditioner_matrix));
    for (int64_t region = 0; region < laplacian->sealed.count; region++) {
        const ptrdiff_t seed = laplacian->sealed.seed[region];
        const PetscInt row = seed < 0 ? -1 : (PetscInt)numbers[seed];
        PetscCall(MatSetValue(krylov->preconditioner_matrix, row, row, 1, ADD_VALUES));
    }
    return finish(krylov->preconditioner_matrix);
}

static PetscErrorCode create_matrices(Krylov *krylov, double *numbers) {
    const Laplacian *laplacian = krylov->laplacian;
    const Block *block = laplacian->block;
    const PetscInt rows = number_cells(krylov, 0, numbers);
    PetscInt first, remote = 0;
    for (int axis = 0; axis < block->dim; axis++)
        remote += block->layout.parts[axis] == 1 ? 0 : block->size[axis] == 1 ? 2 : 1;
    PetscCall(MatCreateAIJ(laplacian->team->comm, rows, rows, PETSC_DETERMINE, PETSC_DETERMINE, 1 + 2 * block->dim,
                           NULL, remote, NULL, &krylov->matrix));
    PetscCall(MatGetOwnershipRange(krylov->matrix, &first, NULL));
    number_cells(krylov, first, numbers);
    exchange_fill(laplacian->halo, numbers, sizeof(double));
    PetscCall(add_rows(laplacian, numbers, krylov->matrix));
    PetscCall(finish(krylov->matrix));
    return krylov->recipe->anchored && laplacian->sealed.count ? create_anchored(krylov, numbers) : PETSC_SUCCESS;
}

// Other null spaces need no declaring, since every right-hand side has been made to fit.
static PetscErrorCode declare_constant_null_space(Krylov *krylov) {
    MatNullSpace constants;
    PetscCall(MatNullSpaceCreate(krylov->laplacian->team->comm, PETSC_TRUE, 0, NULL, &constants));
    PetscCall(MatSetNullSpace(krylov->matrix, constants));
    PetscCall(MatSetTransposeNullSpace(krylov->matrix, constants));
    return MatNullSpaceDestroy(&constants);
}

PetscErrorCode assembly_build(Krylov *krylov) {
    const Block *block = krylov->laplacian->block;
    double *numbers = block_allocate(block, sizeof(double));
    const PetscErrorCode created = create_matrices(krylov, numbers);
    block_free(block, numbers, sizeof(double));
    PetscCall(created);
    PetscInt rows;
    PetscCall(MatGetSize(krylov->matrix, &rows, NULL));
    const Regions *sealed = &krylov->laplacian->sealed;
    if (sealed->count == 1 && sealed->cells[0] == (double)rows)
        PetscCall(declare_constant_null_space(krylov));
    return MatCreateVecs(krylov->matrix, &krylov->correction, &krylov->residual);
}

PetscErrorCode assembly_copy_residual(const Krylov *krylov) {
    const Block *block = krylov->laplacian->block;
    PetscScalar *values;
    PetscCall(VecGetArrayWrite(krylov->residual, &values));
    PetscScalar *next = values;
    for (Row row = row_first(block, block->box); row.valid; row_next(&row)) {
        const RowStencil stencil = stencil_along(&krylov->laplacian->stencil, &row);
        for (int64_t i = 0; i < row.length; i++)
            if (has_row(krylov, &row, &stencil, i))
                *next++ = krylov->round->residual[row.index + i];
    }
    return VecRestoreArrayWrite(krylov->residual, &values);
}

PetscErrorCode assembly_copy_correction(const Krylov *krylov) {
    const Block *block = krylov->laplacian->block;
    const PetscScalar *values;
    PetscCall(VecGetArrayRead(krylov->correction, &values));
    const PetscScalar *next = values;
    for (Row row = row_first(block, block->box); row.valid; row_next(&row)) {
        const RowStencil stencil = stencil_along(&krylov->laplacian->stencil, &row);
        for (int64_t i = 0; i < row.length; i++)
            krylov->round->correction[row.index + i] =
                has_row(krylov, &row, &stencil, i) ? *next++ / krylov->laplacian->stencil.unit : 0;
    }
    return VecRestoreArrayRead(krylov->correction, &values);
}
