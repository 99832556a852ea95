// Line solves, against a chosen solution from which the right-hand side is worked out.
#include "core/memory.h"
#include "solvers/lines.h"
#include "support/support.h"

#include <math.h>
#include <stdlib.h>

enum { WITH_APERTURES = 1, WITH_SINKS = 2, WITH_CURRENT = 4, NO_AXIS = -1 };
// Stands wherever a solve must neither look nor write.
static const float RUBBISH = 1000;
// Of a current, which then passes the cell Reynolds number of 2 in places. No cell is narrower than 1/2.
static const double FASTEST = 4;

typedef struct {
    Block block;
    LineSystem system;
    int extras;
    bool is_sparse; // few cells have an aperture or a sink, so most panels lie in open water
} Trial;

// Of the cell `step` along the line from this one, through a periodic end too.
static double draw(const Trial *trial, const int64_t cell[3], int step, int series) {
    const Lattice *lattice = &trial->block.layout.lattice;
    const int axis = trial->system.axis;
    int64_t at[3] = {cell[0], cell[1], cell[2]};
    at[axis] = (at[axis] + step + lattice->cells[axis]) % lattice->cells[axis];
    return scramble(5 * cell_number(lattice_box(lattice), at) + series);
}

static bool has(const Trial *trial, int extra, const int64_t cell[3], int step) {
    return trial->extras & extra && (!trial->is_sparse || draw(trial, cell, step, 3) > 0.99);
}

static float aperture(const Trial *trial, const int64_t cell[3], int side) {
    return has(trial, WITH_APERTURES, cell, side) ? (float)fmin(fmax(0.7 + draw(trial, cell, side, 1), 0), 1) : 1;
}

static float sink(const Trial *trial, const int64_t cell[3]) {
    const double number = has(trial, WITH_SINKS, cell, 0) ? draw(trial, cell, 0, 2) : 0;
    return number < -0.8 ? INFINITY : (float)fmax(10 * number, 0);
}

static double width(const Trial *trial, int64_t index) {
    const int64_t cells = trial->block.layout.lattice.cells[trial->system.axis];
    return 1 + 0.5 * scramble((index + cells) % cells);
}

static real coupling(const Trial *trial, int64_t index, int step) {
    return (real)(2 / (width(trial, index) * (width(trial, index) + width(trial, index + step))));
}

static real speed(const Trial *trial, const int64_t cell[3], int step) {
    return trial->extras & WITH_CURRENT ? (real)(FASTEST * draw(trial, cell, step, 4)) : 0;
}

static double right_hand_side(const Trial *trial, const int64_t cell[3]) {
    const LineSystem *system = &trial->system;
    const int axis = system->axis;
    const double x = draw(trial, cell, 0, 0);
    double pull = 0;
    for (int side = 0, step = -1; side < 2; side++, step += 2) {
        const bool at_end = !trial->block.layout.lattice.periodic[axis] &&
                            cell[axis] == (side ? system->unknowns.high[axis] - 1 : system->unknowns.low[axis]);
        const double beyond = at_end ? system->ends[side] * x : draw(trial, cell, step, 0);
        const double outwards =
            step * ((double)speed(trial, cell, side) + speed(trial, cell, side - 1)) / 2 / width(trial, cell[axis]);
        const double carried = at_end && system->ends[side] == LINE_END_EVEN ? fmax(outwards, 0) : outwards;
        const double diffusion = (double)coupling(trial, cell[axis], step) * aperture(trial, cell, side);
        pull += fmax(diffusion, fabs(carried) / 2) * (beyond - x) - carried * (x + beyond) / 2;
    }
    return x - system->weight * pull / (1 + system->sink_weight * sink(trial, cell));
}

static void fill(const Trial *trial, real *values, float *apertures, float *sinks) {
    const Block *block = &trial->block;
    for (ptrdiff_t i = -block->lead; i < block->length - block->lead; i++)
        values[i] = apertures[i] = sinks[i] = RUBBISH;
    const Box box = box_intersection(block->box, trial->system.unknowns);
    for (int64_t n = 0, cell[3]; n < box_volume(box); n++) {
        numbered_cell(box, n, cell);
        const ptrdiff_t at = block_index(block, cell);
        values[at] = (real)right_hand_side(trial, cell);
        sinks[at] = sink(trial, cell);
        for (int side = 0; side < 2; side++)
            apertures[at + side * block->stride[trial->system.axis]] = aperture(trial, cell, side);
    }
}

static real *create_speeds(const Trial *trial) {
    const Block *block = &trial->block;
    real *speeds = block_allocate(block, sizeof(real));
    for (int64_t n = 0, cell[3]; n < box_volume(block->box); n++) {
        numbered_cell(block->box, n, cell);
        for (int step = -1; step <= 1; step++)
            speeds[block_index(block, cell) + step * block->stride[trial->system.axis]] = speed(trial, cell, step);
    }
    return speeds;
}

static void solve(const Trial *trial, Lines *lines, real *values) {
    const Block *block = &trial->block;
    LineSystem system = trial->system;
    const int64_t length = block->size[system.axis];
    real *couplings = ALLOCATE(real, 3 * length), *inverse_lengths = couplings + 2 * length;
    real *speeds = create_speeds(trial);
    for (int64_t k = 0; k < length; k++)
        inverse_lengths[k] = (real)(1 / width(trial, block->box.low[system.axis] + k));
    for (int64_t k = 0; k < 2 * length; k++)
        couplings[k] = coupling(trial, block->box.low[system.axis] + k % length, k < length ? -1 : 1);
    float *apertures = block_allocate(block, sizeof(float)), *sinks = block_allocate(block, sizeof(float));
    fill(trial, values, apertures, sinks);
    system.below = couplings;
    system.above = couplings + length;
    system.apertures = trial->extras & WITH_APERTURES ? apertures : NULL;
    system.sinks = trial->extras & WITH_SINKS ? sinks : NULL;
    if (trial->extras & WITH_CURRENT)
        system.current = (LineCurrent){speeds, block->stride[system.axis], inverse_lengths, system.weight};
    lines_solve(lines, &system, values);
    block_free(block, speeds, sizeof(real));
    block_free(block, apertures, sizeof(float));
    block_free(block, sinks, sizeof(float));
    free(couplings);
}

// The right-hand side was made in flux form, so an x that is right to round-off also has its weighted sum.
static void check(const Trial *trial, Lines *lines) {
    const Block *block = &trial->block;
    real *values = block_allocate(block, sizeof(real));
    solve(trial, lines, values);
    const Box box = box_intersection(block->box, trial->system.unknowns);
    for (int64_t n = 0, cell[3]; n < box_volume(box); n++) {
        numbered_cell(box, n, cell);
        real *x = values + block_index(block, cell);
        const double strength = trial->system.weight * (trial->extras & WITH_CURRENT ? 1 + 2 * FASTEST : 1);
        const double rounding = isinf(sink(trial, cell)) ? 0 : 16 * REAL_EPSILON * (1 + strength);
        CHECK_NEAR(*x, (real)draw(trial, cell, 0, 0), rounding);
        *x = RUBBISH;
    }
    for (ptrdiff_t i = -block->lead; i < block->length - block->lead; i++)
        CHECK(values[i] == RUBBISH, "element %td is no unknown, but became %g", i, values[i]);
    block_free(block, values, sizeof(real));
}

// The ends, the weight and the missing layer take turns.
static void check_layout(const Layout *layout, int *turn) {
    static const double WEIGHTS[] = {0.01, 1, 300, 0, 7};
    Trial trial = {block_create(layout, world.rank, 1 + *turn % 2)};
    Lines *lines = lines_create(&world, &trial.block);
    const Lattice *lattice = &layout->lattice;
    for (int axis = 0; axis < lattice->dim; axis++)
        for (trial.extras = 0; trial.extras <= (WITH_APERTURES | WITH_SINKS | WITH_CURRENT); trial.extras++) {
            const int number = (int)(1e6 * fabs(scramble(++*turn))), shortened = number / 9 % (lattice->dim + 1) - 1;
            trial.system = (LineSystem){axis, lattice_box(lattice), .ends = {number % 3 - 1, number / 3 % 3 - 1},
                                        .weight = WEIGHTS[*turn % LENGTH(WEIGHTS)], .sink_weight = 0.5};
            if (shortened != NO_AXIS && !lattice->periodic[shortened])
                trial.system.unknowns.low[shortened] = 1;
            describe_case("%s, axis %d, extras %d, turn %d", layout_text(layout).text, axis, trial.extras, *turn);
            for (int sparse = 0; sparse <= ((trial.extras & ~WITH_CURRENT) != 0); sparse++) {
                trial.is_sparse = sparse;
                check(&trial, lines);
            }
        }
    lines_destroy(lines);
}

TEST(lines_are_solved_along_every_axis_of_every_layout) {
    static const int64_t SIZES[][3] = {{1, 1},    {2, 2},    {8, 3},    {37, 41},  {300, 5},
                                       {1, 2, 1}, {2, 1, 8}, {3, 8, 2}, {16, 9, 7}};
    int turn = 0;
    for (int size = 0; size < LENGTH(SIZES); size++)
        for (int periodic = 0; periodic < 8; periodic += 7) {
            const Lattice lattice = sample_lattice(SIZES[size], periodic);
            const Layouts layouts = all_layouts(&lattice, world.size, true);
            for (int i = 0; i < layouts.count; i++)
                check_layout(&layouts.at[i], &turn);
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(lines_are_solved_along_every_axis_of_every_layout)};
    support_start();
    return support_finish(cmocka_run_group_tests(tests, NULL, NULL));
}
