// The methods that run through PETSc's KSP. Each is a set of PETSc options, which the user's own override.
#include "solvers/poisson/method.h"
#include "solvers/poisson/petsc/assembly.h"

#include "core/memory.h"

#include <math.h>
#include <stdlib.h>

_Static_assert(sizeof(PetscScalar) == sizeof(double), "Slurry needs PETSc's real, double-precision build");

typedef struct {
    const char *serial, *parallel; // PETSc options; `parallel` is NULL if they are the same
    double bytes_per_cell;         // beyond the matrix
    bool anchored;                 // the preconditioner may need a matrix that is not singular
    bool factors;                  // completely
} Recipe;

typedef struct {
    const Recipe *recipe;
    const Laplacian *laplacian;
    Session session;
    KSP ksp;
    Mat matrix, anchored;
    Vec residual, correction;
    PetscReal user_reduction; // -ksp_rtol and -ksp_max_it, which can only tighten the shared rule
    PetscInt user_iterations;
    Round *round;
} Krylov;

enum { MATRIX_BYTES_PER_CELL = 130, ENTRIES_PER_ROW = 7 };

static const PetscInt LARGEST_INDEX = (PetscInt)(~(uint64_t)0 >> (65 - 8 * sizeof(PetscInt)));

// Entries in the Cholesky factor under nested dissection, whose largest separator is the box's smallest cross-section.
static double factor_entries(const Lattice *lattice) {
    const double cells = lattice_cell_count(lattice);
    const double longest = fmax(fmax((double)lattice->cells[0], (double)lattice->cells[1]), (double)lattice->cells[2]);
    const double thinnest = fmin(fmin((double)lattice->cells[0], (double)lattice->cells[1]), (double)lattice->cells[2]);
    return cells * (3 * log2(cells / longest + 1) + 7 * thinnest);
}

static bool plan(const PoissonMethod *method, const Layout *layout, double *bytes, Error *error) {
    const Recipe *recipe = method->variant;
    const double cells = (double)box_volume(layout_largest_box(layout));
    if (fmax(lattice_cell_count(&layout->lattice), ENTRIES_PER_ROW * cells) > (double)LARGEST_INDEX)
        return error_at_key(error, "pressure.solver", "this grid is too large for the %d-bit indices of this PETSc",
                            8 * (int)sizeof(PetscInt));
    *bytes = cells * (MATRIX_BYTES_PER_CELL * (1 + recipe->anchored) + recipe->bytes_per_cell);
    if (recipe->factors)
        *bytes += (method == &POISSON_LU ? 24 : 14) * factor_entries(&layout->lattice) / layout_ranks(layout);
    return true;
}

// Adds "-name value" pairs where the user has not set the name.
static PetscErrorCode add_defaults(const char *defaults) {
    Text words = text_format("%s", defaults);
    char *rest = NULL;
    for (char *name = strtok_r(words.text, " ", &rest); name; name = strtok_r(NULL, " ", &rest)) {
        const char *value = strtok_r(NULL, " ", &rest);
        PetscBool given;
        PetscCall(PetscOptionsHasName(NULL, NULL, name, &given));
        if (!given)
            PetscCall(PetscOptionsSetValue(NULL, name, value));
        PetscCall(PetscOptionsHasName(NULL, NULL, name, &given)); // so that it is not reported as unused
    }
    return PETSC_SUCCESS;
}

static PetscErrorCode set_up(void *self) {
    Krylov *krylov = self;
    const Recipe *recipe = krylov->recipe;
    const Team *team = krylov->laplacian->team;
    PetscCall(add_defaults(team->size > 1 && recipe->parallel ? recipe->parallel : recipe->serial));
    PetscCall(assembly_create_matrix(krylov->laplacian, &krylov->matrix));
    if (recipe->anchored && krylov->laplacian->singular)
        PetscCall(assembly_create_anchored(krylov->laplacian, krylov->matrix, &krylov->anchored));
    PetscCall(MatCreateVecs(krylov->matrix, &krylov->correction, &krylov->residual));

    PetscCall(KSPCreate(team->comm, &krylov->ksp));
    PetscCall(KSPSetOperators(krylov->ksp, krylov->matrix, krylov->anchored ? krylov->anchored : krylov->matrix));
    PetscCall(KSPSetTolerances(krylov->ksp, 0.5, 0, 1e10, LARGEST_INDEX));
    PetscCall(KSPSetFromOptions(krylov->ksp));
    PetscCall(KSPGetTolerances(krylov->ksp, &krylov->user_reduction, NULL, NULL, &krylov->user_iterations));
    PetscCall(KSPSetUp(krylov->ksp));
    return KSPSetUpOnBlocks(krylov->ksp);
}

static PetscErrorCode take_down(void *self) {
    Krylov *krylov = self;
    PetscCall(KSPDestroy(&krylov->ksp));
    PetscCall(VecDestroy(&krylov->residual));
    PetscCall(VecDestroy(&krylov->correction));
    PetscCall(MatDestroy(&krylov->anchored));
    return MatDestroy(&krylov->matrix);
}

static void destroy(void *self) {
    Krylov *krylov = self;
    if (krylov->session.options)
        session_call(&krylov->session, take_down, krylov);
    session_close(&krylov->session);
    free(krylov);
}

static void *create(const PoissonMethod *method, const Laplacian *matrix, const PoissonSettings *settings, Text *note,
                    Error *error) {
    Krylov *krylov = ALLOCATE(Krylov, 1);
    *krylov = (Krylov){.recipe = method->variant, .laplacian = matrix};
    if (session_open(&krylov->session, matrix->team, settings->petsc_argument_count, settings->petsc_arguments,
                     error) &&
        !session_call(&krylov->session, set_up, krylov))
        error_set(error, STATUS_INPUT, "PETSc cannot set up the solver %s: %s", method->name,
                  krylov->session.failure.text);
    if (!team_agree(matrix->team, error)) {
        destroy(krylov);
        return NULL;
    }
    const Text unused = session_unused_options(&krylov->session);
    if (unused.text[0])
        *note = text_format("PETSc's set-up did not use the options%s; check their spelling", unused.text);
    return krylov;
}

static PetscErrorCode solve(void *self) {
    Krylov *krylov = self;
    Round *round = krylov->round;
    const Block *block = krylov->laplacian->block;
    const PetscInt limit = (PetscInt)PetscMin(round->max_iterations, (int64_t)krylov->user_iterations);
    PetscCall(KSPSetTolerances(krylov->ksp, fmin(round->reduction, krylov->user_reduction), 0, 1e10, limit));
    PetscCall(assembly_fill_vector(block, round->residual, krylov->residual));
    PetscCall(KSPSolve(krylov->ksp, krylov->residual, krylov->correction));

    PetscInt iterations;
    KSPConvergedReason reason;
    PetscCall(KSPGetIterationNumber(krylov->ksp, &iterations));
    PetscCall(KSPGetConvergedReason(krylov->ksp, &reason));
    round->iterations = iterations;
    if (reason < 0)
        round->failure = text_format("stopped with PETSc's reason %s", KSPConvergedReasons[reason]);
    if (reason < 0 && reason != KSP_DIVERGED_ITS)
        PetscCall(VecZeroEntries(krylov->correction)); // a breakdown leaves nothing of use
    return assembly_read_vector(block, krylov->correction, round->correction);
}

static void iterate(void *self, Round *round) {
    Krylov *krylov = self;
    krylov->round = round;
    // The other ranks may be waiting inside PETSc, where they cannot be told.
    if (!session_call(&krylov->session, solve, krylov))
        error_abort(STATUS_NUMERICAL, "PETSc failed during a pressure solve: %s", krylov->session.failure.text);
}

#define CG "-ksp_type cg -ksp_norm_type unpreconditioned "
#ifdef PETSC_HAVE_MUMPS
// MUMPS's default margin of workspace (icntl_14) is too small for some splits of a small grid.
#define FACTOR_IN_PARALLEL(type)                                                                                       \
    "-ksp_type preonly -pc_type " type " -pc_factor_mat_solver_type mumps -mat_mumps_icntl_14 200"
#else
#define FACTOR_IN_PARALLEL(type) "-ksp_type preonly -pc_type redundant -redundant_pc_type " type
#endif

static const Recipe PLAIN = {CG "-pc_type none", .bytes_per_cell = 40};
static const Recipe JACOBI = {CG "-pc_type jacobi", .bytes_per_cell = 48};
// PETSc's incomplete Cholesky is serial, so each rank factors its own block.
static const Recipe INCOMPLETE = {CG "-pc_type icc", CG "-pc_type bjacobi -sub_pc_type icc", 130, .anchored = true};
static const Recipe CHOLESKY = {"-ksp_type preonly -pc_type cholesky -pc_factor_mat_ordering_type nd",
                                FACTOR_IN_PARALLEL("cholesky"), 100, .anchored = true, .factors = true};
static const Recipe LU = {"-ksp_type preonly -pc_type lu", FACTOR_IN_PARALLEL("lu"), 100, .anchored = true,
                          .factors = true};
static const Recipe UNCHANGED = {"", .bytes_per_cell = 400, .anchored = true};

#define KRYLOV(method_name, recipe)                                                                                    \
    {                                                                                                                  \
        .name = (method_name), .variant = &(recipe), .cut_cost = &STENCIL_CUT_COST, .max_iterations = 100000,          \
        .takes_petsc_options = true, .plan = plan, .create = create, .destroy = destroy, .iterate = iterate            \
    }

const PoissonMethod POISSON_CG = KRYLOV("cg", PLAIN);
const PoissonMethod POISSON_PCG_JACOBI = KRYLOV("pcg_jacobi", JACOBI);
const PoissonMethod POISSON_PCG_IC = KRYLOV("pcg_ic", INCOMPLETE);
const PoissonMethod POISSON_CHOLESKY = KRYLOV("cholesky", CHOLESKY);
const PoissonMethod POISSON_LU = KRYLOV("lu", LU);
const PoissonMethod POISSON_PETSC = KRYLOV("petsc", UNCHANGED);
