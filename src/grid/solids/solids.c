#include "grid/flow.h"

#include "core/memory.h"

#include <math.h>
#include <stdlib.h>

void solids_create(Solids *solids, FluidCase source, const Metrics *metrics) {
    const Block *block = metrics->block;
    const int64_t row_length = block->stride[1] + FLOAT_LANES;
    *solids = (Solids){source, metrics, .ones = ALLOCATE(float, row_length)};
    for (int64_t i = 0; i < row_length; i++)
        solids->ones[i] = 1;
    if (!source.scene->obstacles.count)
        return;
    solids->obstacles = obstacles_create(source.scene);
    solids->twists = memory_allocate((size_t)source.scene->obstacles.count, sizeof *solids->twists);
    solids->openness = block_allocate(block, sizeof(float));
    for (int axis = 0; axis < block->dim; axis++)
        solids->apertures[axis] = block_allocate(block, sizeof(float));
    for (int i = 0; i < source.scene->obstacles.count; i++) {
        const Obstacle *obstacle = fluid_obstacle(source, i);
        solids->any_sweeps |= obstacles_sweeps(solids->obstacles, i);
        solids->any_changes |= obstacle->motion != NULL;
        for (int axis = 0; axis < block->dim; axis++) {
            const Expression *velocity = obstacle->surface.velocity[axis];
            solids->any_moves |= obstacle->motion || velocity;
            solids->any_changes |= velocity && expression_variables(velocity) & USES_TIME;
        }
    }
}

void solids_destroy(Solids *solids) {
    const Block *block = solids->metrics->block;
    for (int axis = 0; axis < 3; axis++) {
        block_free(block, solids->apertures[axis], sizeof(float));
        free(solids->faces[axis].items);
        free(solids->openings[axis].items);
    }
    block_free(block, solids->openness, sizeof(float));
    if (solids->obstacles)
        obstacles_destroy(solids->obstacles);
    free(solids->twists);
    free(solids->ones);
    free(solids->cells);
    free(solids->runs);
}

double solids_wall_velocity(const Solids *solids, int obstacle, const double point[3], int axis, int end, double time) {
    Expression *surface = fluid_obstacle(solids->source, obstacle)->surface.velocity[axis];
    return twist_velocity(&solids->twists[obstacle][end], point, axis) +
           (surface ? expression_evaluate(surface, point, time) : 0);
}

static void set_wall_velocities(Solids *solids, const CutFaces *faces, int axis, Step step, Error *error) {
    for (CutFace *face = faces->items; face < faces->items + faces->count; face++)
        for (int end = 0; end < 2; end++) {
            const double time = end ? step.end : step.start;
            face->wall[end] = (real)solids_wall_velocity(solids, face->obstacle, face->point, axis, end, time);
            if (!isfinite(face->wall[end]))
                error_at_key(
                    error,
                    text_format("obstacles.%s.velocity", solids->source.scene->obstacles.names[face->obstacle]).text,
                    "not finite at %s, t = %g. It is needed for a few cells on both sides of the surface",
                    text_point(face->point, solids->metrics->block->dim).text, time);
        }
}

// A cell takes part if any of its faces is open, however little of it the wall's plane would leave.
static void settle_openness(Solids *solids) {
    static const float LEAST_OPENNESS = 1e-4F;
    const Block *block = solids->metrics->block;
    for (CutCell *cell = solids->cells; cell < solids->cells + solids->cell_count; cell++) {
        float widest = 0;
        for (int axis = 0; axis < block->dim; axis++)
            widest = fmaxf(widest, fmaxf(solids->apertures[axis][cell->index],
                                         solids->apertures[axis][cell->index + block->stride[axis]]));
        solids->openness[cell->index] = widest > 0 ? fmaxf(solids->openness[cell->index], LEAST_OPENNESS) : 0;
    }
}

// The scratch arrays, which are free before the stages, hold the apertures as they were.
static void find_on_grid(Flow *flow) {
    Solids *solids = &flow->solids;
    const Block *block = &flow->block;
    float *const *open = solids->apertures;
    for (int axis = 0; axis < block->dim; axis++)
        for (Row row = row_first(block, block->box); row.valid; row_next(&row))
            for (ptrdiff_t i = row.index; i < row.index + row.length; i++)
                flow->scratch[axis][i] = open[axis][i];
    solids_classify(solids);
    for (int axis = 0; axis < block->dim; axis++) {
        const CutFaces *faces = &solids->faces[axis];
        for (CutFace *face = faces->items; face < faces->items + faces->count; face++) {
            const float before = (float)flow->scratch[axis][face->index];
            face->left_open = face->aperture < before ? face->aperture / before : 1;
        }
    }
    exchange_run(flow->halo, EXCHANGE_COPY,
                 &(Cargo){block->dim, sizeof(float), {open[0], open[1], open[2]}, {open[0], open[1], open[2]}});
    settle_openness(solids);
    solids_fit_cells(solids);
}

bool solids_move(Flow *flow, Step step, bool is_first) {
    Solids *solids = &flow->solids;
    if (!solids->obstacles || !(is_first || solids->any_changes))
        return false;
    for (int end = 0; end < 2; end++) {
        obstacles_move(solids->obstacles, end ? step.end : step.start, &flow->local_error);
        for (int i = 0; i < flow->source.scene->obstacles.count; i++)
            solids->twists[i][end] = obstacles_twist(solids->obstacles, i);
    }
    const bool is_new = is_first || solids->any_sweeps;
    if (is_new)
        find_on_grid(flow);
    for (int axis = 0; axis < flow->block.dim && solids->any_moves; axis++) {
        set_wall_velocities(solids, &solids->faces[axis], axis, step, &flow->local_error);
        set_wall_velocities(solids, &solids->openings[axis], axis, step, &flow->local_error);
    }
    return is_new;
}
