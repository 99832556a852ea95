// The table of methods, and the stopping rule that they share.
#include "solvers/poisson/method.h"

#include "core/memory.h"

#include <math.h>
#include <stdlib.h>

// `auto` comes before these in a case, and stands for the first.
static const PoissonMethod *const METHODS[] = {
    &POISSON_FFT,          &POISSON_PCG_IC, &POISSON_PCG_JACOBI, &POISSON_CG, &POISSON_SOR,
    &POISSON_GAUSS_SEIDEL, &POISSON_JACOBI, &POISSON_CHOLESKY,   &POISSON_LU, &POISSON_PETSC,
};

// A cut across x shortens the vector loops and makes its halo a column, a cache line for each value.
const CutCost STENCIL_CUT_COST = {.per_face = {16, 4, 3.9}};

static const char *solver_name(int index) {
    return index == 0 ? "auto" : index <= LENGTH(METHODS) ? METHODS[index - 1]->name : NULL;
}

static const PoissonMethod *chosen_method(const PoissonSettings *settings) {
    return METHODS[settings->solver ? settings->solver - 1 : 0];
}

static const char *unless_sor(const void *section, const Option *option) {
    (void)option;
    return chosen_method(section) == &POISSON_SOR ? NULL : "only the solver sor takes a relaxation factor";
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

struct Poisson {
    const PoissonMethod *method;
    void *self;
    Laplacian matrix;
    double tolerance;
    int64_t max_iterations;
    double *b, *x, *residual, *correction; // for an iterative method
    Text note;
};

enum { VECTOR_COUNT = 4 };

bool poisson_plan(const PoissonSettings *settings, const Lattice *lattice, int ranks, PoissonPlan *plan, Error *error) {
    const PoissonMethod *method = chosen_method(settings);
    *plan = (PoissonPlan){.method = method->name, .iterative = method->iterate != NULL};
    if (settings->petsc_argument_count && !method->takes_petsc_options)
        return error_at_key(error, "pressure.solver", "%s does not use PETSc, so the options after -- would do nothing",
                            method->name);
    if (!layout_choose(lattice, ranks, method->cut_cost, &plan->layout))
        return error_at_key(error, "domain.cells", "%s cells cannot be cut into %d boxes; use fewer ranks",
                            text_extent(lattice->cells, lattice->dim).text, ranks);
    if (!method->plan(method, &plan->layout, &plan->bytes, error))
        return false;
    if (plan->iterative)
        plan->bytes += VECTOR_COUNT * block_largest_bytes(&plan->layout, 1, sizeof(double));
    return true;
}

Poisson *poisson_create(Team *team, const PoissonProblem *problem, const PoissonSettings *settings, Error *error) {
    Poisson *poisson = ALLOCATE(Poisson, 1);
    const PoissonMethod *method = poisson->method = chosen_method(settings);
    poisson->matrix = laplacian_create(team, problem);
    poisson->tolerance = settings->tolerance;
    poisson->max_iterations = settings->max_iterations > 0 ? settings->max_iterations : method->max_iterations;
    double **vectors[VECTOR_COUNT] = {&poisson->b, &poisson->x, &poisson->residual, &poisson->correction};
    for (int i = 0; i < VECTOR_COUNT && method->iterate; i++)
        *vectors[i] = block_allocate(problem->block, sizeof(double));
    poisson->self = method->create(method, &poisson->matrix, settings, &poisson->note, error);
    if (poisson->self)
        return poisson;
    poisson_destroy(poisson);
    return NULL;
}

void poisson_destroy(Poisson *poisson) {
    if (!poisson)
        return;
    if (poisson->self)
        poisson->method->destroy(poisson->self);
    double *vectors[VECTOR_COUNT] = {poisson->b, poisson->x, poisson->residual, poisson->correction};
    for (int i = 0; i < VECTOR_COUNT; i++)
        block_free(poisson->matrix.block, vectors[i], sizeof(double));
    laplacian_destroy(&poisson->matrix);
    free(poisson);
}

const char *poisson_note(const Poisson *poisson) {
    return poisson->note.text;
}

static Text worst_cell(const Poisson *poisson, const double *values) {
    const Block *block = poisson->matrix.block;
    Extreme worst = {.value = -1};
    for (Row row = row_first(block, block->box); row.valid; row_next(&row))
        for (int64_t i = 0; i < row.length; i++)
            if (extreme_exceeds(fabs(values[row.index + i]), worst.value))
                worst = (Extreme){fabs(values[row.index + i]), {row.cell[0] + i, row.cell[1], row.cell[2]}};
    return lattice_describe_cell(&block->layout.lattice, team_extreme(poisson->matrix.team, worst).cell);
}

// Copies the system into the solver's own vectors, and returns the norm of b and the part of it that no x can match.
static void load(Poisson *poisson, PoissonSystem system, double *norm, double *unmatched) {
    const Block *block = poisson->matrix.block;
    double sum = 0, square = 0;
    for (Row row = row_first(block, block->box); row.valid; row_next(&row))
#pragma omp simd reduction(+ : sum, square)
        for (ptrdiff_t i = row.index; i < row.index + row.length; i++) {
            sum += system.values[i];
            square += (double)system.values[i] * system.values[i];
        }
    double totals[2] = {sum, square};
    team_sum(poisson->matrix.team, totals, 2);

    const double cells = lattice_cell_count(&block->layout.lattice);
    const double mean = poisson->matrix.singular && isfinite(totals[0]) ? totals[0] / cells : 0;
    for (Row row = row_first(block, block->box); row.valid; row_next(&row))
        for (ptrdiff_t i = row.index; i < row.index + row.length; i++) {
            poisson->b[i] = system.values[i] - mean;
            poisson->x[i] = system.guess ? system.guess[i] : 0;
        }
    *norm = sqrt(totals[1]);
    *unmatched = fabs(mean) * sqrt(cells);
}

static Residual correct(Poisson *poisson) {
    const Block *block = poisson->matrix.block;
    for (Row row = row_first(block, block->box); row.valid; row_next(&row))
        for (ptrdiff_t i = row.index; i < row.index + row.length; i++)
            poisson->x[i] += poisson->correction[i];
    return laplacian_residual(&poisson->matrix, poisson->b, poisson->x, poisson->residual);
}

// Methods judge their progress in their own ways. Rounds of correction go on until the true residual agrees.
static bool converge(Poisson *poisson, double b_norm, double target, PoissonResult *result, Error *error) {
    Residual residual = laplacian_residual(&poisson->matrix, poisson->b, poisson->x, poisson->residual);
    if (!(residual.norm <= b_norm)) { // the guess is worse than none
        block_clear(poisson->matrix.block, poisson->x, sizeof(double));
        residual = laplacian_residual(&poisson->matrix, poisson->b, poisson->x, poisson->residual);
    }
    Text failure = {""};
    while (!(residual.norm <= fmax(target, residual.round_off)) || !isfinite(residual.norm)) {
        if (result->iterations >= poisson->max_iterations)
            failure = text_format("reached pressure.max_iterations");
        if (failure.text[0])
            return error_set(error, STATUS_NUMERICAL,
                             "the pressure solver %s did not converge: it %s. After %lld iterations the relative "
                             "residual is %.3g, against a tolerance of %g, and largest in %s",
                             poisson->method->name, failure.text, (long long)result->iterations, residual.norm / b_norm,
                             poisson->tolerance, worst_cell(poisson, poisson->residual).text);
        Round round = {.residual = poisson->residual,
                       .norm = residual.norm,
                       .correction = poisson->correction,
                       .reduction = fmax(fmax(target, residual.round_off) / residual.norm, 100 * DBL_EPSILON),
                       .max_iterations = poisson->max_iterations - result->iterations};
        poisson->method->iterate(poisson->self, &round);
        result->iterations += round.iterations;
        residual = correct(poisson);
        failure = round.failure.text[0] || residual.norm < round.norm ? round.failure : text_format("made no progress");
    }
    result->residual = b_norm > 0 ? residual.norm / b_norm : 0;
    return true;
}

static bool solve_iteratively(Poisson *poisson, PoissonSystem system, PoissonResult *result, Error *error) {
    const Block *block = poisson->matrix.block;
    double norm, unmatched;
    load(poisson, system, &norm, &unmatched);
    if (!isfinite(norm))
        return error_set(error, STATUS_NUMERICAL, "the right-hand side of the pressure equation is not finite in %s",
                         worst_cell(poisson, poisson->b).text);
    const double noise = system.noise * sqrt(lattice_cell_count(&block->layout.lattice));
    const double target = fmax(poisson->tolerance * norm, noise);
    if (unmatched > fmax(target, 100 * fmax(noise, REAL_EPSILON * norm)))
        return error_set(error, STATUS_NUMERICAL,
                         "the pressure equation has no solution: in a sealed box the right-hand side must add up to "
                         "zero, but its mean makes up %.3g of its norm",
                         unmatched / norm);

    const bool converged = converge(poisson, norm, target, result, error);
    for (Row row = row_first(block, block->box); row.valid; row_next(&row))
        for (ptrdiff_t i = row.index; i < row.index + row.length; i++)
            system.values[i] = (real)poisson->x[i];
    return converged;
}

bool poisson_solve(Poisson *poisson, PoissonSystem system, PoissonResult *result, Error *error) {
    Timer *timer = &poisson->matrix.team->timer;
    const Phase outer = timer_enter(timer, PHASE_PRESSURE);
    *result = (PoissonResult){.iterations = poisson->method->iterate ? 0 : 1, .residual = NAN};
    bool solved = true;
    if (poisson->method->iterate)
        solved = solve_iteratively(poisson, system, result, error);
    else
        poisson->method->solve_exactly(poisson->self, system.values);
    timer_leave(timer, outer);
    return solved;
}
