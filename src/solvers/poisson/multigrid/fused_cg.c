// With z = M r from the cycle, which also gives r . z:
//
//     p = z + (r . z / previous r . z) p          and p . A p as a sum over faces, in the same pass
//     x += alpha p,  r -= alpha A p               with alpha = r . z / p . A p, and A p never stored
//
// These passes wait for memory, so p and r are stored as floats, and r is the cycle's input. x stays in double and A p
// is worked out in double from the p that x receives, so r drifts from b - A x only by its own rounding.
#include "solvers/poisson/multigrid/fused_cg.h"

#include "core/memory.h"

#include <math.h>
#include <stdlib.h>

// The drift is some 3e-8 of the first residual. A round that must go deeper than the first of these stops at the
// second.
static const double DEEPEST_REDUCTION = 3e-7, HALF_WAY = 1e-5;

FusedCg fused_cg_create(const Laplacian *matrix) {
    return (FusedCg){matrix, multigrid_create(matrix), block_allocate(matrix->block, sizeof(float))};
}

void fused_cg_destroy(FusedCg *cg) {
    if (!cg->matrix)
        return;
    multigrid_destroy(cg->multigrid);
    free(cg->sums);
    block_free(cg->matrix->block, cg->operand, sizeof(double));
    block_free(cg->matrix->block, cg->direction, sizeof(float));
}

TrafficPlan fused_cg_traffic(const PoissonMethod *method, const Layout *layout, int rank) {
    (void)method;
    TrafficPlan traffic = {.per_iteration.reductions = 3};
    traffic_add(&traffic.per_iteration, multigrid_traffic(layout, rank), 1);
    traffic_add(&traffic.per_iteration, laplacian_halo_traffic(layout, rank, sizeof(float)), 1);
    return traffic;
}

void fused_cg_start(FusedCg *cg, double norm, double scale, bool replaces) {
    if (!replaces || !(fabs(norm - cg->norm) < 0.01 * norm))
        cg->previous = 0;
    free(cg->sums);
    cg->sums = ALLOCATE(double, 2 * cg->matrix->sealed.count + 1);
    cg->norm = norm;
    cg->scale = scale;
}

double fused_cg_reach(double wanted) {
    return wanted < DEEPEST_REDUCTION ? HALF_WAY : wanted;
}

// Turns the halo as well, from that of z, and returns this rank's p . A p.
KERNEL double turn_direction(const FusedCg *cg, float beta, int dim) {
    const Stencil *matrix = &cg->matrix->stencil;
    const Block *block = matrix->block;
    const float *z = multigrid_output(cg->multigrid);
    float *p = cg->direction, coupling[3];
    for (int axis = 0; axis < dim; axis++)
        coupling[axis] = (float)(matrix->coupling[axis] / matrix->unit);
    Doubles energy = {0};
    for (Row row = row_first(block, box_grown(block->box, dim, 1)); row.valid; row_next(&row)) {
        const int64_t first_cell[3] = {row.cell[0] + 1, row.cell[1], row.cell[2]}, length = block->size[0];
        const ptrdiff_t at = row.index + 1;
        p[at - 1] = z[at - 1] + (beta != 0 ? beta * p[at - 1] : 0);
        for (int64_t i = 0; i <= length; i += FLOAT_LANES) {
            const Floats old = floats_load(p + at + i), next = floats_load(z + at + i);
            floats_store(p + at + i,
                         floats_select(floats_first(length + 1 - i), beta != 0 ? next + beta * old : next, old));
        }
        if (!box_contains(block->box, first_cell))
            continue;
        const RowStencil stencil = stencil_along(matrix, &row);
        for (int64_t i = 0; i < length; i += FLOAT_LANES)
            energy += doubles_fold(floats_select(floats_first(length - i),
                                                 stencil_energy(&stencil, coupling, p + at, i, dim), (Floats){0}));
    }
    return matrix->unit * doubles_sum(energy);
}

// Rounding gives r a mean in a sealed region, which no step reduces and the cycle magnifies. So each iteration takes
// out the mean that the one before has found. Returns the sum of what is left.
KERNEL double centre(float *r, const Run *run, float mean) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (ptrdiff_t i = run->index; i < run->index + run->length; i++) {
        r[i] -= mean;
        sum += r[i];
    }
    return sum;
}

// Adds to the regions' sums, and returns this rank's sum of the squares of the scaled residual.
KERNEL double advance(const FusedCg *cg, double *x, double alpha, int dim) {
    const Stencil *matrix = &cg->matrix->stencil;
    const float *p = cg->direction;
    const double scaled_alpha = cg->scale * alpha;
    float *r = multigrid_input(cg->multigrid);
    const Regions *sealed = &cg->matrix->sealed;
    const double *means = cg->sums + sealed->count + 1;
    size_t run = 0;
    Doubles squares = {0};
    for (Row row = row_first(matrix->block, matrix->block->box); row.valid; row_next(&row)) {
        const RowStencil stencil = stencil_along(matrix, &row);
        const ptrdiff_t at = row.index;
        if (stencil.inverse_diagonal == matrix->zeros)
            continue;
        for (int64_t i = 0, left = row.length; left > 0; i += DOUBLE_LANES, left -= DOUBLE_LANES) {
            const Doubles residual = doubles_keep_first(
                doubles_load_floats(r + at + i) - scaled_alpha * stencil_apply(&stencil, p + at, sizeof *p, i, dim),
                left);
            doubles_store_first(x, sizeof *x, at + i,
                                doubles_load(x + at + i) + alpha * doubles_load_floats(p + at + i), left);
            doubles_store_first(r, sizeof *r, at + i, residual, left);
            squares += residual * residual;
        }
        for (; run < sealed->run_count && sealed->runs[run].index < at + row.length; run++) {
            const int64_t region = sealed->runs[run].region;
            cg->sums[region] += centre(r, &sealed->runs[run], (float)means[region]);
        }
    }
    return doubles_sum(squares);
}

double fused_cg_step(FusedCg *cg, double *x) {
    const Laplacian *matrix = cg->matrix;
    const bool is_3d = matrix->block->dim == 3;
    double projection = multigrid_cycle(cg->multigrid) / cg->scale;
    exchange_fill(matrix->halo, multigrid_output(cg->multigrid), sizeof(float));
    team_sum(matrix->team, &projection, 1);

    const float beta = cg->previous > 0 ? (float)(projection / cg->previous) : 0;
    double energy = is_3d ? turn_direction(cg, beta, 3) : turn_direction(cg, beta, 2);
    team_sum(matrix->team, &energy, 1);
    if (!(projection > 0 && energy > 0))
        return -1;

    cg->previous = projection;
    const int64_t regions = matrix->sealed.count;
    cg->sums[regions] = is_3d ? advance(cg, x, projection / energy, 3) : advance(cg, x, projection / energy, 2);
    team_sum(matrix->team, cg->sums, team_count(regions + 1));
    for (int64_t region = 0; region < regions; region++) {
        cg->sums[regions + 1 + region] = cg->sums[region] / matrix->sealed.cells[region];
        cg->sums[region] = 0;
    }
    return cg->norm = sqrt(cg->sums[regions]) / cg->scale;
}

void fused_cg_multiply(FusedCg *cg, const double *x, double *product) {
    const Block *block = cg->matrix->block;
    if (!cg->operand)
        cg->operand = block_allocate(block, sizeof(double));
    block_copy(block, x, cg->operand, sizeof(double));
    exchange_fill(cg->matrix->halo, cg->operand, sizeof(double));
    for (Row row = row_first(block, block->box); row.valid; row_next(&row)) {
        const RowStencil stencil = stencil_along(&cg->matrix->stencil, &row);
        const double *operand = cg->operand + row.index;
        for (int64_t i = 0; i < row.length; i += DOUBLE_LANES)
            doubles_store_first(product, sizeof *product, row.index + i,
                                block->dim == 3 ? stencil_apply(&stencil, operand, sizeof *operand, i, 3)
                                                : stencil_apply(&stencil, operand, sizeof *operand, i, 2),
                                row.length - i);
    }
}

void fused_cg_precondition(FusedCg *cg, const double *r, double size, double *z) {
    const Block *block = cg->matrix->block;
    const double scale = size > 0 ? 1 / size : 1;
    float *input = multigrid_input(cg->multigrid);
    for (Row row = row_first(block, block->box); row.valid; row_next(&row))
        for (ptrdiff_t i = row.index; i < row.index + row.length; i++)
            input[i] = (float)(scale * r[i]);
    multigrid_cycle(cg->multigrid);
    const float *output = multigrid_output(cg->multigrid);
    const double factor = 1 / (scale * cg->matrix->stencil.unit);
    for (Row row = row_first(block, block->box); row.valid; row_next(&row))
        for (ptrdiff_t i = row.index; i < row.index + row.length; i++)
            z[i] = factor * output[i];
}
