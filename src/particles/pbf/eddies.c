// Viscosity as a Laplacian over the neighbours (Morris, Fox and Zhu 1997), which keeps momentum, and vorticity
// confinement (Fedkiw, Stam and Jensen 2001), which winds up the eddies that it damps: a = strength * spacing * n x
// vorticity, with n the direction in which the vorticity grows.
#include "particles/pbf/pbf.h"

// The lattice's Laplacian has no eigenvalue above this, over the square of the spacing. Particles out of order come
// closer.
static const double LARGEST_EIGENVALUE = 12;

double eddies_step_limit(double spacing, double viscosity) {
    return 2 * spacing * spacing / (LARGEST_EIGENVALUE * viscosity);
}

// The last entry of a motion is the particle's dynamic viscosity.
static void share_motions(Pool *pool, double smoothing) {
    const Population *population = &pool->population;
    Quad *motions = column_quads(pool->motion);
    for (int64_t first = 0; first < pool_count(pool); first += LANES) {
        Wide motion[4] = {0};
        for (int axis = 0; axis < pool->dim; axis++)
            motion[axis] = wide_load(pool_velocities(pool, axis) + first);
        motion[3] += (real)larger(pool->materials->kinematic_viscosity, smoothing);
        wide_store_quads(motions + first, motion);
    }
    for (int64_t row = 0; row < pool_count(pool) && population->membership; row++) {
        const Material *material = &pool->materials[population_set_index(population, row)];
        motions[row][3] = (real)larger(material->kinematic_viscosity, smoothing) / pool->mobility[row];
    }
    pool_refresh_ghosts(pool, pool->motion);
    motions[pool_count_with_ghosts(pool)] = (Quad){0};
}

// Two liquids meet with the lesser viscosity, which is stable for both. The vorticity takes the place of the
// correction.
KERNEL void diffuse(Pool *pool, real dt, bool finds_vorticity, int dim) {
    const Bell kernel = pool->kernel;
    const Quad *motions = column_quads(pool->motion);
    for (int64_t first = 0; first < pool_count(pool); first += LANES) {
        Wide own[4], stress[3] = {0}, vorticity[4] = {0};
        wide_load_quads(motions + first, own);
        for (Gaze gaze = gaze_begin(pool, first, dim); gaze_next(&gaze, dim);) {
            Wide other[4], slip[3] = {0}, turn[3];
            gather_quads(motions, gaze.rows, other);
            const Wide steepness = bell_steepness(&kernel, gaze.seen.distance), viscosity = wide_min(own[3], other[3]);
            for (int axis = 0; axis < dim; axis++) {
                slip[axis] = steepness * (other[axis] - own[axis]);
                stress[axis] += viscosity * slip[axis];
            }
            wide_cross(slip, gaze.seen.apart, turn);
            for (int axis = 0; axis < 3 && finds_vorticity; axis++)
                vorticity[axis] += kernel.slope_weight * turn[axis];
        }
        const Wide scale = dt * kernel.laplacian * wide_load(pool->mobility + first);
        for (int axis = 0; axis < dim; axis++)
            wide_store(pool_velocities(pool, axis) + first, own[axis] + scale * stress[axis]);
        vorticity[3] = wide_sqrt(wide_dot(vorticity, vorticity));
        if (finds_vorticity)
            wide_store_quads(column_quads(pool->correction) + first, vorticity);
    }
}

KERNEL void confine(Pool *pool, real dt, int dim) {
    const Bell kernel = pool->kernel;
    const Quad *vorticities = column_quads(pool->correction);
    pool_refresh_ghosts(pool, pool->correction);
    for (int64_t row = 0; row < pool_count_with_ghosts(pool); row++)
        pool->points[row][3] = vorticities[row][3];
    for (int64_t first = 0; first < pool_count(pool); first += LANES) {
        Wide vorticity[4], growth[3] = {0}, force[3];
        for (Gaze gaze = gaze_begin(pool, first, dim); gaze_next(&gaze, dim);)
            for (int axis = 0; axis < dim; axis++)
                growth[axis] += (gaze.own[3] - gaze.seen.last) * bell_steepness(&kernel, gaze.seen.distance) *
                                gaze.seen.apart[axis];
        wide_load_quads(vorticities + first, vorticity);
        wide_cross(growth, vorticity, force);
        // Where the vorticity is even to within a tenth over a spacing, the direction of its growth is noise.
        const Wide size =
            wide_sqrt(wide_dot(growth, growth)) + vorticity[3] * (real)(0.1 / (kernel.spacing * kernel.slope_weight));
        const Wide scale =
            wide_keep(dt * (real)(pool->settings->vorticity_confinement * kernel.spacing) / size, size > 0);
        for (int axis = 0; axis < dim; axis++)
            wide_store(pool_velocities(pool, axis) + first,
                       wide_load(pool_velocities(pool, axis) + first) + scale * force[axis]);
    }
}

KERNEL void apply(Pool *pool, real dt, int dim) {
    if (pool->settings->vorticity_confinement == 0) {
        diffuse(pool, dt, false, dim);
        return;
    }
    diffuse(pool, dt, true, dim);
    confine(pool, dt, dim);
}

void eddies_apply(Pool *pool, double dt, double smoothing) {
    share_motions(pool, smoothing);
    pool->dim == 3 ? apply(pool, (real)dt, 3) : apply(pool, (real)dt, 2);
}
