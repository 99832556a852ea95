// What every solve shares: the check of the right-hand side, and the stopping rule.
#include "solvers/poisson/solver.h"

#include <math.h>
#include <stdlib.h>

// A round that asked for less could be lost in the rounding of x, and would count as having made no progress.
static const double MILDEST_REDUCTION = 0.5;

static Text describe_extreme(const Poisson *poisson, Extreme candidate) {
    const Laplacian *matrix = &poisson->matrix;
    return lattice_describe_cell(&matrix->block->layout.lattice, team_extreme(matrix->team, candidate).cell);
}

static Text worst_cell(const Poisson *poisson, const void *values, size_t element_size) {
    const Block *block = poisson->matrix.block;
    Extreme worst = {.value = -1};
    for (Row row = row_first(block, block->box); row.valid; row_next(&row))
        for (int64_t i = 0; i < row.length; i++) {
            const double size = fabs(doubles_load_either(values, element_size, row.index + i)[0]);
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

static double norm_of(const Laplacian *matrix, double own_square) {
    team_sum(matrix->team, &own_square, 1);
    return sqrt(own_square);
}

// Stores a row's values at its cells that take part, and zero at the others.
KERNEL void copy_taking_part(const Laplacian *matrix, const Row *row, const void *from, size_t from_size, void *to,
                             size_t to_size) {
    const float *takes_part = stencil_along(&matrix->stencil, row).inverse_diagonal;
    for (int64_t i = 0, at = row->index; i < row->length; i += DOUBLE_LANES) {
        const DoublesMask kept =
            (DoublesMask)doubles_load_either(from, from_size, at + i) & (doubles_load_floats(takes_part + i) > 0);
        doubles_store_first(to, to_size, at + i, (Doubles)kept, row->length - i);
    }
}

// Copies the values that take part, and takes out the sealed regions' means if they are given. Returns this rank's sum
// of its squares. Each row is finished while it is in cache.
static double take_in(const Laplacian *matrix, const real *values, const double *means, double *copy) {
    const Run *run = matrix->sealed.runs, *end = means ? run + matrix->sealed.run_count : run;
    Doubles squares = {0};
    for (Row row = row_first(matrix->block, matrix->block->box); row.valid; row_next(&row)) {
        copy_taking_part(matrix, &row, values, sizeof *values, copy, sizeof *copy);
        for (; run < end && run->index < row.index + row.length; run++) {
            const double mean = means[run->region];
            for (ptrdiff_t i = run->index; i < run->index + run->length; i++)
                copy[i] -= mean;
        }
        for (int64_t i = 0; i < row.length; i += DOUBLE_LANES) {
            const Doubles value = doubles_keep_first(doubles_load(copy + row.index + i), row.length - i);
            squares += value * value;
        }
    }
    return doubles_sum(squares);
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

static bool refuse_not_finite(const Poisson *poisson, const void *b, size_t element_size, Error *error) {
    return error_set(error, STATUS_NUMERICAL, "the right-hand side of the pressure equation is not finite in %s",
                     worst_cell(poisson, b, element_size).text);
}

// Sets the goal for a b of this norm, without its forgiven means, unless its excess is more than round-off.
static bool admit(const Poisson *poisson, const PoissonSystem *system, double norm, Excess excess, Goal *goal,
                  PoissonResult *result, Error *error) {
    const Laplacian *matrix = &poisson->matrix;
    // What is left of b carries the rounding of what was forgiven.
    const double noise = system->noise * sqrt(lattice_cell_count(&matrix->block->layout.lattice)) +
                         1000 * DBL_EPSILON * excess.forgiven_norm;
    *goal = (Goal){norm, fmax(poisson->settings.tolerance * norm, noise)};
    if (excess.norm <= fmax(goal->residual_norm, 100 * fmax(noise, REAL_EPSILON * norm)))
        return true;
    result->excess = excess.worst_mean;
    return error_set(
        error, STATUS_NUMERICAL,
        "the pressure equation has no solution: the right-hand side must add up to zero in the sealed region "
        "of %.0f cells round %s, but its mean there is %.3g",
        matrix->sealed.cells[excess.worst_region], region_cell(poisson, excess.worst_region).text, excess.worst_mean);
}

// Copies b without its excess. Returns its norm without the forgiven part.
static double take_in_b(const Poisson *poisson, const real *b, double forgiven, Excess *excess) {
    const Laplacian *matrix = &poisson->matrix;
    double *means = regions_means(&matrix->sealed, matrix->team, b);
    *excess = find_excess(&matrix->sealed, means, forgiven);
    const double square = take_in(matrix, b, means, poisson->vectors[RIGHT_HAND_SIDE]);
    free(means);
    return hypot(norm_of(matrix, square), excess->norm);
}

static Residual true_residual(const Poisson *poisson, ResidualStore store) {
    return laplacian_residual(&poisson->matrix, poisson->vectors[RIGHT_HAND_SIDE], poisson->vectors[SOLUTION], store);
}

// Sets x, or zero if there is none, and the residual that goes with it. The parts of x that A cannot see are left out:
// they would grow from guess to guess, and drown the rest in round-off.
static Residual start_from(const Poisson *poisson, const real *x, ResidualStore store) {
    const Laplacian *matrix = &poisson->matrix;
    if (x) {
        double *means = regions_means(&matrix->sealed, matrix->team, x);
        take_in(matrix, x, means, poisson->vectors[SOLUTION]);
        free(means);
    } else {
        block_clear(matrix->block, poisson->vectors[SOLUTION], sizeof(double));
    }
    return true_residual(poisson, store);
}

static void add_correction(const Poisson *poisson) {
    const Block *block = poisson->matrix.block;
    double *const *vectors = poisson->vectors;
    for (Row row = row_first(block, block->box); row.valid; row_next(&row))
        for (ptrdiff_t i = row.index; i < row.index + row.length; i++)
            vectors[SOLUTION][i] += vectors[CORRECTION][i];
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
    // The goal lies within 16 orders of |b|, so at this scale a float holds every residual and its square, in any
    // units.
    const double middle = sqrt(goal.b_norm) * sqrt(fmax(goal.residual_norm, DBL_EPSILON * goal.b_norm));
    const ResidualStore store = {poisson->vectors[RESIDUAL], poisson->inlet, middle > 0 ? 1 / middle : 1};
    Residual residual = start_from(poisson, system->guess, store);
    if (system->guess && !(residual.norm <= goal.b_norm)) // worse than none
        residual = start_from(poisson, NULL, store);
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
                             (store.floats ? worst_cell(poisson, store.floats, sizeof(float))
                                           : worst_cell(poisson, store.doubles, sizeof(double)))
                                 .text);
        Round round = {.residual = poisson->vectors[RESIDUAL],
                       .norm = residual.norm,
                       .correction = poisson->vectors[CORRECTION],
                       .b = poisson->vectors[RIGHT_HAND_SIDE],
                       .x = poisson->vectors[SOLUTION],
                       .scale = store.scale,
                       .reduction = fmax(fmin(target / residual.norm, MILDEST_REDUCTION), 100 * DBL_EPSILON),
                       .max_iterations = max_iterations - result->iterations,
                       .observer = system->observer,
                       .earlier_iterations = result->iterations,
                       .b_norm = goal.b_norm};
        poisson->method->iterate(poisson->self, &round);
        result->iterations += round.iterations;
        if (round.correction)
            add_correction(poisson);
        residual = true_residual(poisson, store);
        failure = round.failure.text[0] || residual.norm < round.norm ? round.failure : text_format("made no progress");
    }
}

static bool solve_iteratively(Poisson *poisson, const PoissonSystem *system, PoissonResult *result, Error *error) {
    const Laplacian *matrix = &poisson->matrix;
    Goal goal = {0};
    Excess excess;
    const double norm = take_in_b(poisson, system->values, system->forgiven, &excess);
    if (!isfinite(norm)) {
        take_in(matrix, system->values, NULL, poisson->vectors[RIGHT_HAND_SIDE]); // a mean spreads the fault
        return refuse_not_finite(poisson, poisson->vectors[RIGHT_HAND_SIDE], sizeof(double), error);
    }
    if (!admit(poisson, system, norm, excess, &goal, result, error))
        return false;
    const bool converged = converge(poisson, system, goal, result, error);
    for (Row row = row_first(matrix->block, matrix->block->box); row.valid; row_next(&row))
        copy_taking_part(matrix, &row, poisson->vectors[SOLUTION], sizeof(double), system->values, sizeof(real));
    return converged;
}

// For a plain box, which is one sealed region or none. A forgiven mean is taken out of b itself.
static bool admit_in_place(const Poisson *poisson, const PoissonSystem *system, PoissonResult *result, Error *error) {
    const Laplacian *matrix = &poisson->matrix;
    double *means = regions_means(&matrix->sealed, matrix->team, system->values), square = 0;
    const Excess excess = find_excess(&matrix->sealed, means, system->forgiven);
    const real forgiven = excess.forgiven_norm > 0 && isfinite(means[0]) ? (real)means[0] : 0;
    free(means);
    for (Row row = row_first(matrix->block, matrix->block->box); row.valid; row_next(&row)) {
        real *b = system->values + row.index;
#pragma omp simd reduction(+ : square)
        for (int64_t i = 0; i < row.length; i++) {
            b[i] -= forgiven;
            square += (double)b[i] * b[i];
        }
    }
    const double norm = norm_of(matrix, square);
    return isfinite(norm) ? admit(poisson, system, norm, excess, &(Goal){0}, result, error)
                          : refuse_not_finite(poisson, system->values, sizeof(real), error);
}

static bool solve_exactly(Poisson *poisson, const PoissonSystem *system, PoissonResult *result, Error *error) {
    if (!system->is_divergence && !admit_in_place(poisson, system, result, error))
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
    const double norm = take_in_b(poisson, b, 0, &(Excess){0});
    return norm > 0 ? start_from(poisson, x, (ResidualStore){poisson->vectors[RIGHT_HAND_SIDE]}).norm / norm : 0;
}
