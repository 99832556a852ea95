// What every solve shares: the check of the right-hand side, and the stopping rule.
#include "solvers/poisson/solver.h"

#include <math.h>
#include <stdlib.h>

static Text describe_extreme(const Poisson *poisson, Extreme candidate) {
    const Laplacian *matrix = &poisson->matrix;
    return lattice_describe_cell(&matrix->block->layout.lattice, team_extreme(matrix->team, candidate).cell);
}

// One of the two arrays is given.
static Text worst_cell(const Poisson *poisson, const double *doubles, const real *reals) {
    const Block *block = poisson->matrix.block;
    Extreme worst = {.value = -1};
    for (Row row = row_first(block, block->box); row.valid; row_next(&row))
        for (int64_t i = 0; i < row.length; i++) {
            const double size = fabs(doubles ? doubles[row.index + i] : reals[row.index + i]);
            if (extreme_exceeds(size, worst.value))
                worst = (Extreme){size, {row.cell[0] + i, row.cell[1], row.cell[2]}};
        }
    return describe_extreme(poisson, worst);
}

static Text region_cell(const Poisson *poisson, int64_t region) {
    const Block *block = poisson->matrix.block;
    const ptrdiff_t seed = poisson->matrix.sealed.seed[region];
    return describe_extreme(poisson, (Extreme){seed >= 0,
                                               {block->box.low[0] + seed % block->stride[1],
                                                block->box.low[1] + seed % block->stride[2] / block->stride[1],
                                                block->box.low[2] + seed / block->stride[2]}});
}

// The norm over the cells that take part. If `copy` is given, the values go there, with zero in the other cells.
static double measure(const Poisson *poisson, const real *b, double *copy) {
    const Laplacian *matrix = &poisson->matrix;
    double square = 0;
    for (Row row = row_first(matrix->block, matrix->block->box); row.valid; row_next(&row)) {
        const real *values = b + row.index;
        const float *takes_part = copy ? stencil_along(&matrix->stencil, &row).inverse_diagonal : NULL;
        if (copy)
#pragma omp simd reduction(+ : square)
            for (int64_t i = 0; i < row.length; i++) {
                const double given = values[i], value = takes_part[i] > 0 ? given : 0;
                copy[row.index + i] = value;
                square += value * value;
            }
        else
#pragma omp simd reduction(+ : square)
            for (int64_t i = 0; i < row.length; i++)
                square += (double)values[i] * values[i];
    }
    team_sum(matrix->team, &square, 1);
    return sqrt(square);
}

// Takes each sealed region's mean out of one of the two arrays.
static void remove_means(const Regions *sealed, const double *means, double *doubles, real *reals) {
    for (const Run *run = sealed->runs; run < sealed->runs + sealed->run_count; run++) {
        const double mean = means[run->region];
        if (doubles)
            for (ptrdiff_t i = run->index; i < run->index + run->length; i++)
                doubles[i] -= mean;
        else
            for (ptrdiff_t i = run->index; i < run->index + run->length; i++)
                reals[i] -= (real)mean;
    }
}

// Copies the values that take part, less their mean in each sealed region. Returns their norm as they were.
static double copy_centred(const Poisson *poisson, const real *values, double *copy) {
    const double norm = measure(poisson, values, copy);
    double *means = regions_means(&poisson->matrix.sealed, poisson->matrix.team, values);
    remove_means(&poisson->matrix.sealed, means, copy, NULL);
    free(means);
    return norm;
}

// The part of b that no x can match: its mean in each sealed region. Forgiven means count apart.
typedef struct {
    double norm, worst_mean;
    double forgiven_norm;
    int64_t worst_region;
} Excess;

static Excess find_excess(const Regions *sealed, const double *means, double forgiven) {
    double squares[2] = {0}, worst = 0;
    Excess excess = {0};
    for (int64_t region = 0; region < sealed->count; region++) {
        const bool is_forgiven = fabs(means[region]) <= forgiven;
        const double part = means[region] * means[region] * sealed->cells[region];
        squares[is_forgiven] += part;
        if (!is_forgiven && part > worst) {
            excess = (Excess){.worst_mean = means[region], .worst_region = region};
            worst = part;
        }
    }
    excess.norm = sqrt(squares[0]);
    excess.forgiven_norm = sqrt(squares[1]);
    return excess;
}

typedef struct {
    double b_norm, residual_norm;
} Goal;

// Refuses a b for which there is no solution. Round-off and forgiven means that stand in the way of one are taken out
// of `copy`, or without that of b itself.
static bool admit(const Poisson *poisson, const PoissonSystem *system, double *copy, Goal *goal, PoissonResult *result,
                  Error *error) {
    const Laplacian *matrix = &poisson->matrix;
    const double norm = measure(poisson, system->values, copy);
    if (!isfinite(norm))
        return error_set(error, STATUS_NUMERICAL, "the right-hand side of the pressure equation is not finite in %s",
                         worst_cell(poisson, copy, system->values).text);
    const double noise = system->noise * sqrt(lattice_cell_count(&matrix->block->layout.lattice));
    double *means = regions_means(&matrix->sealed, matrix->team, system->values);
    const Excess excess = find_excess(&matrix->sealed, means, system->forgiven);
    if (copy || system->forgiven > 0)
        remove_means(&matrix->sealed, means, copy, system->values);
    free(means);
    // The tolerance applies to what is left, which carries the rounding of what was taken out.
    const double left = sqrt(fmax((norm - excess.forgiven_norm) * (norm + excess.forgiven_norm), 0));
    *goal = (Goal){left, fmax(poisson->settings.tolerance * left, noise + 1000 * DBL_EPSILON * excess.forgiven_norm)};
    if (excess.norm <= fmax(goal->residual_norm, 100 * fmax(noise, REAL_EPSILON * norm)))
        return true;
    result->excess = excess.worst_mean;
    return error_set(
        error, STATUS_NUMERICAL,
        "the pressure equation has no solution: the right-hand side must add up to zero in the sealed region "
        "of %.0f cells round %s, but its mean there is %.3g",
        matrix->sealed.cells[excess.worst_region], region_cell(poisson, excess.worst_region).text, excess.worst_mean);
}

// Sets x, or zero if there is none, and the residual that goes with it. The parts of x that A cannot see are left out:
// they would grow from guess to guess, and drown the rest in round-off.
static Residual start_from(Poisson *poisson, const real *x) {
    double *const *vectors = poisson->vectors;
    if (x)
        copy_centred(poisson, x, vectors[SOLUTION]);
    else
        block_clear(poisson->matrix.block, vectors[SOLUTION], sizeof(double));
    return laplacian_residual(&poisson->matrix, vectors[RIGHT_HAND_SIDE], vectors[SOLUTION], vectors[RESIDUAL]);
}

static Residual correct(Poisson *poisson) {
    const Block *block = poisson->matrix.block;
    double *const *vectors = poisson->vectors;
    for (Row row = row_first(block, block->box); row.valid; row_next(&row))
        for (ptrdiff_t i = row.index; i < row.index + row.length; i++)
            vectors[SOLUTION][i] += vectors[CORRECTION][i];
    return laplacian_residual(&poisson->matrix, vectors[RIGHT_HAND_SIDE], vectors[SOLUTION], vectors[RESIDUAL]);
}

bool round_report(Round *round, int64_t iterations, double norm) {
    const PoissonObserver *observer = &round->observer;
    if (round->failure.text[0])
        return false;
    if (!observer->observe ||
        observer->observe(observer->context, round->earlier_iterations + iterations, norm / round->b_norm))
        return true;
    round->failure = text_format("was stopped");
    return false;
}

// Methods judge their progress in their own ways. Rounds of correction go on until the true residual agrees.
static bool converge(Poisson *poisson, const PoissonSystem *system, Goal goal, PoissonResult *result, Error *error) {
    const int64_t max_iterations = poisson->settings.max_iterations;
    Residual residual = start_from(poisson, system->guess);
    if (system->guess && !(residual.norm <= goal.b_norm)) // worse than none
        residual = start_from(poisson, NULL);
    for (Text failure = {""};;) {
        const double target = fmax(goal.residual_norm, residual.round_off);
        result->residual = goal.b_norm > 0 ? residual.norm / goal.b_norm : 0;
        if (residual.norm <= target && isfinite(residual.norm))
            return true;
        if (result->iterations >= max_iterations)
            failure = text_format("reached pressure.max_iterations");
        if (failure.text[0])
            return error_set(error, STATUS_NUMERICAL,
                             "the pressure solver %s did not converge: it %s. After %lld iterations the relative "
                             "residual is %.3g, against a tolerance of %g, and largest in %s",
                             poisson->method->name, failure.text, (long long)result->iterations, result->residual,
                             poisson->settings.tolerance,
                             worst_cell(poisson, poisson->vectors[RESIDUAL], system->values).text);
        Round round = {.residual = poisson->vectors[RESIDUAL],
                       .norm = residual.norm,
                       .correction = poisson->vectors[CORRECTION],
                       .reduction = fmax(target / residual.norm, 100 * DBL_EPSILON),
                       .max_iterations = max_iterations - result->iterations,
                       .observer = system->observer,
                       .earlier_iterations = result->iterations,
                       .b_norm = goal.b_norm};
        poisson->method->iterate(poisson->self, &round);
        result->iterations += round.iterations;
        residual = correct(poisson);
        failure = round.failure.text[0] || residual.norm < round.norm ? round.failure : text_format("made no progress");
    }
}

static bool solve_iteratively(Poisson *poisson, const PoissonSystem *system, PoissonResult *result, Error *error) {
    const Laplacian *matrix = &poisson->matrix;
    Goal goal = {0};
    if (!admit(poisson, system, poisson->vectors[RIGHT_HAND_SIDE], &goal, result, error))
        return false;
    const bool converged = converge(poisson, system, goal, result, error);
    for (Row row = row_first(matrix->block, matrix->block->box); row.valid; row_next(&row)) {
        const float *takes_part = stencil_along(&matrix->stencil, &row).inverse_diagonal;
        const double *x = poisson->vectors[SOLUTION] + row.index;
#pragma omp simd
        for (int64_t i = 0; i < row.length; i++) {
            const real value = (real)x[i];
            system->values[row.index + i] = takes_part[i] > 0 ? value : 0;
        }
    }
    return converged;
}

static bool solve_exactly(Poisson *poisson, const PoissonSystem *system, PoissonResult *result, Error *error) {
    if (!system->is_divergence && !admit(poisson, system, NULL, &(Goal){0}, result, error))
        return false;
    poisson->method->solve_exactly(poisson->self, system->values);
    result->iterations = 1;
    return true;
}

bool poisson_solve(Poisson *poisson, PoissonSystem system, PoissonResult *result, Error *error) {
    Timer *timer = &poisson->matrix.team->timer;
    const Phase outer = timer_enter(timer, PHASE_PRESSURE);
    *result = (PoissonResult){.residual = NAN};
    const bool solved = (poisson->method->iterate ? solve_iteratively : solve_exactly)(poisson, &system, result, error);
    timer_leave(timer, outer);
    return solved;
}

double poisson_true_residual(Poisson *poisson, const real *b, const real *x) {
    poisson_prepare_vectors(poisson);
    const double norm = copy_centred(poisson, b, poisson->vectors[RIGHT_HAND_SIDE]);
    return norm > 0 ? start_from(poisson, x).norm / norm : 0;
}
