#include "solvers/poisson/petsc/assembly.h"

#include <string.h>

// Each cell's row number plus one, so that the zeros beyond a wall mean no cell.
static double *number_cells(const Laplacian *laplacian, PetscInt first) {
    const Block *block = laplacian->block;
    double *numbers = block_allocate(block, sizeof(double)), next = (double)first + 1;
    for (Row row = row_first(block, block->box); row.valid; row_next(&row))
        for (int64_t i = 0; i < row.length; i++)
            numbers[row.index + i] = next++;
    exchange_fill(laplacian->halo, numbers, sizeof(double));
    return numbers;
}

static PetscErrorCode add_rows(const Laplacian *laplacian, const double *numbers, Mat matrix) {
    const Block *block = laplacian->block;
    for (Row row = row_first(block, block->box); row.valid; row_next(&row)) {
        const RowStencil stencil = laplacian_row(laplacian, &row);
        for (int64_t i = 0; i < row.length; i++) {
            const double *number = numbers + row.index + i;
            PetscInt columns[7] = {(PetscInt)*number - 1}, count = 1;
            PetscScalar entries[7] = {stencil_diagonal(&stencil, i)};
            for (int axis = 0; axis < block->dim; axis++)
                for (int side = -1; side <= 1; side += 2) {
                    columns[count] = (PetscInt)number[side * block->stride[axis]] - 1; // PETSc skips a negative one
                    entries[count++] = -stencil.coupling[axis];
                }
            PetscCall(MatSetValues(matrix, 1, columns, count, columns, entries, ADD_VALUES));
        }
    }
    return PETSC_SUCCESS;
}

static PetscErrorCode finish(Mat matrix) {
    PetscCall(MatAssemblyBegin(matrix, MAT_FINAL_ASSEMBLY));
    PetscCall(MatAssemblyEnd(matrix, MAT_FINAL_ASSEMBLY));
    return MatSetOption(matrix, MAT_SYMMETRIC, PETSC_TRUE);
}

PetscErrorCode assembly_create_matrix(const Laplacian *laplacian, Mat *matrix) {
    const Block *block = laplacian->block;
    const PetscInt rows = (PetscInt)box_volume(block->box), neighbours = 2 * block->dim;
    PetscInt first, remote = 0;
    for (int axis = 0; axis < block->dim; axis++)
        remote += block->layout.parts[axis] == 1 ? 0 : block->size[axis] == 1 ? 2 : 1;
    PetscCall(MatCreateAIJ(laplacian->team->comm, rows, rows, PETSC_DETERMINE, PETSC_DETERMINE, 1 + neighbours, NULL,
                           remote, NULL, matrix));
    PetscCall(MatGetOwnershipRange(*matrix, &first, NULL));

    double *numbers = number_cells(laplacian, first);
    const PetscErrorCode added = add_rows(laplacian, numbers, *matrix);
    block_free(block, numbers, sizeof(double));
    PetscCall(added);
    PetscCall(finish(*matrix));
    if (!laplacian->singular)
        return PETSC_SUCCESS;

    MatNullSpace constants;
    PetscCall(MatNullSpaceCreate(laplacian->team->comm, PETSC_TRUE, 0, NULL, &constants));
    PetscCall(MatSetNullSpace(*matrix, constants));
    PetscCall(MatSetTransposeNullSpace(*matrix, constants));
    return MatNullSpaceDestroy(&constants);
}

PetscErrorCode assembly_create_anchored(const Laplacian *laplacian, Mat matrix, Mat *anchored) {
    PetscCall(MatDuplicate(matrix, MAT_COPY_VALUES, anchored));
    PetscCall(MatSetNullSpace(*anchored, NULL));
    PetscCall(MatSetTransposeNullSpace(*anchored, NULL));
    const double typical = laplacian_typical_diagonal(laplacian);
    if (laplacian->team->rank == 0)
        PetscCall(MatSetValue(*anchored, 0, 0, typical > 0 ? typical : 1, ADD_VALUES));
    return finish(*anchored);
}

PetscErrorCode assembly_fill_vector(const Block *block, const double *array, Vec vector) {
    PetscScalar *values;
    PetscCall(VecGetArrayWrite(vector, &values));
    PetscScalar *next = values;
    for (Row row = row_first(block, block->box); row.valid; next += row.length, row_next(&row))
        memcpy(next, array + row.index, (size_t)row.length * sizeof(double));
    return VecRestoreArrayWrite(vector, &values);
}

PetscErrorCode assembly_read_vector(const Block *block, Vec vector, double *array) {
    const PetscScalar *values;
    PetscCall(VecGetArrayRead(vector, &values));
    const PetscScalar *next = values;
    for (Row row = row_first(block, block->box); row.valid; next += row.length, row_next(&row))
        memcpy(array + row.index, next, (size_t)row.length * sizeof(double));
    return VecRestoreArrayRead(vector, &values);
}
