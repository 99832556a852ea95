// A method of PETSc's KSP, with vectors that wrap the caller's arrays. It is the iteration of KSPCG with fewer passes
// over memory, since those would take as long as a cheap product.
#include "solvers/pcg.h"

#include "core/gather.h"
#include "solvers/poisson/petsc/session.h"

#include <float.h>
#include <math.h>
#include <petsc/private/kspimpl.h>
#include <stdlib.h>

#define METHOD_NAME "slurry_pcg"

struct Pcg {
    Team *team;
    Session session;
    KSP ksp; // NULL until the first solve
    Mat matrix;
    Vec b, x;
    PcgSystem system;
    PcgResult result;
    double *residual, *direction, *image; // one block
    size_t capacity;
};

static double dot(const Pcg *pcg, const double one[], const double other[]) {
    enum { CHAINS = 32 }; // sums that do not wait for each other
    double sums[CHAINS] = {0}, sum = 0;
    int64_t first = 0;
    for (; first + CHAINS <= pcg->system.length; first += CHAINS)
#pragma GCC unroll 32
        for (int i = 0; i < CHAINS; i++)
            sums[i] += one[first + i] * other[first + i];
    for (; first < pcg->system.length; first++)
        sum += one[first] * other[first];
    for (int i = 0; i < CHAINS; i++)
        sum += sums[i];
    team_sum(pcg->team, &sum, 1);
    return sum;
}

// Leaves the preconditioned residual in `image`, and returns its product with the residual.
static double precondition(const Pcg *pcg) {
    const PcgSystem *system = &pcg->system;
    if (system->precondition)
        system->precondition(system->context, pcg->residual, pcg->image);
    else
#pragma omp simd
        for (int64_t i = 0; i < system->length + system->copies; i++)
            pcg->image[i] = pcg->residual[i] / system->diagonal[i];
    return dot(pcg, pcg->residual, pcg->image);
}

static void start(Pcg *pcg) {
    const size_t length = (size_t)(pcg->system.length + pcg->system.copies),
                 room = (size_t)floats_round_up((int64_t)length);
    pcg->residual = registers_reserve(pcg->residual, &pcg->capacity, room, 3 * sizeof(double));
    pcg->direction = pcg->residual + room;
    pcg->image = pcg->direction + room;
    for (size_t i = 0; i < length; i++) {
        pcg->residual[i] = pcg->system.b[i];
        pcg->system.x[i] = pcg->direction[i] = 0;
    }
}

static void lower_residual(const Pcg *pcg, double alpha) {
#pragma omp simd
    for (int64_t i = 0; i < pcg->system.length + pcg->system.copies; i++)
        pcg->residual[i] -= alpha * pcg->image[i];
}

static void advance_and_turn(const Pcg *pcg, double alpha, double beta) {
#pragma omp simd
    for (int64_t i = 0; i < pcg->system.length + pcg->system.copies; i++) {
        pcg->system.x[i] += alpha * pcg->direction[i];
        pcg->direction[i] = pcg->image[i] + beta * pcg->direction[i];
    }
}

static KSPConvergedReason judge(const Pcg *pcg, double squared_residual, double error_bound) {
    const PcgSystem *system = &pcg->system;
    const PcgResult *result = &pcg->result;
    if (!isfinite(result->residual))
        return KSP_DIVERGED_NANORINF;
    const double enough =
        result->iterations ? fmax(system->tolerance * system->tolerance * result->energy, system->negligible) : 0;
    if (squared_residual == 0 ||
        (system->least_eigenvalue > 0 ? error_bound <= enough : result->residual <= system->tolerance))
        return KSP_CONVERGED_RTOL;
    return result->iterations < system->max_iterations ? KSP_CONVERGED_ITERATING : KSP_DIVERGED_ITS;
}

// By Gauss-Radau quadrature e.Ae <= radau * r.z, where radau starts as the inverse of the least eigenvalue (Meurant and
// Tichy 2013). Should round-off spoil the recurrence, it starts again from there.
static PetscErrorCode iterate(KSP ksp) {
    Pcg *pcg;
    PetscCall(KSPGetApplicationContext(ksp, &pcg));
    const double least = fmax(pcg->system.least_eigenvalue, DBL_MIN);
    start(pcg);
    const double first = precondition(pcg);
    advance_and_turn(pcg, 0, 0);
    for (double squared = first, radau = 1 / least;; pcg->result.iterations++) {
        pcg->result.residual = squared == 0 ? 0 : sqrt(squared / first);
        if ((ksp->reason = judge(pcg, squared, radau * squared)))
            return PETSC_SUCCESS;
        pcg->system.multiply(pcg->system.context, pcg->direction, pcg->image);
        const double alpha = squared / dot(pcg, pcg->direction, pcg->image);
        if (!(alpha > 0)) {
            ksp->reason = KSP_DIVERGED_INDEFINITE_MAT;
            return PETSC_SUCCESS;
        }
        pcg->result.energy += alpha * squared;
        lower_residual(pcg, alpha);
        const double next = precondition(pcg), beta = next / squared;
        advance_and_turn(pcg, alpha, beta);
        radau = radau > alpha ? 1 / (least + beta / (radau - alpha)) : 1 / least;
        squared = next;
    }
}

// PETSc insists on this step.
static PetscErrorCode set_up_method(KSP ksp) {
    (void)ksp;
    return PETSC_SUCCESS;
}

static PetscErrorCode create_method(KSP ksp) {
    ksp->ops->setup = set_up_method;
    ksp->ops->solve = iterate;
    ksp->ops->destroy = KSPDestroyDefault;
    return KSPSetSupportedNorm(ksp, KSP_NORM_NATURAL, PC_LEFT, 3);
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
    PetscCall(VecCreateMPIWithArray(comm, 1, length, PETSC_DETERMINE, NULL, &pcg->b));
    PetscCall(VecCreateMPIWithArray(comm, 1, length, PETSC_DETERMINE, NULL, &pcg->x));
    PetscCall(KSPCreate(comm, &pcg->ksp));
    PetscCall(KSPRegister(METHOD_NAME, create_method));
    PetscCall(KSPSetType(pcg->ksp, METHOD_NAME));
    PetscCall(KSPSetApplicationContext(pcg->ksp, pcg));
    PetscCall(KSPSetNormType(pcg->ksp, KSP_NORM_NATURAL));
    PetscCall(KSPSetOperators(pcg->ksp, pcg->matrix, pcg->matrix));
    PetscCall(KSPGetPC(pcg->ksp, &pc));
    return PCSetType(pc, PCNONE);
}

static PetscErrorCode solve(void *self) {
    Pcg *pcg = self;
    KSPConvergedReason reason;
    PetscCall(VecPlaceArray(pcg->b, pcg->system.b));
    PetscCall(VecPlaceArray(pcg->x, pcg->system.x));
    PetscCall(KSPSolve(pcg->ksp, pcg->b, pcg->x));
    PetscCall(KSPGetConvergedReason(pcg->ksp, &reason));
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
    free(pcg->residual);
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
