// The table of methods, and a solver's lifetime.
#include "solvers/poisson/solver.h"

#include "core/memory.h"

#include <math.h>
#include <stdlib.h>

// `auto` comes before these in a case, and stands for the first that applies.
static const PoissonMethod *const METHODS[] = {
    &POISSON_FFT,          &POISSON_PCG_MULTIGRID, &POISSON_PCG_IC,   &POISSON_PCG_JACOBI, &POISSON_CG,    &POISSON_SOR,
    &POISSON_GAUSS_SEIDEL, &POISSON_JACOBI,        &POISSON_CHOLESKY, &POISSON_LU,         &POISSON_PETSC,
};

// A cut across x shortens the vector loops and makes its halo a column, a cache line for each value. Of the
// others y is preferred, since a free surface leaves the top of z idle.
CutCost stencil_cut_cost(const Lattice *lattice) {
    (void)lattice;
    return (CutCost){.per_face = {16, 3.9, 4}};
}

static const char *solver_name(int index) {
    return index == 0 ? "auto" : index <= LENGTH(METHODS) ? METHODS[index - 1]->name : NULL;
}

const char *poisson_method_name(int index) {
    const PoissonMethod *method = index < LENGTH(METHODS) ? METHODS[index] : poisson_peer(index - LENGTH(METHODS));
    return method ? method->name : NULL;
}

void poisson_use_method(PoissonSettings *settings, int index) {
    settings->solver = index < LENGTH(METHODS) ? index + 1 : 0;
    settings->peer = index < LENGTH(METHODS) ? NULL : poisson_peer(index - LENGTH(METHODS));
}

// The limit of the transform method that a problem passes, or NULL.
static const char *limit_of_fft(const Lattice *lattice, bool is_plain_box) {
    return !is_plain_box                          ? "only a plain box"
           : lattice_stretched_count(lattice) > 1 ? "at most one stretched axis"
                                                  : NULL;
}

static const PoissonMethod *chosen_method(const PoissonSettings *settings, const char *limit) {
    if (settings->peer)
        return settings->peer;
    return settings->solver ? METHODS[settings->solver - 1] : limit ? &POISSON_PCG_MULTIGRID : &POISSON_FFT;
}

static const char *unless_sor(const void *section, const Option *option) {
    (void)option;
    return chosen_method(section, NULL) == &POISSON_SOR ? NULL : "only the solver sor takes a relaxation factor";
}

const Option POISSON_OPTIONS[] = {
    {"solver", OPTION_CHOICE, offsetof(PoissonSettings, solver), "auto", .choice = solver_name,
     .help = "The method; auto takes the fastest that applies."},
    {"tolerance", OPTION_NUMBER, offsetof(PoissonSettings, tolerance), "1e-8", .range = BETWEEN(0, 1),
     .help = "The residual's 2-norm over the right-hand side's at which a solve stops. fft always reaches round-off."},
    {"max_iterations", OPTION_INTEGER, offsetof(PoissonSettings, max_iterations), .range = AT_LEAST(1),
     .help = "The run fails if a solve needs more. By default 100,000 for PETSc's solvers and 10 million sweeps."},
    {"omega", OPTION_NUMBER, offsetof(PoissonSettings, omega), .range = BETWEEN(0, 2), .conflict = unless_sor,
     .help = "The relaxation factor of sor. By default it is chosen near the optimum."},
    {0},
};

static bool check_applies(const PoissonMethod *method, const char *limit, Error *error) {
    return !limit || method->iterate ||
           error_at_key(error, "pressure.solver", "%s serves %s; choose auto or pcg_multigrid", method->name, limit);
}

bool poisson_plan(const PoissonSettings *settings, const Lattice *lattice, bool is_plain_box, int ranks,
                  PoissonPlan *plan, Error *error) {
    const char *limit = limit_of_fft(lattice, is_plain_box);
    const PoissonMethod *method = chosen_method(settings, limit);
    *plan = (PoissonPlan){.method = method->name, .chosen = method, .iterative = method->iterate != NULL};
    if (settings->petsc_argument_count && !method->takes_petsc_options)
        return error_at_key(error, "pressure.solver", "%s does not use PETSc, so the options after -- would do nothing",
                            method->name);
    const CutCost cut_cost = method->cut_cost(lattice);
    if (!layout_choose(lattice, ranks, &cut_cost, &plan->layout))
        return error_at_key(error, "domain.cells", "%s cells cannot be cut into %d boxes; use fewer ranks",
                            text_extent(lattice->cells, lattice->dim).text, ranks);
    plan->layout.float_rows = method->float_rows;
    if (!check_applies(method, limit, error) || !method->plan(method, plan, error))
        return false;
    // PETSc's options can take a method off its own iteration, and then add a vector of their own.
    const int vectors = !method->inlet                   ? VECTOR_COUNT
                        : settings->petsc_argument_count ? VECTOR_COUNT + 1
                                                         : SOLUTION + 1;
    // Coarse levels can double the stencil.
    if (plan->iterative)
        plan->bytes += vectors * block_largest_bytes(&plan->layout, POISSON_WIDEST_HALO, sizeof(double)) +
                       2 * stencil_bytes(&plan->layout, is_plain_box && !lattice_stretched_count(lattice));
    return true;
}

bool poisson_traffic(const PoissonPlan *plan, int rank, TrafficPlan *traffic) {
    const Layout *layout = &plan->layout;
    *traffic = plan->chosen->traffic ? plan->chosen->traffic(plan->chosen, layout, rank) : (TrafficPlan){0};
    // solve.c takes the norm of b, the mean of b and of the guess, and a residual before and after.
    traffic_add(&traffic->fixed, (Traffic){.reductions = 5}, plan->iterative);
    traffic_add(&traffic->fixed, laplacian_halo_traffic(layout, rank, sizeof(double)), 2 * plan->iterative);
    return plan->chosen->traffic != NULL;
}

double poisson_memory_traffic(const PoissonPlan *plan, double solves, double iterations) {
    const double per_iteration = plan->chosen->memory_traffic > 0 ? plan->chosen->memory_traffic : NAN;
    const double passes = !plan->iterative ? 0 : plan->chosen->inlet ? 15 : 24; // of solve.c
    const double per_solve = passes * sizeof(double);
    return lattice_cell_count(&plan->layout.lattice) * (solves * per_solve + iterations * per_iteration);
}

void poisson_prepare_vectors(Poisson *poisson) {
    if (poisson->vectors[SOLUTION])
        return;
    for (int i = RIGHT_HAND_SIDE; i <= SOLUTION; i++)
        poisson->vectors[i] = block_allocate(poisson->matrix.block, sizeof(double));
    laplacian_set_coefficients(&poisson->matrix, poisson->vectors[SOLUTION]);
}

Poisson *poisson_create(Team *team, const PoissonProblem *problem, const PoissonSettings *settings, Error *error) {
    Poisson *poisson = ALLOCATE(Poisson, 1);
    poisson->matrix = laplacian_create(team, problem);
    const char *limit = limit_of_fft(&problem->block->layout.lattice, laplacian_is_plain_box(&poisson->matrix));
    const PoissonMethod *method = poisson->method = chosen_method(settings, limit);
    poisson->settings = *settings;
    if (settings->max_iterations <= 0)
        poisson->settings.max_iterations = method->max_iterations;
    if (method->iterate)
        poisson_prepare_vectors(poisson);
    if (check_applies(method, limit, error))
        poisson->self = method->create(method, &poisson->matrix, settings, &poisson->note, error);
    if (!poisson->self) {
        poisson_destroy(poisson);
        return NULL;
    }
    poisson->inlet = method->inlet ? method->inlet(poisson->self) : NULL;
    for (int i = RESIDUAL; i <= CORRECTION && method->iterate && !poisson->inlet; i++)
        poisson->vectors[i] = block_allocate(problem->block, sizeof(double));
    return poisson;
}

bool poisson_renew(Poisson *poisson, Error *error) {
    const PoissonMethod *method = poisson->method;
    if (laplacian_is_plain_box(&poisson->matrix))
        return true;
    Timer *timer = &poisson->matrix.team->timer;
    const Phase outer = timer_enter(timer, PHASE_PRESSURE);
    laplacian_set_coefficients(&poisson->matrix, poisson->vectors[SOLUTION]);
    void *old = poisson->self;
    if (method->renew) {
        method->renew(old);
    } else {
        poisson->self = method->create(method, &poisson->matrix, &poisson->settings, &poisson->note, error);
        method->destroy(old); // second, so that PETSc stays up
    }
    timer_leave(timer, outer);
    return poisson->self != NULL;
}

void poisson_destroy(Poisson *poisson) {
    if (!poisson)
        return;
    if (poisson->self)
        poisson->method->destroy(poisson->self);
    for (int i = 0; i < VECTOR_COUNT; i++)
        block_free(poisson->matrix.block, poisson->vectors[i], sizeof(double));
    laplacian_destroy(&poisson->matrix);
    free(poisson);
}

const char *poisson_note(const Poisson *poisson) {
    return poisson->note.text;
}
