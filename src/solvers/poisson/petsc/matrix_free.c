// PETSc's vectors wrap whole arrays of the block. Their halos hold zeros, and so count for nothing in a dot product.
//
// With -ksp_type cg, PETSc's own conjugate gradients run on the two shells. Their separate passes over memory then take
// longer than the multigrid cycle, so the default is the same iteration with those passes fused.
#include "solvers/poisson/petsc/krylov.h"

#include <petsc/private/kspimpl.h>

typedef void Operation(Krylov *krylov, const double *from, double *to);

static PetscErrorCode apply(Krylov *krylov, Operation *operation, Vec from, Vec to) {
    const ptrdiff_t lead = krylov->laplacian->block->lead;
    const PetscScalar *input;
    PetscScalar *output;
    PetscCall(VecZeroEntries(to));
    PetscCall(VecGetArrayRead(from, &input));
    PetscCall(VecGetArray(to, &output));
    operation(krylov, input + lead, output + lead);
    PetscCall(VecRestoreArrayRead(from, &input));
    return VecRestoreArray(to, &output);
}

static void multiply(Krylov *krylov, const double *x, double *product) {
    fused_cg_multiply(&krylov->fused, x, product);
}

static void precondition(Krylov *krylov, const double *r, double *z) {
    fused_cg_precondition(&krylov->fused, r, krylov->round->norm, z);
}

static PetscErrorCode multiply_shell(Mat matrix, Vec x, Vec product) {
    Krylov *krylov;
    PetscCall(MatShellGetContext(matrix, &krylov));
    return apply(krylov, multiply, x, product);
}

static PetscErrorCode precondition_shell(PC pc, Vec r, Vec z) {
    Krylov *krylov;
    PetscCall(PCShellGetContext(pc, &krylov));
    return apply(krylov, precondition, r, z);
}

static PetscErrorCode check_preconditioner(KSP ksp) {
    PetscBool is_shell;
    PetscCall(PetscObjectTypeCompare((PetscObject)ksp->pc, PCSHELL, &is_shell));
    PetscCheck(is_shell, PetscObjectComm((PetscObject)ksp), PETSC_ERR_ARG_INCOMP,
               KSP_FUSED_CG " works only with Slurry's multigrid; for another -pc_type choose the solver petsc");
    return PETSC_SUCCESS;
}

// Sets the KSP's reason if the iteration is over.
static PetscErrorCode judge(KSP ksp, double norm) {
    if (norm < 0) {
        ksp->reason = KSP_DIVERGED_INDEFINITE_PC;
        return PETSC_SUCCESS;
    }
    ksp->rnorm = norm;
    PetscCall(KSPLogResidualHistory(ksp, norm));
    PetscCall(KSPMonitor(ksp, ksp->its, norm));
    PetscCall(ksp->converged(ksp, ksp->its, norm, &ksp->reason, ksp->cnvP));
    if (!ksp->reason && ksp->its >= ksp->max_it)
        ksp->reason = KSP_DIVERGED_ITS;
    return PETSC_SUCCESS;
}

// The vectors wrap the round's b and x, whose residual is already in the inlet.
static PetscErrorCode solve_fused(KSP ksp) {
    Krylov *krylov;
    PetscCall(PCShellGetContext(ksp->pc, &krylov));
    const Round *round = krylov->round;
    fused_cg_start(&krylov->fused, round->norm, round->scale, round->earlier_iterations > 0);
    ksp->its = 0;
    PetscCall(judge(ksp, round->norm));
    while (!ksp->reason) {
        double norm = fused_cg_step(&krylov->fused, round->x);
        if (round->observer.observe && norm >= 0) // it is told the true residual, not the one carried in floats
            norm =
                laplacian_residual(krylov->laplacian, round->b, round->x,
                                   (ResidualStore){.floats = multigrid_output(krylov->fused.multigrid), round->scale})
                    .norm;
        ksp->its++;
        PetscCall(PetscObjectStateIncrease((PetscObject)ksp->vec_sol));
        PetscCall(judge(ksp, norm));
    }
    return PETSC_SUCCESS;
}

static PetscErrorCode create_fused(KSP ksp) {
    ksp->ops->setup = check_preconditioner;
    ksp->ops->solve = solve_fused;
    ksp->ops->destroy = KSPDestroyDefault;
    ksp->ops->buildsolution = KSPBuildSolutionDefault;
    ksp->ops->buildresidual = KSPBuildResidualDefault;
    return KSPSetSupportedNorm(ksp, KSP_NORM_UNPRECONDITIONED, PC_LEFT, 3);
}

PetscErrorCode matrix_free_notice_type(Krylov *krylov) {
    PetscCall(PetscObjectTypeCompare((PetscObject)krylov->ksp, KSP_FUSED_CG, &krylov->is_fused));
    if (!krylov->is_fused)
        return PETSC_SUCCESS;
    PetscCall(KSPSetInitialGuessNonzero(krylov->ksp, PETSC_TRUE));
    return KSPConvergedDefaultSetUIRNorm(krylov->ksp); // the reduction still counts from the first residual
}

PetscErrorCode matrix_free_build(Krylov *krylov) {
    MPI_Comm comm = krylov->laplacian->team->comm;
    const PetscInt length = (PetscInt)krylov->laplacian->block->length;
    PC pc;
    krylov->fused = fused_cg_create(krylov->laplacian);
    PetscCall(KSPRegister(KSP_FUSED_CG, create_fused));
    PetscCall(MatCreateShell(comm, length, length, PETSC_DETERMINE, PETSC_DETERMINE, krylov, &krylov->matrix));
    PetscCall(MatShellSetOperation(krylov->matrix, MATOP_MULT, (void (*)(void))multiply_shell));
    PetscCall(VecCreateMPIWithArray(comm, 1, length, PETSC_DETERMINE, NULL, &krylov->residual));
    PetscCall(VecCreateMPIWithArray(comm, 1, length, PETSC_DETERMINE, NULL, &krylov->correction));
    PetscCall(KSPGetPC(krylov->ksp, &pc));
    PetscCall(PCSetType(pc, PCSHELL));
    PetscCall(PCShellSetName(pc, "Slurry's geometric multigrid"));
    PetscCall(PCShellSetContext(pc, krylov));
    return PCShellSetApply(pc, precondition_shell);
}
