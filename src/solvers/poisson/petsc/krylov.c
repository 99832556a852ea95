// The methods that run through PETSc's KSP.
#include "solvers/poisson/petsc/krylov.h"

#include "core/memory.h"

#include <math.h>
#include <petsc/private/kspimpl.h>
#include <stdlib.h>

_Static_assert(sizeof(PetscScalar) == sizeof(double), "Slurry needs PETSc's real, double-precision build");

enum { ENTRIES_PER_ROW = 7 };

static const PetscInt LARGEST_INDEX = (PetscInt)(~(uint64_t)0 >> (65 - 8 * sizeof(PetscInt)));

// Entries in the Cholesky factor under nested dissection, whose largest separator is the box's smallest cross-section.
static double factor_entries(const Lattice *lattice) {
    const double cells = lattice_cell_count(lattice);
    const double longest = fmax(fmax((double)lattice->cells[0], (double)lattice->cells[1]), (double)lattice->cells[2]);
    const double thinnest = fmin(fmin((double)lattice->cells[0], (double)lattice->cells[1]), (double)lattice->cells[2]);
    return cells * (3 * log2(cells / longest + 1) + 7 * thinnest);
}

static bool plan(const PoissonMethod *method, PoissonPlan *needs, Error *error) {
    const Layout *layout = &needs->layout;
    const Recipe *recipe = method->variant;
    const double cells = (double)box_volume(layout_largest_box(layout));
    if (fmax(lattice_cell_count(&layout->lattice), ENTRIES_PER_ROW * cells) > (double)LARGEST_INDEX)
        return error_at_key(error, "pressure.solver", "this grid is too large for the %d-bit indices of this PETSc",
                            8 * (int)sizeof(PetscInt));
    // The matrix-free form's vectors are arrays of the block, halo and all.
    const double stored =
        recipe->build == matrix_free_build ? block_largest_bytes(layout, POISSON_WIDEST_HALO, 1) : cells;
    needs->bytes = stored * recipe->bytes_per_cell + recipe->bytes_per_factor_entry * factor_entries(&layout->lattice);
    // Most of the work is in dense blocks, whose columns are far longer than the mean.
    const double entries = recipe->bytes_per_factor_entry > 0 ? factor_entries(&layout->lattice) : 0;
    needs->setup_flops = 4 * entries * entries / lattice_cell_count(&layout->lattice);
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

static PetscErrorCode report(KSP ksp, PetscInt iteration, PetscReal norm, void *self) {
    Krylov *krylov = self;
    // With no iterations left, the method stops at its next test.
    if (iteration > 0 && !round_report(krylov->round, iteration, norm))
        ksp->max_it = iteration;
    return PETSC_SUCCESS;
}

static PetscErrorCode set_up(void *self) {
    Krylov *krylov = self;
    const Recipe *recipe = krylov->recipe;
    const Team *team = krylov->laplacian->team;
    const PoissonProblem *problem = &krylov->laplacian->problem;
    if (recipe->for_obstacles && problem->weights[0] && !problem->fixed)
        PetscCall(add_defaults(recipe->for_obstacles));
    PetscCall(add_defaults(team->size > 1 && recipe->parallel ? recipe->parallel : recipe->serial));
    if (recipe->bytes_per_factor_entry > 0)
        PetscCall(add_defaults(text_format("-pc_telescope_reduction_factor %d", team->size).text));
    PetscCall(KSPCreate(team->comm, &krylov->ksp));
    PetscCall(recipe->build ? recipe->build(krylov) : assembly_build(krylov));
    PetscCall(KSPSetOperators(krylov->ksp, krylov->matrix,
                              krylov->preconditioner_matrix ? krylov->preconditioner_matrix : krylov->matrix));
    PetscCall(KSPMonitorSet(krylov->ksp, report, krylov, NULL));
    PetscCall(KSPSetTolerances(krylov->ksp, 0.5, 0, 1e10, LARGEST_INDEX));
    PetscCall(KSPSetFromOptions(krylov->ksp));
    PetscCall(matrix_free_notice_type(krylov));
    PetscCall(KSPGetTolerances(krylov->ksp, &krylov->user_reduction, NULL, NULL, &krylov->user_iterations));
    PetscCall(KSPSetUp(krylov->ksp));
    return KSPSetUpOnBlocks(krylov->ksp);
}

static PetscErrorCode take_down(void *self) {
    Krylov *krylov = self;
    PetscCall(KSPDestroy(&krylov->ksp));
    PetscCall(VecDestroy(&krylov->residual));
    PetscCall(VecDestroy(&krylov->correction));
    PetscCall(MatDestroy(&krylov->preconditioner_matrix));
    return MatDestroy(&krylov->matrix);
}

static void destroy(void *self) {
    Krylov *krylov = self;
    if (krylov->session.options)
        session_call(&krylov->session, take_down, krylov);
    session_close(&krylov->session);
    fused_cg_destroy(&krylov->fused);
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

static PetscErrorCode solve(Krylov *krylov) {
    Round *round = krylov->round;
    const PetscInt limit =
        (PetscInt)PetscMin(round->max_iterations, PetscMax(krylov->user_iterations - round->earlier_iterations, 1));
    const double wanted = fmin(round->reduction, krylov->user_reduction);
    PetscInt iterations;
    KSPConvergedReason reason;
    PetscCall(KSPSetTolerances(krylov->ksp, krylov->is_fused ? fused_cg_reach(wanted) : wanted, 0, 1e10, limit));
    PetscCall(KSPSolve(krylov->ksp, krylov->residual, krylov->correction));
    PetscCall(KSPGetIterationNumber(krylov->ksp, &iterations));
    PetscCall(KSPGetConvergedReason(krylov->ksp, &reason));
    round->iterations = iterations;
    if (reason < 0 && !round->failure.text[0])
        round->failure = text_format("stopped with PETSc's reason %s", KSPConvergedReasons[reason]);
    // A breakdown leaves no correction of use.
    return reason < 0 && reason != KSP_DIVERGED_ITS && !krylov->is_fused ? VecZeroEntries(krylov->correction)
                                                                         : PETSC_SUCCESS;
}

static PetscErrorCode solve_on_copies(void *self) {
    Krylov *krylov = self;
    PetscCall(assembly_copy_residual(krylov));
    PetscCall(solve(krylov));
    return assembly_copy_correction(krylov);
}

static PetscErrorCode solve_on_arrays(void *self) {
    Krylov *krylov = self;
    const Round *round = krylov->round;
    const ptrdiff_t lead = krylov->laplacian->block->lead;
    PetscCall(VecPlaceArray(krylov->residual, (krylov->is_fused ? round->b : round->residual) - lead));
    PetscCall(VecPlaceArray(krylov->correction, (krylov->is_fused ? round->x : round->correction) - lead));
    PetscCall(solve(krylov));
    PetscCall(VecResetArray(krylov->residual));
    return VecResetArray(krylov->correction);
}

static void iterate(void *self, Round *round) {
    Krylov *krylov = self;
    krylov->round = round;
    // The other ranks may be waiting inside PETSc, where they cannot be told.
    if (!session_call(&krylov->session, krylov->fused.matrix ? solve_on_arrays : solve_on_copies, krylov))
        error_abort(STATUS_NUMERICAL, "PETSc failed during a pressure solve: %s", krylov->session.failure.text);
}

static void renew_multigrid(void *self) {
    multigrid_renew(((Krylov *)self)->fused.multigrid);
}

static float *inlet_of_multigrid(void *self) {
    const Krylov *krylov = self;
    return krylov->is_fused ? multigrid_input(krylov->fused.multigrid) : NULL;
}

#define CG "-ksp_type cg -ksp_norm_type unpreconditioned "
// The parallel factorisations add up messages in the order of their arrival, so their last bits never repeat.
#define ON_ONE_RANK(type)                                                                                              \
    "-ksp_type preonly -pc_type telescope -telescope_ksp_type preonly -telescope_pc_type " type                        \
    " -telescope_pc_factor_mat_ordering_type nd"

static const Recipe MULTIGRID = {"-ksp_type " KSP_FUSED_CG " -ksp_norm_type unpreconditioned", .bytes_per_cell = 18,
                                 .build = matrix_free_build};
static const Recipe PLAIN = {CG "-pc_type none", .bytes_per_cell = 170};
static const Recipe JACOBI = {CG "-pc_type jacobi", .bytes_per_cell = 180};
// PETSc's incomplete Cholesky is serial, so each rank factors its own block.
static const Recipe INCOMPLETE = {CG "-pc_type icc", CG "-pc_type bjacobi -sub_pc_type icc", 390, .anchored = true};
static const Recipe CHOLESKY = {"-ksp_type preonly -pc_type cholesky -pc_factor_mat_ordering_type nd",
                                ON_ONE_RANK("cholesky"), 360, .anchored = true, .bytes_per_factor_entry = 14};
static const Recipe LU = {"-ksp_type preonly -pc_type lu", ON_ONE_RANK("lu"), 360, .anchored = true,
                          .bytes_per_factor_entry = 24};
static const Recipe UNCHANGED = {"", .bytes_per_cell = 660, .anchored = true};

#define KRYLOV(method_name, recipe)                                                                                    \
    .name = (method_name), .variant = &(recipe), .cut_cost = stencil_cut_cost, .max_iterations = 100000,               \
    .takes_petsc_options = true, .plan = plan, .create = create, .destroy = destroy, .iterate = iterate

const PoissonMethod POISSON_PCG_MULTIGRID = {KRYLOV("pcg_multigrid", MULTIGRID), .float_rows = true,
                                             .inlet = inlet_of_multigrid,        .renew = renew_multigrid,
                                             .traffic = fused_cg_traffic,        .memory_traffic = 68};
const PoissonMethod POISSON_CG = {KRYLOV("cg", PLAIN), .memory_traffic = 240};
const PoissonMethod POISSON_PCG_JACOBI = {KRYLOV("pcg_jacobi", JACOBI), .memory_traffic = 250};
const PoissonMethod POISSON_PCG_IC = {KRYLOV("pcg_ic", INCOMPLETE), .memory_traffic = 370};
const PoissonMethod POISSON_CHOLESKY = {KRYLOV("cholesky", CHOLESKY)};
const PoissonMethod POISSON_LU = {KRYLOV("lu", LU)};
const PoissonMethod POISSON_PETSC = {KRYLOV("petsc", UNCHANGED)};

// The peers' settings are the fastest that a search found on the benchmark's problems, set-up included.
static const Recipe GAMG = {
    CG "-pc_type gamg -mg_levels_ksp_type richardson -mg_levels_pc_type sor -mg_levels_ksp_max_it 1",
    .bytes_per_cell = 900, .anchored = true};
#ifdef PETSC_HAVE_HYPRE
// PFMG's cheaper coarse operators break down on closed faces.
static const Recipe PFMG = {CG "-pc_type pfmg -pc_pfmg_rap_type non-Galerkin -pc_pfmg_skip_relax 1 "
                               "-pc_pfmg_relax_type symmetric-Red/Black-Gauss-Seidel",
                            .bytes_per_cell = 500,
                            .for_obstacles =
                                "-pc_pfmg_rap_type Galerkin -pc_pfmg_relax_type Weighted-Jacobi -pc_pfmg_skip_relax 0",
                            .build = structured_build};
static const Recipe BOOMERAMG = {
    CG "-pc_type hypre -pc_hypre_type boomeramg -pc_hypre_boomeramg_coarsen_type HMIS "
       "-pc_hypre_boomeramg_interp_type ext+i -pc_hypre_boomeramg_P_max 4 -pc_hypre_boomeramg_agg_nl 1 "
       "-pc_hypre_boomeramg_no_CF true -pc_hypre_boomeramg_relax_type_down SOR/Jacobi "
       "-pc_hypre_boomeramg_relax_type_up backward-SOR/Jacobi",
    .bytes_per_cell = 900, .anchored = true};
#endif

const PoissonMethod *poisson_peer(int index) {
    static const PoissonMethod peers[] = {
#ifdef PETSC_HAVE_HYPRE
        {KRYLOV("pfmg", PFMG)},
        {KRYLOV("boomeramg", BOOMERAMG)},
#endif
        {KRYLOV("gamg", GAMG)},
    };
    return index < LENGTH(peers) ? &peers[index] : NULL;
}
