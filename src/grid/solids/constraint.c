// No slip on the obstacles. On a face with the open share a, the velocity v relative to the solid's, w, follows
//
//     dv/dt = a (R - grad(p) - dw/dt - nu sink v),
//
// where R is the plain stencil's rate. Close to a wall v grows in proportion to the distance and in the solid it is
// zero. The stencil's Laplacian sees that kink, and the sink takes out just what it adds, which puts the wall in its
// true place to second order (as Luchini et al., 2025, do for point values). The factor a makes the projection
// orthogonal in a norm that advection conserves, so the scheme is stable however small the cut.
//
// The sink is stiff, so it is taken at the end of each stage, together with the pressure of the stage before. That
// pressure's gradient is given back afterwards, for the projection to find the whole of the new one. So no small cell
// limits the step, and a steady state does not depend on it.
#include "grid/flow.h"

#include <math.h>
#include <string.h>

static real wall_at(const CutFace *face, double share) {
    return face->wall[0] + (real)share * (face->wall[1] - face->wall[0]);
}

void solids_begin_step(Flow *flow) {
    for (int axis = 0; axis < flow->block.dim; axis++) {
        const CutFaces *faces = &flow->solids.faces[axis];
        for (CutFace *face = faces->items; face < faces->items + faces->count; face++)
            face->free = face->start = flow->velocity[axis][face->index];
    }
}

void solids_blend(Flow *flow) {
    for (int axis = 0; axis < flow->block.dim; axis++) {
        const CutFaces *faces = &flow->solids.faces[axis];
        real *velocity = flow->velocity[axis];
        for (const CutFace *face = faces->items; face < faces->items + faces->count; face++)
            velocity[face->index] = face->wall[1] + face->aperture * (velocity[face->index] - face->wall[1]);
    }
}

void solids_cross_openings(const Solids *solids, real *const velocity[3]) {
    for (int axis = 0; axis < 3; axis++) {
        const CutFaces *faces = &solids->openings[axis];
        for (const CutFace *face = faces->items; face < faces->items + faces->count; face++) {
            if (face->aperture == 0)
                velocity[axis][face->index] = face->wall[1];
            else if (face_is(&solids->source.scene->domain, 2 * axis + (face->place[axis] > 0), BOUNDARY_INFLOW))
                velocity[axis][face->index] += (1 - face->aperture) * face->wall[1];
        }
    }
}

// A rigid motion's component is linear along the row.
static void fill_run(const Solids *solids, const DeepRun *run, int axis, double share, real *values) {
    const Block *block = solids->metrics->block;
    const Twist *twists = solids->twists[run->obstacle];
    double first = 0, slope = 0;
    if (fluid_obstacle(solids->source, run->obstacle)->motion) {
        double point[3] = {0};
        for (int a = 0; a < block->dim; a++)
            point[a] = lattice_coordinate(&block->layout.lattice, axis, a, block->box.low[a] + run->place[a]);
        const Nearest image = obstacles_nearest(solids->obstacles, point);
        for (int end = 0; end < 2; end++) {
            const double weight = end ? share : 1 - share;
            first += weight * twist_velocity(&twists[end], image.point, axis);
            slope += weight * (axis == 1 ? twists[end].spin[2] : axis == 2 ? -twists[end].spin[1] : 0);
        }
    }
    const real *gaps = solids->metrics->values[0][METRIC_GAP] + run->place[0] + 1;
    for (int32_t i = 0; i < run->length; i++) {
        values[run->index + i] = (real)first;
        first += slope * gaps[i];
    }
}

static void fill_runs(const Flow *flow, int axis, double share) {
    const Solids *solids = &flow->solids;
    for (const DeepRun *run = solids->runs; run < solids->runs + solids->run_count; run++)
        fill_run(solids, run, axis, share, flow->velocity[axis]);
}

void solids_fill(Flow *flow, int axis, double share) {
    const CutFaces *faces = &flow->solids.faces[axis];
    for (const CutFace *face = faces->items; face < faces->items + faces->count; face++)
        if (face->aperture == 0)
            flow->velocity[axis][face->index] = wall_at(face, share);
    fill_runs(flow, axis, share);
}

static real pressure_gradient(const Flow *flow, int axis, const CutFace *face) {
    const real *pressure = flow->pressure + face->index;
    return (*pressure - pressure[-flow->block.stride[axis]]) *
           flow->metrics.values[axis][METRIC_INVERSE_GAP][face->place[axis]];
}

static real resistance(const Flow *flow, const CutFace *face, double time) {
    return 1 + (real)(time * flow->source.settings->kinematic_viscosity) * face->aperture * face->sink;
}

// The face's velocity after `time`, given the change that the stencil and the pressure would make without the wall.
// What the solid covers loses its relative velocity at once, so that a face closes without a jolt.
static real constrained(const Flow *flow, const CutFace *face, real change, double time, double share) {
    const real wall = wall_at(face, share);
    if (face->aperture == 0)
        return wall;
    const real relative =
        face->left_open * (face->start - face->wall[0]) + face->aperture * (change - (wall - face->wall[0]));
    return wall + relative / resistance(flow, face, time);
}

void solids_constrain(Flow *flow, double time, double share) {
    const Phase outer = timer_enter(&flow->team->timer, PHASE_OBSTACLES);
    for (int axis = 0; axis < flow->block.dim; axis++) {
        const CutFaces *faces = &flow->solids.faces[axis];
        real *velocity = flow->velocity[axis];
        for (CutFace *face = faces->items; face < faces->items + faces->count; face++) {
            const real push = (real)time * pressure_gradient(flow, axis, face);
            face->free = velocity[face->index];
            velocity[face->index] =
                constrained(flow, face, face->free - face->start - push, time, share) + face->aperture * push;
        }
        fill_runs(flow, axis, share);
    }
    timer_leave(&flow->team->timer, outer);
}

void solids_constrain_change(Flow *flow, int axis, double time, double share) {
    const CutFaces *faces = &flow->solids.faces[axis];
    real *change = flow->velocity[axis];
    for (CutFace *face = faces->items; face < faces->items + faces->count; face++) {
        const real base = flow->registers[REGISTER_START][axis][face->index];
        face->free = base + change[face->index] + (real)time * pressure_gradient(flow, axis, face);
        change[face->index] = constrained(flow, face, change[face->index] + (base - face->start), time, share) - base;
        flow->sinks[face->index] =
            face->aperture > 0 ? (float)(resistance(flow, face, time) / face->aperture - 1) : INFINITY;
    }
}

void solids_clear_sinks(Flow *flow, int axis) {
    const CutFaces *faces = &flow->solids.faces[axis];
    for (const CutFace *face = faces->items; face < faces->items + faces->count; face++)
        flow->sinks[face->index] = 0;
}

void solids_constrain_rates(const Flow *flow, real *const rates[3]) {
    const real viscosity = (real)flow->source.settings->kinematic_viscosity;
    const Solids *solids = &flow->solids;
    for (int axis = 0; axis < flow->block.dim; axis++) {
        const CutFaces *faces = &solids->faces[axis];
        for (const CutFace *face = faces->items; face < faces->items + faces->count; face++) {
            const real relative = flow->velocity[axis][face->index] - face->wall[1];
            rates[axis][face->index] = face->aperture * (rates[axis][face->index] - viscosity * face->sink * relative);
        }
        for (const DeepRun *run = solids->runs; run < solids->runs + solids->run_count; run++)
            memset(rates[axis] + run->index, 0, (size_t)run->length * sizeof(real));
    }
}
