// A sample enters as its deviations from the running means, so a large mean costs no digits. With <> the mean over the
// chosen axes, a and b the deviations of two signals, and f the sample's share of the weight,
//
//     mean += f <a>,        covariance = (1 - f) covariance + f <a b> - f^2 <a> <b>.
//
// A velocity component is m - d and m + d on a cell's two faces. The mean of their variances is var(m) + var(d), so a
// normal stress takes in the half-difference d, which is all that centring would lose.
#include "sim/output/moments.h"

#include "core/memory.h"
#include "io/archive/pieces.h"
#include "sim/output/clouds.h"

#include <stdlib.h>
#include <string.h>

enum { PLACES_AT_ONCE = 1 << 11, NONE = -1 };

// Half the sum or half the difference of an array's values at a cell and `step` further on.
typedef struct {
    const real *array;
    ptrdiff_t step;
    double sign;
    double *mean;
} Signal;

// The covariance of the signals a and b, plus the variance of `extra`.
typedef struct {
    int a, b, extra;
    double *values;
} Product;

// Fields that are valid at the same time: all those that are stored, or one that is derived.
typedef struct Batch {
    const Field *derived;
    Signal *signals;
    Product *products;
    int signal_count, product_count;
} Batch;

static bool is_wanted(const Field *field) {
    return field->flags & (FIELD_PROBED | FIELD_MASK | FIELD_AVERAGED);
}

static size_t field_count(const Moments *moments) {
    return moments->fluid ? moments->fluid->state->field_count : 0;
}

// A bound on the tallies, and so on the statistics, signals and products too.
static int capacity(const Moments *moments) {
    int count = clouds_tally_count(moments->models);
    for (size_t i = 0; i < field_count(moments); i++) {
        const Field *field = &moments->fluid->state->fields[i];
        if (is_wanted(field))
            count += field->components == 3 ? 12 : field->flags & FIELD_INHERITED ? 5 : 2;
    }
    return count;
}

static Batch *add_batch(Moments *moments, const Field *derived) {
    moments->batches[moments->batch_count] =
        (Batch){derived, ALLOCATE(Signal, capacity(moments)), ALLOCATE(Product, capacity(moments))};
    return &moments->batches[moments->batch_count++];
}

double *moments_add_tally(Moments *moments, Text name) {
    double *values = ALLOCATE(double, box_volume(moments->part));
    moments->tallies[moments->tally_count++] = (Tally){name, values};
    return values;
}

Statistic *moments_add_statistic(Moments *moments, Text name, int components) {
    moments->statistics[moments->statistic_count] = (Statistic){name, components};
    return &moments->statistics[moments->statistic_count++];
}

static int add_signal(Moments *moments, Batch *batch, const Field *field, int component, double sign) {
    if (!field->arrays[component])
        return NONE;
    const ptrdiff_t step = field->flags & FIELD_STAGGERED ? moments->block->stride[component] : 0;
    const Text name = text_format("%s%s", field_component_name(field, component).text, sign < 0 ? ".rise" : "");
    batch->signals[batch->signal_count] =
        (Signal){field->arrays[component], step, sign, moments_add_tally(moments, name)};
    return batch->signal_count++;
}

static double *add_product(Moments *moments, Batch *batch, Text name, int a, int b, int extra) {
    if (a == NONE || b == NONE)
        return NULL;
    batch->products[batch->product_count] = (Product){a, b, extra, moments_add_tally(moments, name)};
    return batch->products[batch->product_count++].values;
}

static void plan_means(Moments *moments, Batch *batch, const Field *field, int signals[3]) {
    Statistic *mean = moments_add_statistic(moments, text_format("%s", field->name), field->components);
    for (int c = 0; c < field->components; c++) {
        signals[c] = add_signal(moments, batch, field, c, 1);
        mean->values[c] = signals[c] == NONE ? NULL : batch->signals[signals[c]].mean;
    }
}

// Along an averaged axis all faces share one mean, so there the mean of d is a deviation too.
static void plan_stresses(Moments *moments, Batch *batch, const Field *velocity, const int signals[3]) {
    static const int pairs[][2] = {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}};
    for (int i = 0; i < LENGTH(pairs); i++) {
        const int a = pairs[i][0], b = pairs[i][1], rise = a == b ? add_signal(moments, batch, velocity, a, -1) : NONE;
        Statistic *stress = moments_add_statistic(moments, text_format("stress.%c%c", "xyz"[a], "xyz"[b]), 1);
        stress->values[0] = add_product(moments, batch, stress->name, signals[a], signals[b], rise);
        stress->root[0] = rise != NONE && moments_is_over(moments, a) ? batch->signals[rise].mean : NULL;
    }
}

static void plan_variance(Moments *moments, Batch *batch, const Field *field, int signal) {
    Statistic *variance = moments_add_statistic(moments, text_format("%s.variance", field->name), 1);
    variance->values[0] = add_product(moments, batch, variance->name, signal, signal, NONE);
}

static void plan_flux(Moments *moments, Batch *batch, const Field *field, int signal, const int velocity[3]) {
    Statistic *flux = moments_add_statistic(moments, text_format("%s.flux", field->name), 3);
    for (int c = 0; c < 3; c++)
        flux->values[c] =
            add_product(moments, batch, text_format("%s_%c", flux->name.text, "xyz"[c]), signal, velocity[c], NONE);
}

// The velocity is the staggered field, and comes before what it carries.
static void plan_fluid(Moments *moments) {
    const State *state = moments->fluid->state;
    int velocity[3] = {NONE, NONE, NONE}, signals[3] = {NONE, NONE, NONE};
    Batch *stored = add_batch(moments, NULL);
    for (const Field *field = state->fields; field < state->fields + state->field_count; field++) {
        if (!is_wanted(field))
            continue;
        Batch *batch = field->refresh ? add_batch(moments, field) : stored;
        plan_means(moments, batch, field, field->flags & FIELD_STAGGERED ? velocity : signals);
        if (field->flags & FIELD_STAGGERED)
            plan_stresses(moments, batch, field, velocity);
        if (field->components == 1 && field->flags & (FIELD_PROBED | FIELD_INHERITED))
            plan_variance(moments, batch, field, signals[0]);
        if (field->components == 1 && field->flags & FIELD_INHERITED && batch == stored)
            plan_flux(moments, batch, field, signals[0], velocity);
    }
}

static Box part_of(const Moments *moments, Box cells) {
    if (box_volume(cells) == 0)
        return (Box){0};
    for (int axis = 0; axis < 3; axis++)
        cells = moments_is_over(moments, axis) ? box_layer(cells, axis, 0) : cells;
    return cells;
}

static Team join_sharers(const Moments *moments, const Team *team) {
    const Layout *layout = &moments->block->layout;
    int first = 0;
    for (Box part; part = part_of(moments, layout_box(layout, first)), memcmp(&part, &moments->part, sizeof part) != 0;)
        first++;
    MPI_Comm comm;
    MPI_Comm_split(team->comm, first, team->rank, &comm);
    const Team sharers = team_create(comm);
    MPI_Comm_free(&comm);
    return sharers;
}

bool moments_create(Moments *moments, Error *error) {
    Team *team = moments->team;
    const Block *block = moments->block;
    const Lattice *lattice = &block->layout.lattice;
    moments->region = region_whole(lattice);
    for (int axis = 0; axis < 3; axis++) {
        const bool is_summed = moments_is_over(moments, axis);
        moments->region.stride[axis] = is_summed ? lattice->cells[axis] : 1;
        moments->weights[axis] = ALLOCATE(double, block->size[axis]);
        for (int64_t i = 0; i < block->size[axis]; i++)
            moments->weights[axis][i] =
                is_summed ? lattice_width(lattice, axis, block->box.low[axis] + i) / lattice->length[axis] : 1;
    }
    moments->part = part_of(moments, block->box);
    moments->sharers = join_sharers(moments, team);
    moments->batches = ALLOCATE(Batch, field_count(moments) + 1);
    moments->tallies = ALLOCATE(Tally, capacity(moments));
    moments->statistics = ALLOCATE(Statistic, capacity(moments));
    const double bytes = (double)box_volume(moments->part) * capacity(moments) * sizeof(double);
    if (!team_check_memory(team, "output.averages", bytes, error))
        return false;
    if (moments->fluid)
        plan_fluid(moments);
    clouds_plan(moments);
    return true;
}

void moments_destroy(Moments *moments) {
    if (!moments->block)
        return;
    for (int i = 0; i < moments->batch_count; i++) {
        free(moments->batches[i].signals);
        free(moments->batches[i].products);
    }
    for (int i = 0; i < moments->tally_count; i++)
        free(moments->tallies[i].values);
    for (int axis = 0; axis < 3; axis++)
        free(moments->weights[axis]);
    clouds_destroy(moments);
    free(moments->batches);
    free(moments->tallies);
    free(moments->statistics);
    team_destroy(&moments->sharers);
}

// One batch of one sample on a piece of the part, whose places follow each other in the tallies.
typedef struct {
    const Moments *moments;
    const Batch *batch;
    ptrdiff_t first; // the piece's first place
    int64_t count;
    double *sums;       // `count` for each signal, and then for each product
    double *deviations; // a row for each signal
    double *weights;    // of that row's cells
} Sweep;

// With `along_x` all of the row counts towards one place.
KERNEL void deposit(double *restrict sums, const double *weights, const double *a, const double *b, int64_t length,
                    bool along_x) {
    if (!along_x) {
        for (int64_t i = 0; i < length; i++)
            sums[i] += weights[i] * a[i] * (b ? b[i] : 1);
        return;
    }
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t i = 0; i < length; i++)
        sum += weights[i] * a[i] * (b ? b[i] : 1);
    *sums += sum;
}

KERNEL void take_row(const Sweep *sweep, const Row *row, ptrdiff_t place, bool along_x) {
    const Batch *batch = sweep->batch;
    const int64_t length = row->length;
    double *sums = sweep->sums + (place - sweep->first);
    for (int s = 0; s < batch->signal_count; s++, sums += sweep->count) {
        const Signal signal = batch->signals[s];
        const real *low = signal.array + row->index, *high = low + signal.step;
        double *restrict deviations = sweep->deviations + s * length;
        for (int64_t i = 0; i < length; i++)
            deviations[i] = (high[i] + signal.sign * low[i]) / 2 - signal.mean[place + (along_x ? 0 : i)];
        deposit(sums, sweep->weights, deviations, NULL, length, along_x);
    }
    for (int p = 0; p < batch->product_count; p++, sums += sweep->count) {
        const Product product = batch->products[p];
        const double *rows = sweep->deviations;
        deposit(sums, sweep->weights, rows + product.a * length, rows + product.b * length, length, along_x);
        if (product.extra != NONE)
            deposit(sums, sweep->weights, rows + product.extra * length, rows + product.extra * length, length,
                    along_x);
    }
}

static void take_cells(const Sweep *sweep, Box piece) {
    const Moments *moments = sweep->moments;
    const Block *block = moments->block;
    for (int axis = 0; axis < 3; axis++)
        piece.high[axis] = moments_is_over(moments, axis) ? block->box.high[axis] : piece.high[axis];
    for (Row row = row_first(block, box_intersection(piece, block->box)); row.valid; row_next(&row)) {
        int64_t at[3];
        const double *weights[3];
        for (int axis = 0; axis < 3; axis++) {
            at[axis] = moments_is_over(moments, axis) ? 0 : row.cell[axis];
            weights[axis] = moments->weights[axis] + (row.cell[axis] - block->box.low[axis]);
        }
        const double across = *weights[1] * *weights[2];
        for (int64_t i = 0; i < row.length; i++)
            sweep->weights[i] = weights[0][i] * across;
        if (moments_is_over(moments, 0))
            take_row(sweep, &row, moments_index(moments, at[0], at[1], at[2]), true);
        else
            take_row(sweep, &row, moments_index(moments, at[0], at[1], at[2]), false);
    }
}

static void update(const Sweep *sweep, double share) {
    const Batch *batch = sweep->batch;
    const int64_t count = sweep->count;
    for (int p = 0; p < batch->product_count; p++) {
        const Product product = batch->products[p];
        const double *a = sweep->sums + product.a * count, *b = sweep->sums + product.b * count;
        const double *both = sweep->sums + (batch->signal_count + p) * count;
        double *restrict values = product.values + sweep->first;
        for (int64_t i = 0; i < count; i++) {
            const double extra = product.extra == NONE ? 0 : sweep->sums[product.extra * count + i];
            values[i] = (1 - share) * values[i] + share * (both[i] - share * (a[i] * b[i] + extra * extra));
        }
    }
    for (int s = 0; s < batch->signal_count; s++)
        for (int64_t i = 0; i < count; i++)
            batch->signals[s].mean[sweep->first + i] += share * sweep->sums[s * count + i];
}

static void add_batch_sample(Moments *moments, const Batch *batch, double share) {
    const Pieces pieces = pieces_of(moments->part, PLACES_AT_ONCE);
    const int64_t row_length = moments->block->size[0];
    const int sum_count = batch->signal_count + batch->product_count;
    Sweep sweep = {moments, batch, .sums = ALLOCATE(double, sum_count *pieces.cells),
                   .deviations = ALLOCATE(double, batch->signal_count *row_length),
                   .weights = ALLOCATE(double, row_length)};
    for (int64_t index = 0; index < pieces.count; index++, sweep.first += sweep.count) {
        const Box piece = pieces_at(&pieces, index);
        sweep.count = box_volume(piece);
        memset(sweep.sums, 0, (size_t)(sum_count * sweep.count) * sizeof(double));
        take_cells(&sweep, piece);
        team_sum(&moments->sharers, sweep.sums, team_count(sum_count * sweep.count));
        update(&sweep, share);
    }
    free(sweep.sums);
    free(sweep.deviations);
    free(sweep.weights);
}

bool moments_add(Moments *moments, double share, Error *error) {
    for (const Batch *batch = moments->batches; batch < moments->batches + moments->batch_count; batch++) {
        if (batch->derived && !batch->derived->refresh(moments->fluid->self, error))
            return false;
        // The first sample has no means to deviate from, so a first pass finds them.
        for (int pass = 0; pass < (share == 1 ? 2 : 1); pass++)
            add_batch_sample(moments, batch, share);
    }
    return clouds_add(moments, share, error);
}
