// Between particles and the staggered grid, by quadratic B-splines w (Jiang et al. 2015; Hu et al. 2018). For a face
// at the offset r from a particle, with cells of size h along each axis,
//
//     to the face:     w m (v + C r)
//     from the faces:  v = sum of w u,      C = sum of w u r 4 / h^2.
//
// Weights and offsets are worked out with a particle in each lane. Each particle then treats the three points of a row
// as one vector.
#include "core/random.h"
#include "core/wide_math.h"
#include "mpm/liquid/liquid.h"

typedef real QuadUnaligned __attribute__((vector_size(sizeof(Quad)), aligned(REAL_BYTES)));
typedef real OctUnaligned __attribute__((vector_size(sizeof(Oct)), aligned(REAL_BYTES), may_alias));

// How the window's arrays lie in the domain.
typedef struct {
    real per_length[3], spacing[3];
    int64_t corner[3]; // the domain's numbers of the first cell
    ptrdiff_t stride[3];
} Frame;

// The three points along one axis that a register of particles reaches.
typedef struct {
    Wide offset; // from the middle one, in cells
    Wide weights[3];
    WideMask first; // the first one's share of an index
} Spline;

// Along each axis, for values at the centres and for those on the faces across it.
typedef struct {
    Spline splines[3][2];
} Kernels;

static Frame frame_of(const Basin *basin) {
    const Block *block = &basin->window.block;
    Frame frame;
    for (int axis = 0; axis < 3; axis++) {
        frame.per_length[axis] = (real)(1 / basin->spacing[axis]);
        frame.spacing[axis] = (real)basin->spacing[axis];
        frame.corner[axis] = basin->box.low[axis] + block->box.low[axis];
        frame.stride[axis] = block->stride[axis];
    }
    return frame;
}

KERNEL WideMask integers(int64_t value) {
    return (WideMask)((WideBits){0} + (__typeof__(((WideBits){0})[0]))value);
}

// Of a number to which ROUNDER has been added.
KERNEL WideMask whole_part(Wide rounded) {
    return (WideMask)rounded - (WideMask)(ROUNDER - (Wide){0});
}

KERNEL Spline spline_at(const Frame *frame, int axis, Wide cells) {
    const Wide rounded = cells + ROUNDER, offset = cells - (rounded - ROUNDER);
    const Wide below = 0.5F - offset, above = 0.5F + offset;
    return (Spline){offset,
                    {0.5F * below * below, 0.75F - offset * offset, 0.5F * above * above},
                    (whole_part(rounded) - integers(frame->corner[axis] + 1)) * integers(frame->stride[axis])};
}

// Lanes past the last row stand in for the first lane, so that they can be read like any other.
KERNEL Wide load_rows(const Column *column, int component, int64_t row, WideMask is_row) {
    const Wide values = *liquid_lanes(column, component, row);
    return wide_select(is_row, values, values[0] - (Wide){0});
}

KERNEL void find_kernels(const Liquid *liquid, const Frame *frame, int64_t row, Kernels *kernels, int dim) {
    const WideMask is_row = wide_first(liquid->continuum.population.store.rows.count - row);
#pragma GCC unroll 3
    for (int axis = 0; axis < dim; axis++) {
        const Wide cells = load_rows(liquid->continuum.position, axis, row, is_row) * frame->per_length[axis];
        kernels->splines[axis][0] = spline_at(frame, axis, cells - 0.5F);
        kernels->splines[axis][1] = spline_at(frame, axis, cells);
    }
}

KERNEL int planes_in(int dim) {
    return dim == 3 ? 3 : 1;
}

KERNEL const Spline *spline_of(const Kernels *kernels, int location, int axis) {
    return &kernels->splines[axis][location == axis];
}

KERNEL WideMask first_index(const Kernels *kernels, int location, int dim) {
    const WideMask in_plane = spline_of(kernels, location, 0)->first + spline_of(kernels, location, 1)->first;
    return dim == 3 ? in_plane + spline_of(kernels, location, 2)->first : in_plane;
}

KERNEL WideMask own_cell(const Frame *frame, const Kernels *kernels, int dim) {
    return first_index(kernels, CELL_CENTRE, dim) + integers(1 + frame->stride[1] + (dim == 3 ? frame->stride[2] : 0));
}

// What a register of particles adds to one array: a weight, and an amount that is linear in the point's numbers.
typedef struct {
    WideMask index;
    Wide weight, amount, slopes[3];
} Gift;

KERNEL void spread(Sum *sums, const Frame *frame, const Kernels *kernels, int location, const Gift *gift, int lane,
                   bool has_slopes, int dim) {
    const Oct is_amount = {1, 0, 1, 0, 1}, is_weight = {0, 1, 0, 1, 0, 1}, numbers = {0, 0, 1, 0, 2};
    const Oct squares = {0.5F, 0.5F, -1, -1, 0.5F, 0.5F}, lines = {-0.5F, -0.5F, 0, 0, 0.5F, 0.5F};
    const Oct constants = {0.125F, 0.125F, 0.75F, 0.75F, 0.125F, 0.125F};
    const real offset = spline_of(kernels, location, 0)->offset[lane];
    const Oct along = (squares * offset + lines) * offset + constants, along_amounts = along * is_amount;
    Oct start = is_amount * gift->amount[lane] + is_weight * gift->weight[lane];
    start = along * (has_slopes ? start + numbers * gift->slopes[0][lane] : start);
    Sum *const first = sums + gift->index[lane];
#pragma GCC unroll 3
    for (int k = 0; k < planes_in(dim); k++) {
        const real across = dim == 3 ? spline_of(kernels, location, 2)->weights[k][lane] : 1;
        const Oct rise = along_amounts * (across * gift->slopes[1][lane]);
        Oct values = across * start;
#pragma GCC unroll 3
        for (int j = 0; j < 3; j++) {
            *(OctUnaligned *)(first + j * frame->stride[1] + k * frame->stride[2]) +=
                spline_of(kernels, location, 1)->weights[j][lane] * values;
            values = has_slopes ? values + rise : values;
        }
        start = has_slopes && dim == 3 ? start + along_amounts * gift->slopes[2][lane] : start;
    }
}

KERNEL Gift momentum_gift(const Liquid *liquid, const Frame *frame, const Kernels *kernels, int64_t row, int c,
                          int dim) {
    const Continuum *continuum = &liquid->continuum;
    const Wide mass = *liquid_lanes(continuum->mass, 0, row);
    const Wide affine_mass = continuum->settings->transfer == TRANSFER_APIC ? mass : (Wide){0};
    Gift gift = {first_index(kernels, c, dim), mass, mass * *liquid_lanes(continuum->velocity, c, row)};
#pragma GCC unroll 3
    for (int axis = 0; axis < dim; axis++) {
        gift.slopes[axis] = affine_mass * frame->spacing[axis] * *liquid_lanes(continuum->affine[c], axis, row);
        gift.amount -= gift.slopes[axis] * (1 + spline_of(kernels, c, axis)->offset);
    }
    return gift;
}

KERNEL void deposit_register(const Liquid *liquid, const Frame *frame, int64_t row, int lanes, int dim) {
    const Continuum *continuum = &liquid->continuum;
    const Window window = liquid->basin->window;
    Kernels kernels;
    find_kernels(liquid, frame, row, &kernels, dim);
    Gift momenta[3];
#pragma GCC unroll 3
    for (int c = 0; c < dim; c++)
        momenta[c] = momentum_gift(liquid, frame, &kernels, row, c, dim);
    const Gift mass = {first_index(&kernels, CELL_CENTRE, dim), *liquid_lanes(continuum->volume, 0, row),
                       momenta[0].weight};
    const Wide guess = *liquid_lanes(liquid->guess, 0, row);
    const WideMask cells = own_cell(frame, &kernels, dim);
    for (int lane = 0; lane < lanes; lane++) {
#pragma GCC unroll 3
        for (int c = 0; c < dim; c++)
            spread(window.momentum[c], frame, &kernels, c, &momenta[c], lane, true, dim);
        spread(window.mass, frame, &kernels, CELL_CENTRE, &mass, lane, false, dim);
        Sum *own = &window.pressure[cells[lane]];
        *own = (Sum){own->amount + guess[lane], own->weight + 1};
    }
    Gift viscosity = {mass.index, mass.amount};
    for (int lane = 0; lane < lanes && window.viscosity; lane++) {
        viscosity.amount[lane] =
            mass.amount[lane] * liquid->viscosities[(int)column_get(continuum->set, 0, row + lane)];
        spread(window.viscosity, frame, &kernels, CELL_CENTRE, &viscosity, lane, false, dim);
    }
}

KERNEL void deposit_all(const Liquid *liquid, int dim) {
    const Frame frame = frame_of(liquid->basin);
    const int64_t count = liquid->continuum.population.store.rows.count;
    for (int64_t row = 0; row < count; row += LANES)
        deposit_register(liquid, &frame, row, count - row < LANES ? (int)(count - row) : LANES, dim);
}

void liquid_deposit(const Liquid *liquid) {
    const Window *window = &liquid->basin->window;
    Sum *const arrays[] = {window->momentum[0], window->momentum[1], window->momentum[2],
                           window->mass,        window->viscosity,   window->pressure};
    for (int i = 0; i < LENGTH(arrays); i++)
        if (arrays[i])
            block_clear(&window->block, arrays[i], sizeof(Sum));
    if (liquid->continuum.dim == 3)
        deposit_all(liquid, 3);
    else
        deposit_all(liquid, 2);
}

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

KERNEL Reading gather(const real *field, const Frame *frame, const Kernels *kernels, int c, bool with_gradient,
                      int dim) {
    const WideMask index = first_index(kernels, c, dim);
    Quad sums[3][LANES];
    for (int lane = 0; lane < LANES; lane++) {
        Quad totals[3];
        sum_rows(field + index[lane], frame, kernels, c, lane, totals, dim);
        sums[0][lane] = totals[0];
#pragma GCC unroll 2
        for (int axis = 1; axis < with_gradient * dim; axis++)
            sums[axis][lane] = totals[axis];
    }
    const Wide *along_x = spline_of(kernels, c, 0)->weights;
    Wide points[4];
    wide_load_quads(sums[0], points);
    Reading reading = {wide_dot(along_x, points)};
#pragma GCC unroll 3
    for (int axis = 0; axis < with_gradient * dim; axis++) {
        if (axis > 0)
            wide_load_quads(sums[axis], points);
        const Wide rise = axis ? wide_dot(along_x, points) : along_x[2] * points[2] - along_x[0] * points[0];
        reading.gradient[axis] =
            4 * frame->per_length[axis] * (rise - spline_of(kernels, c, axis)->offset * reading.value);
    }
    return reading;
}

KERNEL Wide pick(const real *values, WideMask index) {
    Wide picked = {0};
#pragma GCC unroll 16
    for (int lane = 0; lane < LANES; lane++)
        picked[lane] = values[index[lane]];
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
        _Alignas(Wide) real numbers[LANES];
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++)
            numbers[lane] = (real)((int32_t)(draws[lane] >> axis * BITS & (2 * MIDDLE - 1)) - MIDDLE);
        places[axis] = wide_load(numbers) * ((real)liquid->piece_width * frame->spacing[axis] / (2 * MIDDLE));
    }
}

// Under the surface a particle's velocity gains two small terms. By the first its path bends as the streamlines do; a
// straight one would make the liquid swell wherever it turns. By the second it takes the flow at its own place in its
// piece; a lattice of particles would otherwise be drawn out into sheets with empty cells between them.
KERNEL void move_register(const Liquid *liquid, const Frame *frame, int64_t row, real dt, bool with_shift,
                          Wide steps[3], int dim) {
    const Continuum *continuum = &liquid->continuum;
    const Window *window = &liquid->basin->window;
    Kernels kernels;
    find_kernels(liquid, frame, row, &kernels, dim);
    const Wide submerged =
        wide_min(1 - (Wide){0}, wide_max((Wide){0}, pick(window->level, own_cell(frame, &kernels, dim))));
    Wide places[3];
    find_places(liquid, frame, row, places, dim);
    Reading flow[3];
#pragma GCC unroll 3
    for (int c = 0; c < dim; c++)
        flow[c] = gather(window->velocity[c], frame, &kernels, c, true, dim);
#pragma GCC unroll 3
    for (int c = 0; c < dim; c++) {
        Wide gain = {0}, velocity = flow[c].value;
#pragma GCC unroll 3
        for (int axis = 0; axis < dim; axis++) {
            *liquid_lanes(continuum->affine[c], axis, row) = flow[c].gradient[axis];
            gain += flow[c].gradient[axis] * (dt / 2 * flow[axis].value + places[axis]);
        }
        Wide step = dt * (velocity + submerged * gain);
        if (with_shift)
            step += gather(window->shift[c], frame, &kernels, c, false, dim).value;
        if (window->change[c])
            velocity +=
                (real)continuum->settings->blend * (*liquid_lanes(continuum->velocity, c, row) - velocity +
                                                    gather(window->change[c], frame, &kernels, c, false, dim).value);
        *liquid_lanes(continuum->velocity, c, row) = velocity;
        *liquid_lanes(continuum->position, c, row) += step;
        *liquid_lanes(continuum->displacement, c, row) += step;
        steps[c] = step;
    }
}

KERNEL void move_all(const Liquid *liquid, double dt, bool with_shift, int dim) {
    const Frame frame = frame_of(liquid->basin);
    for (int64_t row = 0; row < liquid->continuum.population.store.rows.count; row += LANES) {
        Wide steps[3] = {0};
        move_register(liquid, &frame, row, (real)dt, with_shift, steps, dim);
        collisions_resolve(liquid, row, steps, dt);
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
        const Wide cells = *liquid_lanes(continuum->position, axis, row) * frame->per_length[axis] - 0.5F;
        const Wide near = wide_min((real)(reached->high[axis] - 1) - (Wide){0},
                                   wide_max((real)reached->low[axis] - (Wide){0}, cells));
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
        Wide pressure = *liquid_lanes(liquid->guess, 0, row) = pick(window->shift[0], index);
        for (int axis = 0; axis < continuum->dim; axis++)
            pressure += arms[axis] * pick(window->velocity[axis], index);
        // Above the surface the pressure is that of the air.
        *liquid_lanes(continuum->pressure, 0, row) =
            wide_keep(pressure, (pressure > 0) | (pick(window->level, index) > 0));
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
