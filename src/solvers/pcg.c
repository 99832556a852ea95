// PETSc's CG on two shells, with vectors that wrap the caller's arrays.
#include "solvers/pcg.h"

#include "core/memory.h"
#include "solvers/poisson/petsc/session.h"

#include <math.h>
#include <stdlib.h>

struct Pcg {
    Team *team;
    Session session;
    KSP ksp; // NULL until the first solve
    Mat matrix;
    Vec b, x;
    PcgSystem system;
    PcgResult result;
    double first_norm;
};

static PetscErrorCode apply(void (*operation)(void *, const double[], double[]), void *context, Vec from, Vec to) {
    const PetscScalar *input;
    PetscScalar *output;
    PetscCall(VecGetArrayRead(from, &input));
    PetscCall(VecGetArray(to, &output));
    operation(context, input, output);
    PetscCall(VecRestoreArrayRead(from, &input));
    return VecRestoreArray(to, &output);
}

static PetscErrorCode multiply_shell(Mat matrix, Vec x, Vec product) {
    Pcg *pcg;
    PetscCall(MatShellGetContext(matrix, &pcg));
    return apply(pcg->system.multiply, pcg->system.context, x, product);
}

static void divide(void *context, const double r[], double z[]) {
    const PcgSystem *system = context;
#pragma omp simd
    for (int64_t i = 0; i < system->length; i++)
        z[i] = r[i] / system->diagonal[i];
}

static PetscErrorCode precondition_shell(PC pc, Vec r, Vec z) {
    PcgSystem *system;
    PetscCall(PCShellGetContext(pc, &system));
    return apply(divide, system, r, z);
}

static PetscErrorCode note_residual(KSP ksp, PetscInt iteration, PetscReal norm, void *self) {
    (void)ksp;
    Pcg *pcg = self;
    if (iteration == 0)
        pcg->first_norm = norm;
    pcg->result.residual = norm == 0 ? 0 : norm / pcg->first_norm;
    return PETSC_SUCCESS;
}

static PetscErrorCode take_down(void *self) {
    Pcg *pcg = self;
    PetscCall(KSPDestroy(&pcg->ksp));
    PetscCall(VecDestroy(&pcg->b));
    PetscCall(VecDestroy(&pcg->x));
    return MatDestroy(&pcg->matrix);
}

static PetscErrorCode set_up(void *self) {
    Pcg *pcg = self;
    MPI_Comm comm = pcg->team->comm;
    PetscInt length;
    PC pc;
    PetscCall(take_down(pcg));
    PetscCall(PetscIntCast(pcg->system.length, &length));
    PetscCall(MatCreateShell(comm, length, length, PETSC_DETERMINE, PETSC_DETERMINE, pcg, &pcg->matrix));
    PetscCall(MatShellSetOperation(pcg->matrix, MATOP_MULT, (void (*)(void))multiply_shell));
    PetscCall(VecCreateMPIWithArray(comm, 1, length, PETSC_DETERMINE, NULL, &pcg->b));
    PetscCall(VecCreateMPIWithArray(comm, 1, length, PETSC_DETERMINE, NULL, &pcg->x));
    PetscCall(KSPCreate(comm, &pcg->ksp));
    PetscCall(KSPSetType(pcg->ksp, KSPCG));
    PetscCall(KSPSetNormType(pcg->ksp, KSP_NORM_NATURAL));
    PetscCall(KSPSetOperators(pcg->ksp, pcg->matrix, pcg->matrix));
    PetscCall(KSPMonitorSet(pcg->ksp, note_residual, pcg, NULL));
    PetscCall(KSPGetPC(pcg->ksp, &pc));
    PetscCall(PCSetType(pc, PCSHELL));
    PetscCall(PCShellSetContext(pc, &pcg->system));
    return PCShellSetApply(pc, precondition_shell);
}

static PetscErrorCode solve(void *self) {
    Pcg *pcg = self;
    PetscInt iterations;
    KSPConvergedReason reason;
    PetscCall(VecPlaceArray(pcg->b, pcg->system.b));
    PetscCall(VecPlaceArray(pcg->x, pcg->system.x));
    PetscCall(KSPSetTolerances(pcg->ksp, pcg->system.tolerance, 0, 1e10, pcg->system.max_iterations));
    PetscCall(KSPSolve(pcg->ksp, pcg->b, pcg->x));
    PetscCall(KSPGetIterationNumber(pcg->ksp, &iterations));
    PetscCall(KSPGetConvergedReason(pcg->ksp, &reason));
    pcg->result.iterations = iterations;
    pcg->result.reason = reason > 0                   ? PCG_CONVERGED
                         : reason == KSP_DIVERGED_ITS ? PCG_OUT_OF_ITERATIONS
                                                      : PCG_BROKE_DOWN;
    PetscCall(VecResetArray(pcg->b));
    return VecResetArray(pcg->x);
}

Pcg *pcg_create(Team *team, Error *error) {
    Pcg *pcg = ALLOCATE(Pcg, 1);
    pcg->team = team;
    session_open(&pcg->session, team, 0, NULL, error);
    if (team_agree(team, error))
        return pcg;
    pcg_destroy(pcg);
    return NULL;
}

void pcg_destroy(Pcg *pcg) {
    if (!pcg)
        return;
    if (pcg->ksp)
        session_call(&pcg->session, take_down, pcg);
    session_close(&pcg->session);
    free(pcg);
}

PcgResult pcg_solve(Pcg *pcg, PcgSystem system) {
    double is_resized = !pcg->ksp || system.length != pcg->system.length;
    team_max(pcg->team, &is_resized, 1);
    pcg->system = system;
    pcg->result = (PcgResult){.residual = NAN};
    // The other ranks may be waiting inside PETSc, where they cannot be told.
    if ((is_resized > 0 && !session_call(&pcg->session, set_up, pcg)) || !session_call(&pcg->session, solve, pcg))
        error_abort(STATUS_NUMERICAL, "PETSc failed during a linear solve: %s", pcg->session.failure.text);
    return pcg->result;
}
