// The grid keeps the bulk of the liquid out of the solids, but knows nothing of spray and films. A particle that has
// crossed a surface is put back on it, and loses its approach and as much of its sliding as friction allows.
#include "mpm/liquid/liquid.h"

// In cells. A particle is left this far from a surface, so that round-off cannot put it behind.
static const double CLEARANCE = 1e-3;

// A path is looked at in this many places. A corner may take a few bounces from one side to the other.
enum { PATH_SAMPLES = 8, MOST_BOUNCES = 4 };

typedef struct {
    const Liquid *liquid;
    Barriers *barriers;
    int64_t row;
    Vector start, position, velocity;
    double dt, clearance;
} Mover;

// `depth` is how far behind the surface it is.
static void stop_at(Mover *mover, const Touch *touch, double depth) {
    const Liquid *liquid = mover->liquid;
    mover->position = vector_step(mover->position, depth + mover->clearance, touch->normal);
    const Vector relative = vector_subtract(mover->velocity, touch->velocity);
    const double approach = -vector_dot(relative, touch->normal);
    if (!(approach > 0))
        return;
    const Vector slide = vector_across(relative, touch->normal);
    const double speed = vector_length(slide), grip = liquid->frictions[touch->surface] * approach;
    const Vector lost = vector_step(vector_scale(speed > grip ? grip / speed : 1, slide), -approach, touch->normal);
    mover->velocity = vector_subtract(mover->velocity, lost);
    barriers_add_load(mover->barriers, touch,
                      vector_scale(column_get(liquid->continuum.mass, 0, mover->row) / mover->dt, lost));
}

static void meet_walls(Mover *mover) {
    const Scene *scene = mover->liquid->basin->scene;
    for (int axis = 0; axis < scene->domain.size.dim; axis++) {
        const bool is_above = mover->position.at[axis] > scene->domain.size.length[axis] - mover->clearance / 2;
        if ((is_above || mover->position.at[axis] < mover->clearance / 2) &&
            scene_surface_is_solid(scene, 2 * axis + is_above)) {
            const Touch touch = barriers_meet_face(mover->barriers, 2 * axis + is_above, mover->position).touch;
            stop_at(mover, &touch, -touch.distance);
        }
    }
}

static Vector along_path(const Mover *mover, double share) {
    return vector_step(mover->start, share, vector_subtract(mover->position, mover->start));
}

static Encounter meet_at(const Mover *mover, double share) {
    return barriers_meet_obstacle(mover->barriers, ANY_OBSTACLE, along_path(mover, share), share);
}

// The surface to stop at is the one that was nearest before the particle went in. From inside, the nearest may be the
// far side of a plate, or one that lies against a wall.
static void meet_obstacles(Mover *mover) {
    const double travel =
        vector_length(vector_subtract(mover->position, mover->start)) + barriers_swept_distance(mover->barriers);
    if (!(barriers_near(mover->barriers, mover->position, travel) & NEAR_OBSTACLES) ||
        meet_at(mover, 1).touch.distance > travel)
        return;
    int outside = 0;
    while (outside < PATH_SAMPLES && meet_at(mover, (outside + 1.) / PATH_SAMPLES).touch.distance >= 0)
        outside++;
    if (outside == PATH_SAMPLES)
        return;
    const double share = (double)outside / PATH_SAMPLES;
    const Encounter last = meet_at(mover, share);
    const Vector carried = vector_step(along_path(mover, share), 1 - share, last.shift);
    const double height =
        last.touch.distance + vector_dot(vector_subtract(mover->position, carried), last.touch.normal);
    stop_at(mover, &last.touch, larger(-height, 0));
    for (int bounce = 0; bounce < MOST_BOUNCES; bounce++) {
        meet_walls(mover);
        const Touch touch = meet_at(mover, 1).touch;
        if (touch.distance >= 0)
            return;
        stop_at(mover, &touch, -touch.distance);
    }
    mover->position = carried;
    meet_walls(mover);
}

static void resolve(Mover mover, Vector step, bool is_near_obstacles) {
    const Continuum *continuum = &mover.liquid->continuum;
    const Vector end = mover.position = store_position(&continuum->population.store, mover.row);
    if (!isfinite(end.at[0] + end.at[1] + end.at[2]))
        return;
    mover.start = vector_subtract(end, step);
    for (int axis = 0; axis < continuum->dim; axis++)
        mover.velocity.at[axis] = column_reals(continuum->velocity, axis)[mover.row];
    meet_walls(&mover);
    if (is_near_obstacles)
        meet_obstacles(&mover);
    for (int axis = 0; axis < continuum->dim; axis++) {
        column_reals(continuum->position, axis)[mover.row] = (real)mover.position.at[axis];
        column_reals(continuum->velocity, axis)[mover.row] = (real)mover.velocity.at[axis];
        column_reals(continuum->displacement, axis)[mover.row] += (real)(mover.position.at[axis] - end.at[axis]);
    }
}

Hazards collisions_find_hazards(const Liquid *liquid) {
    const Population *population = &liquid->continuum.population;
    const Bounds domain = population->store.domain;
    Hazards hazards = {larger(CLEARANCE * liquid->continuum.narrowest, 4 * REAL_EPSILON * vector_length(domain.high)),
                       domain, barriers_occupied(population->barriers)};
    const double reach = barriers_swept_distance(population->barriers) + hazards.clearance;
    for (int axis = 0; axis < liquid->continuum.dim; axis++) {
        hazards.inside.low.at[axis] += hazards.clearance / 2;
        hazards.inside.high.at[axis] -= hazards.clearance / 2;
        hazards.occupied.low.at[axis] -= reach;
        hazards.occupied.high.at[axis] += reach;
    }
    return hazards;
}

void collisions_resolve(const Liquid *liquid, const Hazards *hazards, int64_t row, const Wide steps[3], double dt) {
    const Continuum *continuum = &liquid->continuum;
    const Bounds *inside = &hazards->inside, *occupied = &hazards->occupied;
    const WideMask is_row = wide_first(continuum->population.store.rows.count - row);
    WideMask is_inside = is_row, is_near = is_row;
    for (int axis = 0; axis < continuum->dim; axis++) {
        const Wide end = *lanes_at(continuum->position, axis, row), start = end - steps[axis];
        is_inside &= (end > (real)inside->low.at[axis]) & (end < (real)inside->high.at[axis]);
        is_near &= (wide_max(start, end) > (real)occupied->low.at[axis]) &
                   (wide_min(start, end) < (real)occupied->high.at[axis]);
    }
    const unsigned near_obstacles = wide_bits(is_near);
    unsigned lanes = near_obstacles | wide_bits(is_row & ~is_inside);
    for (; lanes; lanes &= lanes - 1) {
        const int lane = __builtin_ctz(lanes);
        const Vector step = {{steps[0][lane], steps[1][lane], continuum->dim == 3 ? steps[2][lane] : 0}};
        resolve((Mover){liquid, continuum->population.barriers, row + lane, .dt = dt, .clearance = hazards->clearance},
                step, near_obstacles >> lane & 1);
    }
}
