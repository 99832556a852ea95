// PETSc reaches hypre's structured matrices through a 3D DMDA, which numbers cells as the sparse form does.
#include "solvers/poisson/petsc/krylov.h"

#include "core/memory.h"

#include <petscdmda.h>
#include <stdlib.h>

static PetscErrorCode create_grid(const Laplacian *laplacian, DM *grid) {
    const Layout *layout = &laplacian->block->layout;
    PetscInt cells[3], parts[3], *extents[3];
    for (int axis = 0; axis < 3; axis++) {
        cells[axis] = (PetscInt)layout->lattice.cells[axis];
        parts[axis] = (PetscInt)layout->parts[axis];
        extents[axis] = ALLOCATE(PetscInt, parts[axis]);
        for (PetscInt part = 0; part < parts[axis]; part++)
            extents[axis][part] = (PetscInt)(layout_cut(layout, axis, part + 1) - layout_cut(layout, axis, part));
    }
    const PetscErrorCode created = DMDACreate3d(
        laplacian->team->comm, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DMDA_STENCIL_STAR, cells[0],
        cells[1], cells[2], parts[0], parts[1], parts[2], 1, 1, extents[0], extents[1], extents[2], grid);
    for (int axis = 0; axis < 3; axis++)
        free(extents[axis]);
    PetscCall(created);
    PetscCall(DMSetMatType(*grid, MATHYPRESTRUCT));
    return DMSetUp(*grid);
}

static PetscErrorCode add_cell(const Laplacian *laplacian, const Row *row, int64_t i, Mat matrix) {
    const RowStencil stencil = stencil_along(&laplacian->stencil, row);
    PetscScalar all[7];
    assembly_entries(laplacian, &stencil, i, all);
    // A raised diagonal in each sealed region makes the matrix regular, and its solution is one of the original's.
    for (int64_t region = 0; region < laplacian->sealed.count; region++)
        all[0] += laplacian->sealed.seed[region] == row->index + i;
    MatStencil columns[7] = {
        {.i = (PetscInt)(row->cell[0] + i), .j = (PetscInt)row->cell[1], .k = (PetscInt)row->cell[2]}};
    PetscScalar entries[7] = {all[0]};
    PetscInt count = 1;
    for (int face = 0; face < 6; face++) {
        if (all[1 + face] == 0)
            continue;
        MatStencil *column = &columns[count];
        *column = columns[0];
        *(face < 2 ? &column->i : face < 4 ? &column->j : &column->k) += face % 2 ? 1 : -1;
        entries[count++] = all[1 + face];
    }
    return MatSetValuesStencil(matrix, 1, columns, count, columns, entries, INSERT_VALUES);
}

PetscErrorCode structured_build(Krylov *krylov) {
    const Laplacian *laplacian = krylov->laplacian;
    const bool *periodic = laplacian->block->layout.lattice.periodic;
    PetscCheck(!periodic[0] && !periodic[1] && !periodic[2], laplacian->team->comm, PETSC_ERR_SUP,
               "PETSc's interface to PFMG has no periodic axes");
    DM grid;
    krylov->has_every_cell = true;
    PetscCall(create_grid(laplacian, &grid));
    PetscCall(DMCreateMatrix(grid, &krylov->matrix));
    PetscCall(DMCreateGlobalVector(grid, &krylov->residual));
    PetscCall(DMCreateGlobalVector(grid, &krylov->correction));
    PetscCall(DMDestroy(&grid));
    for (Row row = row_first(laplacian->block, laplacian->block->box); row.valid; row_next(&row))
        for (int64_t i = 0; i < row.length; i++)
            PetscCall(add_cell(laplacian, &row, i, krylov->matrix));
    PetscCall(MatAssemblyBegin(krylov->matrix, MAT_FINAL_ASSEMBLY));
    return MatAssemblyEnd(krylov->matrix, MAT_FINAL_ASSEMBLY);
}
