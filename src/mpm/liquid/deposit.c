// From particles to the staggered grid, by quadratic B-splines w (Jiang et al. 2015; Hu et al. 2018). A face at the
// offset r from a particle gets the mass w m and the momentum w m (v + C r).
//
// A particle adds to the three points of a row as one vector of four sums. If those vectors began anywhere, most would
// straddle two cache lines. So they begin at even points, and every other one goes to a spare array that lies two
// points askew: then all are aligned. Neighbours would still wait for each other's sums to be written, so particles
// take turns from a few streams that are some cells apart.
#include "mpm/liquid/kernels.h"

enum { ASKEW = 2, STREAMS = 4, STREAM_ROWS = 64, BATCH_ROWS = STREAMS * STREAM_ROWS };

// The weights of a row as a polynomial in the offset.
typedef struct {
    Oct squares, lines, constants;
} RowWeights;

// Where the first point is even, and where it is odd.
static const RowWeights ROW_WEIGHTS[2] = {{{0.5F, 0.5F, -1, -1, 0.5F, 0.5F},
                                           {-0.5F, -0.5F, 0, 0, 0.5F, 0.5F},
                                           {0.125F, 0.125F, 0.75F, 0.75F, 0.125F, 0.125F}},
                                          {{0, 0, 0.5F, 0.5F, -1, -1, 0.5F, 0.5F},
                                           {0, 0, -0.5F, -0.5F, 0, 0, 0.5F, 0.5F},
                                           {0, 0, 0.125F, 0.125F, 0.75F, 0.75F, 0.125F, 0.125F}}};

// What a register of particles adds to one array: a weight, and an amount that is linear in the point's numbers. Those
// count from the even point along x, and from the middle one along y and z.
typedef struct {
    Spline splines[3];
    WideMask index, parity;
    char *targets[LANES];
    Wide weight, amount, slopes[3];
} Gift;

// What the particles bring, besides a component of their momentum.
enum { MASS = 3, VISCOSITY };

// From the first row that a particle reaches to each of them, by plane and row.
typedef struct {
    ptrdiff_t bytes[3][3];
} RowOffsets;

// Inlined, these would be worked out again for each particle.
static __attribute__((noinline)) RowOffsets row_offsets(const Frame *frame) {
    RowOffsets rows;
    for (int k = 0; k < 3; k++)
        for (int j = 0; j < 3; j++)
            rows.bytes[k][j] = (j * frame->stride[1] + k * frame->stride[2]) * (ptrdiff_t)sizeof(Sum);
    return rows;
}

KERNEL void spread(const RowOffsets *rows, const Gift *gift, int lane, bool has_slopes, int dim) {
    const Oct is_amount = {1, 0, 1, 0, 1, 0, 1, 0}, is_weight = {0, 1, 0, 1, 0, 1, 0, 1};
    const Oct numbers = {0, 0, 1, 0, 2, 0, 3, 0};
    const real offset = gift->splines[0].offset[lane];
    const RowWeights *row = &ROW_WEIGHTS[gift->parity[lane]];
    const Oct along = (row->squares * offset + row->lines) * offset + row->constants, along_amounts = along * is_amount;
    Oct middle = is_amount * gift->amount[lane] + is_weight * gift->weight[lane];
    middle = along * (has_slopes ? middle + numbers * gift->slopes[0][lane] : middle);
    const Oct rise_y = along_amounts * gift->slopes[1][lane], rise_z = along_amounts * gift->slopes[2][lane];
    const real along_y[] = {gift->splines[1].weights[0][lane], gift->splines[1].weights[1][lane],
                            gift->splines[1].weights[2][lane]};
    char *const first = gift->targets[lane];
#pragma GCC unroll 3
    for (int k = 0; k < planes_in(dim); k++) {
        const real across = dim == 3 ? gift->splines[2].weights[k][lane] : 1;
        const Oct plane = across * (has_slopes && dim == 3 && k != 1 ? middle + (real)(k - 1) * rise_z : middle);
#pragma GCC unroll 3
        for (int j = 0; j < 3; j++)
            *(OctUnaligned *)(first + rows->bytes[k][j]) +=
                along_y[j] * (has_slopes && j != 1 ? plane + (real)(j - 1) * (across * rise_y) : plane);
    }
}

KERNEL void aim(const Liquid *liquid, const Frame *frame, int64_t row, int location, Sum *sums, Gift *gift, int dim) {
    Kernels kernels;
    find_kernels(liquid, frame, row, &kernels, dim);
#pragma GCC unroll 3
    for (int axis = 0; axis < dim; axis++)
        gift->splines[axis] = *spline_of(&kernels, location, axis);
    gift->parity = gift->splines[0].first & 1;
    gift->index = first_index(&kernels, location, dim) - gift->parity;
    Sum *const spare = liquid->basin->window.spare + ASKEW;
#pragma omp simd
    for (int lane = 0; lane < LANES; lane++)
        gift->targets[lane] = (char *)((gift->splines[0].first[lane] & ASKEW ? spare : sums) + gift->index[lane]);
}

KERNEL void give_momentum(const Liquid *liquid, const Frame *frame, int64_t row, int c, Gift *gift, int dim) {
    const Continuum *continuum = &liquid->continuum;
    const Wide mass = gift->weight = *lanes_at(continuum->mass, 0, row);
    const Wide affine_mass = continuum->settings->transfer == TRANSFER_APIC ? mass : (Wide){0};
    gift->amount = mass * *lanes_at(continuum->velocity, c, row);
    gift->slopes[2] = (Wide){0};
#pragma GCC unroll 3
    for (int axis = 0; axis < dim; axis++) {
        gift->slopes[axis] = affine_mass * frame->spacing[axis] * *lanes_at(continuum->affine[c], axis, row);
        gift->amount -= gift->slopes[axis] * gift->splines[axis].offset;
    }
    gift->amount -= wide_select(gift->parity > 0, 2 * gift->slopes[0], gift->slopes[0]);
}

KERNEL void give_matter(const Liquid *liquid, int64_t row, int lanes, int what, Gift *gift) {
    const Continuum *continuum = &liquid->continuum;
    gift->amount = *lanes_at(continuum->mass, 0, row);
    gift->weight = what == MASS ? *lanes_at(continuum->volume, 0, row) : gift->amount;
    gift->slopes[1] = gift->slopes[2] = (Wide){0};
    for (int lane = 0; lane < lanes && what == VISCOSITY; lane++)
        gift->amount[lane] *= liquid->viscosities[(int)column_get(continuum->set, 0, row + lane)];
}

KERNEL void add_guesses(const Liquid *liquid, const Frame *frame, int64_t row, int lanes, const Gift *gift, int dim) {
    const Wide guess = *lanes_at(liquid->guess, 0, row);
    const WideMask cells = gift->index + gift->parity + integers(first_to_middle(frame, dim));
    Sum *const sums = liquid->basin->window.pressure;
    for (int lane = 0; lane < lanes; lane++)
        sums[cells[lane]] = (Sum){sums[cells[lane]].amount + guess[lane], sums[cells[lane]].weight + 1};
}

// Leaves the spare array empty.
static void add_spare(const Window *window, Sum *sums) {
    real *restrict to = (real *)sums, *restrict from = (real *)(window->spare + ASKEW);
    const ptrdiff_t count = 2 * (window->block.length - ASKEW);
    for (ptrdiff_t i = 0; i < count; i++) {
        to[i] += from[i];
        from[i] = 0;
    }
}

// Lanes past the last row give nothing.
KERNEL void prepare(const Liquid *liquid, const Frame *frame, int64_t row, int what, Sum *sums, Gift *gift, int dim) {
    const int64_t rest = liquid->continuum.population.store.rows.count - row;
    const int lanes = rest < LANES ? (int)rest : LANES;
    aim(liquid, frame, row, what < MASS ? what : CELL_CENTRE, sums, gift, dim);
    if (what < MASS)
        give_momentum(liquid, frame, row, what, gift, dim);
    else
        give_matter(liquid, row, lanes, what, gift);
    if (what == MASS)
        add_guesses(liquid, frame, row, lanes, gift, dim);
    for (int lane = lanes; lane < LANES; lane++)
        gift->weight[lane] = gift->amount[lane] = gift->slopes[0][lane] = gift->slopes[1][lane] =
            gift->slopes[2][lane] = 0;
}

KERNEL void prefetch(const Liquid *liquid, int64_t row, int what, int dim) {
    const Continuum *continuum = &liquid->continuum;
    __builtin_prefetch(lanes_at(continuum->mass, 0, row));
    __builtin_prefetch(what < MASS ? lanes_at(continuum->velocity, what, row) : lanes_at(continuum->volume, 0, row));
#pragma GCC unroll 3
    for (int axis = 0; axis < dim; axis++) {
        __builtin_prefetch(lanes_at(continuum->position, axis, row));
        __builtin_prefetch(what < MASS ? lanes_at(continuum->affine[what], axis, row)
                                       : lanes_at(liquid->guess, 0, row));
    }
}

KERNEL void deposit(const Liquid *liquid, Sum *sums, int what, int dim) {
    const Window *window = &liquid->basin->window;
    const Frame frame = frame_of(liquid->basin);
    const RowOffsets rows = row_offsets(&frame);
    const int64_t count = liquid->continuum.population.store.rows.count;
    block_clear(&window->block, sums, sizeof(Sum));
    for (int64_t batch = 0; batch < count; batch += BATCH_ROWS)
        for (int64_t first = batch; first < batch + STREAM_ROWS; first += LANES) {
            Gift gifts[STREAMS], *end = gifts;
            for (int64_t row = first; row < count && end < gifts + STREAMS; row += STREAM_ROWS) {
                if (row + BATCH_ROWS < count)
                    prefetch(liquid, row + BATCH_ROWS, what, dim);
                prepare(liquid, &frame, row, what, sums, end++, dim);
            }
            for (int lane = 0; lane < LANES; lane++)
                for (const Gift *gift = gifts; gift < end; gift++)
                    spread(&rows, gift, lane, what < MASS, dim);
        }
    add_spare(window, sums);
}

KERNEL void deposit_all(const Liquid *liquid, int dim) {
    const Window *window = &liquid->basin->window;
#pragma GCC unroll 3
    for (int c = 0; c < dim; c++)
        deposit(liquid, window->momentum[c], c, dim);
    block_clear(&window->block, window->pressure, sizeof(Sum));
    deposit(liquid, window->mass, MASS, dim);
    if (window->viscosity)
        deposit(liquid, window->viscosity, VISCOSITY, dim);
}

void liquid_deposit(const Liquid *liquid) {
    if (liquid->continuum.dim == 3)
        deposit_all(liquid, 3);
    else
        deposit_all(liquid, 2);
}
