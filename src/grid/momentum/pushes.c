// The calling program's forces on the fluid. Each component is asked for on its own faces, where the others are the
// mean of the four nearest.
#include "grid/flow.h"

#include "core/memory.h"

#include <math.h>
#include <stdlib.h>

struct FlowPushes {
    double time;
    double *coordinates[3][2]; // of the block's centres and low faces
    PushBatch batch;
};

FlowPushes *flow_pushes_create(const Flow *flow) {
    if (!pushes_act_on(flow->source.scene->pushes, FLUID_NAME))
        return NULL;
    const Block *block = &flow->block;
    FlowPushes *pushes = ALLOCATE(FlowPushes, 1);
    for (int axis = 0; axis < 3; axis++)
        for (int on_faces = 0; on_faces < 2; on_faces++) {
            double *coordinates = pushes->coordinates[axis][on_faces] = ALLOCATE(double, block->size[axis]);
            for (int64_t i = 0; i < block->size[axis] && axis < block->dim; i++)
                coordinates[i] = lattice_coordinate(&block->layout.lattice, on_faces ? axis : CELL_CENTRE, axis,
                                                    block->box.low[axis] + i);
        }
    return pushes;
}

void flow_pushes_destroy(FlowPushes *pushes) {
    for (int i = 0; pushes && i < 3 * 2; i++)
        free(pushes->coordinates[i / 2][i % 2]);
    free(pushes);
}

void flow_pushes_set_time(FlowPushes *pushes, double time) {
    pushes->time = time;
}

static void find_positions(const Flow *flow, int axis, const Row *row, int64_t first, PushBatch *batch) {
    for (int along = 0; along < flow->block.dim; along++) {
        const double *start =
            flow->pushes->coordinates[along][along == axis] + (row->cell[along] - flow->block.box.low[along]);
        if (along == 0)
            memcpy(batch->position[0], start + first, (size_t)batch->count * sizeof(double));
        for (int i = 0, count = along ? batch->count : 0; i < count; i++)
            batch->position[along][i] = *start;
    }
}

static void find_velocities(const Flow *flow, int axis, ptrdiff_t index, PushBatch *batch) {
    for (int component = 0; component < flow->block.dim; component++) {
        const real *at = flow->velocity[component] + index;
        const ptrdiff_t up = component == axis ? 0 : flow->block.stride[component],
                        back = component == axis ? 0 : flow->block.stride[axis];
#pragma omp simd
        for (int i = 0; i < batch->count; i++)
            batch->velocity[component][i] = ((at[i] + at[i + up]) + (at[i - back] + at[i + up - back])) / 4;
    }
}

// For the faces of a row from `first` on, as many as a batch holds.
static const PushBatch *evaluate(const Flow *flow, int axis, const Row *row, int64_t first) {
    PushBatch *batch = &flow->pushes->batch;
    batch->time = flow->pushes->time;
    batch->count = row->length - first < PUSH_BATCH ? (int)(row->length - first) : PUSH_BATCH;
    find_positions(flow, axis, row, first, batch);
    find_velocities(flow, axis, row->index + first, batch);
    pushes_evaluate(flow->source.scene->pushes, FLUID_NAME, batch);
    return batch;
}

void flow_pushes_add_to_row(const Flow *flow, int axis, const Row *row, real *rates) {
    for (int64_t first = 0; first < row->length; first += PUSH_BATCH) {
        const PushBatch *batch = evaluate(flow, axis, row, first);
#pragma omp simd
        for (int i = 0; i < batch->count; i++)
            rates[first + i] += (real)batch->acceleration[axis][i];
    }
}

static void report_infinite(Flow *flow, int axis, const PushBatch *batch) {
    for (int i = 0; i < batch->count; i++)
        if (!isfinite(batch->acceleration[axis][i])) {
            const double place[] = {batch->position[0][i], batch->position[1][i], batch->position[2][i]};
            error_set(&flow->local_error, STATUS_NUMERICAL, "the callback's force on the fluid is not finite at %s",
                      text_point(place, flow->block.dim).text);
        }
}

// Not finite if any value is not. A magnitude's bits are in its order, and Clang vectorises only their maximum.
static double largest_magnitude(const double *values, int count) {
    union {
        int64_t bits;
        double value;
    } largest = {0}, each;
    for (int i = 0; i < count; i++) {
        each.value = fabs(values[i]);
        largest.bits = each.bits > largest.bits ? each.bits : largest.bits;
    }
    return largest.value;
}

double flow_pushes_peak(Flow *flow, int axis) {
    double peak = 0;
    for (Row row = row_first(&flow->block, flow_faces(flow, axis)); row.valid; row_next(&row))
        for (int64_t first = 0; first < row.length; first += PUSH_BATCH) {
            const PushBatch *batch = evaluate(flow, axis, &row, first);
            const double size = largest_magnitude(batch->acceleration[axis], batch->count);
            peak = fmax(peak, size);
            if (!isfinite(size))
                report_infinite(flow, axis, batch);
        }
    return peak;
}
