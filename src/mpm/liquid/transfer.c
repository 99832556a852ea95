// From the staggered grid to particles, by quadratic B-splines w (Jiang et al. 2015; Hu et al. 2018). For faces at the
// offsets r from a particle, with cells of size h along each axis,
//
//     v = sum of w u,      C = sum of w u r 4 / h^2.
//
// Each particle treats the three points of a row as one vector.
#include "core/random.h"
#include "mpm/liquid/kernels.h"

enum { PREFETCH_ROWS = 4 * LANES };

// A component near a register of particles.
typedef struct {
    Wide value, gradient[3];
} Reading;

// Sums one particle's rows. The other entries get the same for the last rows less the first, along y and along z.
KERNEL void sum_rows(const real *first, const Frame *frame, const Kernels *kernels, int c, int lane, Quad totals[3],
                     int dim) {
    const Wide *along_y = spline_of(kernels, c, 1)->weights;
    Quad planes[3];
    totals[1] = (Quad){0};
#pragma GCC unroll 3
    for (int k = 0; k < planes_in(dim); k++) {
        const real *row = first + k * frame->stride[2];
        const real across = dim == 3 ? spline_of(kernels, c, 2)->weights[k][lane] : 1;
        const Quad low = along_y[0][lane] * *(const QuadUnaligned *)row;
        const Quad high = along_y[2][lane] * *(const QuadUnaligned *)(row + 2 * frame->stride[1]);
        planes[k] = across * (low + high + along_y[1][lane] * *(const QuadUnaligned *)(row + frame->stride[1]));
        totals[1] += across * (high - low);
    }
    totals[2] = dim == 3 ? planes[2] - planes[0] : (Quad){0};
    totals[0] = dim == 3 ? planes[0] + planes[1] + planes[2] : planes[0];
}

// For each particle, what sum_rows() gives.
typedef struct {
    Quad sums[3][LANES];
} Rows;

KERNEL void gather(const real *field, const Frame *frame, const Kernels *kernels, int c, bool with_gradient, Rows *rows,
                   int dim) {
    const WideMask index = first_index(kernels, c, dim);
    for (int lane = 0; lane < LANES; lane++) {
        Quad totals[3];
        sum_rows(field + index[lane], frame, kernels, c, lane, totals, dim);
        rows->sums[0][lane] = totals[0];
#pragma GCC unroll 2
        for (int axis = 1; axis < with_gradient * dim; axis++)
            rows->sums[axis][lane] = totals[axis];
    }
}

KERNEL Reading read_rows(const Rows *rows, const Frame *frame, const Kernels *kernels, int c, bool with_gradient,
                         int dim) {
    const Wide *along_x = spline_of(kernels, c, 0)->weights;
    Wide points[4];
    wide_load_quads(rows->sums[0], points);
    Reading reading = {wide_dot(along_x, points)};
#pragma GCC unroll 3
    for (int axis = 0; axis < with_gradient * dim; axis++) {
        if (axis > 0)
            wide_load_quads(rows->sums[axis], points);
        const Wide rise = axis ? wide_dot(along_x, points) : along_x[2] * points[2] - along_x[0] * points[0];
        reading.gradient[axis] =
            4 * frame->per_length[axis] * (rise - spline_of(kernels, c, axis)->offset * reading.value);
    }
    return reading;
}

// Sums that have only just been stored cannot be loaded as whole registers without a wait, so all are gathered first.
KERNEL void read_field(real *const field[3], const Frame *frame, const Kernels *kernels, bool with_gradient,
                       Reading readings[3], int dim) {
    Rows rows[3];
#pragma GCC unroll 3
    for (int c = 0; c < dim; c++)
        gather(field[c], frame, kernels, c, with_gradient, &rows[c], dim);
#pragma GCC unroll 3
    for (int c = 0; c < dim; c++)
        readings[c] = read_rows(&rows[c], frame, kernels, c, with_gradient, dim);
}

KERNEL Wide pick(const real *values, WideMask index) {
    ptrdiff_t offsets[LANES];
#pragma omp simd
    for (int lane = 0; lane < LANES; lane++)
        offsets[lane] = index[lane];
    Wide picked, following;
    wide_gather_neighbours(values, offsets, &picked, &following);
    return picked;
}

// For each particle, a place in the piece of liquid that it stands for, from the piece's centre. It follows from the
// id.
KERNEL void find_places(const Liquid *liquid, const Frame *frame, int64_t row, Wide places[3], int dim) {
    enum { BITS = 20, MIDDLE = 1 << (BITS - 1) };
    const int64_t *ids = column_integers(liquid->continuum.population.store.id) + row;
    uint64_t draws[LANES];
#pragma omp simd
    for (int lane = 0; lane < LANES; lane++)
        draws[lane] = random_mix((uint64_t)ids[lane]);
    for (int axis = 0; axis < dim; axis++) {
        WideBits bits;
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++)
            bits[lane] = draws[lane] >> axis * BITS & (2 * MIDDLE - 1);
        const Wide numbers = (Wide)(bits + (WideBits)wide_fill(ROUNDER)) - (ROUNDER + MIDDLE);
        places[axis] = numbers * ((real)liquid->piece_width * frame->spacing[axis] / (2 * MIDDLE));
    }
}

// Under the surface a particle's velocity gains two small terms. By the first its path bends as the streamlines do; a
// straight one would make the liquid swell wherever it turns. By the second it takes the flow at its own place in its
// piece; a lattice of particles would otherwise be drawn out into sheets with empty cells between them.
KERNEL void move_register(const Liquid *liquid, const Frame *frame, int64_t row, real dt, bool with_shift,
                          Wide steps[3], int dim) {
    const Continuum *continuum = &liquid->continuum;
    const Window *window = &liquid->basin->window;
    const bool has_change = liquid->extras.keeps_change;
    Kernels kernels;
    find_kernels(liquid, frame, row, &kernels, dim);
    Reading flow[3], shift[3] = {0}, change[3] = {0};
    read_field(window->velocity, frame, &kernels, true, flow, dim);
    if (with_shift)
        read_field(window->shift, frame, &kernels, false, shift, dim);
    if (has_change)
        read_field(window->change, frame, &kernels, false, change, dim);
    const Wide level = pick(window->level + first_to_middle(frame, dim), first_index(&kernels, CELL_CENTRE, dim));
    const Wide submerged = wide_min(wide_fill(1), wide_max((Wide){0}, level));
    Wide places[3];
    find_places(liquid, frame, row, places, dim);
#pragma GCC unroll 3
    for (int c = 0; c < dim; c++) {
        Wide gain = {0}, velocity = flow[c].value;
#pragma GCC unroll 3
        for (int axis = 0; axis < dim; axis++) {
            *lanes_at(continuum->affine[c], axis, row) = flow[c].gradient[axis];
            gain += flow[c].gradient[axis] * (dt / 2 * flow[axis].value + places[axis]);
        }
        Wide step = dt * (velocity + submerged * gain);
        if (with_shift)
            step += shift[c].value;
        if (has_change)
            velocity += (real)continuum->settings->blend *
                        (*lanes_at(continuum->velocity, c, row) - velocity + change[c].value);
        *lanes_at(continuum->velocity, c, row) = velocity;
        *lanes_at(continuum->position, c, row) += step;
        *lanes_at(continuum->displacement, c, row) += step;
        steps[c] = step;
    }
}

// They are more than the processor follows by itself.
KERNEL void prefetch_columns(const Liquid *liquid, int64_t row, int dim) {
    const Continuum *continuum = &liquid->continuum;
    __builtin_prefetch(column_integers(continuum->population.store.id) + row);
#pragma GCC unroll 3
    for (int c = 0; c < dim; c++) {
        __builtin_prefetch(lanes_at(continuum->position, c, row));
        __builtin_prefetch(lanes_at(continuum->velocity, c, row));
        __builtin_prefetch(lanes_at(continuum->displacement, c, row));
#pragma GCC unroll 3
        for (int axis = 0; axis < dim; axis++)
            __builtin_prefetch(lanes_at(continuum->affine[c], axis, row));
    }
}

KERNEL void move_all(const Liquid *liquid, double dt, bool with_shift, int dim) {
    const Frame frame = frame_of(liquid->basin);
    const Hazards hazards = collisions_find_hazards(liquid);
    for (int64_t row = 0; row < liquid->continuum.population.store.rows.count; row += LANES) {
        Wide steps[3] = {0};
        prefetch_columns(liquid, row + PREFETCH_ROWS, dim);
        move_register(liquid, &frame, row, (real)dt, with_shift, steps, dim);
        collisions_resolve(liquid, &hazards, row, steps, dt);
    }
}

void liquid_move(const Liquid *liquid, double dt, bool with_shift) {
    if (liquid->continuum.dim == 3)
        move_all(liquid, dt, with_shift, 3);
    else
        move_all(liquid, dt, with_shift, 2);
}

// The cells that a register of particles are in, or else the nearest of those that they reached before they moved.
// `arms` run from the centres.
KERNEL WideMask find_cells(const Liquid *liquid, const Frame *frame, int64_t row, Wide arms[3]) {
    const Continuum *continuum = &liquid->continuum;
    const Box *reached = &liquid->spans[continuum->population.team->rank].cells;
    WideMask index = integers(0);
    for (int axis = 0; axis < continuum->dim; axis++) {
        const Wide cells = *lanes_at(continuum->position, axis, row) * frame->per_length[axis] - 0.5F;
        const Wide near =
            wide_min(wide_fill((real)(reached->high[axis] - 1)), wide_max(wide_fill((real)reached->low[axis]), cells));
        const Wide rounded = near + ROUNDER;
        arms[axis] = (near - (rounded - ROUNDER)) * frame->spacing[axis];
        index += (whole_part(rounded) - integers(frame->corner[axis])) * integers(frame->stride[axis]);
    }
    return index;
}

void liquid_sample_pressure(const Liquid *liquid) {
    const Continuum *continuum = &liquid->continuum;
    const Window *window = &liquid->basin->window;
    const Frame frame = frame_of(liquid->basin);
    for (int64_t row = 0; row < continuum->population.store.rows.count; row += LANES) {
        Wide arms[3];
        const WideMask index = find_cells(liquid, &frame, row, arms);
        Wide pressure = *lanes_at(liquid->guess, 0, row) = pick(window->shift[0], index);
        for (int axis = 0; axis < continuum->dim; axis++)
            pressure += arms[axis] * pick(window->velocity[axis], index);
        // Above the surface the pressure is that of the air.
        *lanes_at(continuum->pressure, 0, row) = wide_keep(pressure, (pressure > 0) | (pick(window->level, index) > 0));
    }
}

void liquid_sort(Liquid *liquid) {
    Store *store = &liquid->continuum.population.store;
    const Frame frame = frame_of(liquid->basin);
    int32_t *keys = store_keys(store);
    for (int64_t row = 0; row < store->rows.count; row += LANES) {
        const WideMask index = find_cells(liquid, &frame, row, (Wide[3]){0});
        for (int lane = 0; lane < LANES; lane++)
            keys[row + lane] = (int32_t)index[lane];
    }
    store_sort_by_keys(store, team_count(liquid->basin->window.block.length));
}
