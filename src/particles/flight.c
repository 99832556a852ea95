// One vector pass picks out the particles that end on or past a solid face, or that have used up the clearance from
// obstacles which they were last known to have. Only those are followed through the step.
#include "particles/flight.h"

#include "core/memory.h"
#include "core/simd.h"
#include "particles/walls/rebound.h"
#include "scene/materials.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    double restitution, friction;
    bool is_sticky;
} Response;

struct Flight {
    Population *population;
    AtWalls rule;
    bool mirrors;
    Airspace airspace;
    Response *responses; // of each surface
    Column *stuck;       // one more than the surface's number
    Column *clearance;   // checkpoints hold it, as the distance to some shapes is only an estimate
    real *starts[3], *start_velocities[3];
    int64_t capacity;
    double dt, load_time; // of the present part of a step, and of the whole
    Vector fall;          // the velocity that its weight would give a stuck particle in that part
};

const char *at_walls_name(int index) {
    static const char *const names[] = {
        [AT_WALLS_BOUNCE] = "bounce", [AT_WALLS_STICK] = "stick", [AT_WALLS_LEAVE] = "leave", NULL};
    return names[index];
}

static Response find_response(const Scene *scene, const Material *material, int surface) {
    const Boundary *boundary = scene_surface(scene, surface);
    const Pairing pairing = materials_pair_with_surface(scene, material, boundary);
    return (Response){isnan(pairing.restitution) ? 1 : pairing.restitution,
                      isnan(pairing.friction) ? 0 : pairing.friction, boundary->type == BOUNDARY_STICKY};
}

Flight *flight_create(Population *population, AtWalls rule, const struct Material *material) {
    const Scene *scene = population->source.scene;
    Flight *flight = ALLOCATE(Flight, 1);
    *flight = (Flight){population, rule, .airspace = airspace_create(scene, population->barriers),
                       .responses = ALLOCATE(Response, scene_surface_count(scene))};
    bool can_stick = false;
    for (int surface = 0; surface < scene_surface_count(scene); surface++) {
        if (!scene_surface_is_solid(scene, surface) || rule == AT_WALLS_SLIDE)
            continue;
        flight->responses[surface] = find_response(scene, material, surface);
        flight->responses[surface].is_sticky |= rule == AT_WALLS_STICK;
        can_stick |= flight->responses[surface].is_sticky;
    }
    if (can_stick)
        flight->stuck = columns_add(&population->store.rows, "stuck", 1, COLUMN_INTEGER | COLUMN_SHOWN | COLUMN_SAVED);
    if (flight->airspace.has_obstacles)
        flight->clearance = columns_add(&population->store.rows, "clearance", 1, COLUMN_SAVED);
    return flight;
}

static void free_starts(Flight *flight) {
    for (int axis = 0; axis < 3; axis++) {
        free(flight->starts[axis]);
        free(flight->start_velocities[axis]);
    }
}

void flight_destroy(Flight *flight) {
    if (!flight)
        return;
    free_starts(flight);
    free(flight->responses);
    free(flight);
}

void flight_mirror(Flight *flight) {
    flight->mirrors = true;
}

void flight_allow_for(Flight *flight, int64_t first, Wide distance) {
    real *clearances = flight->clearance ? column_reals(flight->clearance, 0) + first : NULL;
    if (clearances)
        wide_store(clearances, wide_load(clearances) - distance);
}

const Column *flight_stuck(const Flight *flight) {
    return flight->stuck;
}

static bool needs_start_velocities(const Flight *flight) {
    return (flight->rule == AT_WALLS_BOUNCE || flight->rule == AT_WALLS_SLIDE) &&
           population_has_mass(flight->population);
}

static void reserve_starts(Flight *flight) {
    const Store *store = &flight->population->store;
    if (store->rows.count <= flight->capacity)
        return;
    free_starts(flight);
    flight->capacity = wide_round_up(store->rows.capacity);
    for (int axis = 0; axis < store->dim; axis++) {
        flight->starts[axis] = ALLOCATE(real, flight->capacity);
        flight->start_velocities[axis] = needs_start_velocities(flight) ? ALLOCATE(real, flight->capacity) : NULL;
    }
}

void flight_begin(Flight *flight) {
    const Population *population = flight->population;
    const Store *store = &population->store;
    if (!airspace_has_walls(&flight->airspace) || !store->rows.count)
        return;
    reserve_starts(flight);
    const size_t bytes = (size_t)store->rows.count * sizeof(real);
    for (int axis = 0; axis < store->dim; axis++) {
        memcpy(flight->starts[axis], column_reals(store->position, axis), bytes);
        if (flight->start_velocities[axis])
            memcpy(flight->start_velocities[axis], column_reals(population->velocity, axis), bytes);
    }
}

static Vector gather(real *const arrays[3], int64_t row) {
    Vector vector = {0};
    for (int axis = 0; axis < 3 && arrays[axis]; axis++)
        vector.at[axis] = arrays[axis][row];
    return vector;
}

static void begin_path(const Flight *flight, int64_t row, Path *path) {
    const Population *population = flight->population;
    path->airspace = &flight->airspace;
    path->radius = population->diameter ? column_get(population->diameter, 0, row) / 2 : 0;
    path->at = (Waypoint){gather(flight->starts, row)};
    path->end = store_position(&population->store, row);
    path->free_centre = path->at.point;
    path->free_radius = !flight->clearance ? 0
                                           : column_get(flight->clearance, 0, row) +
                                                 vector_length(vector_subtract(path->end, path->at.point));
    path->met_count = path->looks = 0;
}

static void begin_rebound(const Flight *flight, int64_t row, Rebound *rebound) {
    const Population *population = flight->population;
    rebound->barriers = population->barriers;
    rebound->mass = population_has_mass(population) ? population_mass(population, row) : 0;
    rebound->dt = flight->dt;
    rebound->load_time = flight->load_time;
    for (int axis = 0; axis < 3; axis++)
        rebound->velocity.at[axis] = rebound->mass > 0 ? column_get(population->velocity, axis, row) : 0;
    rebound->gain = vector_subtract(rebound->velocity, gather(flight->start_velocities, row));
    rebound->launch = (Waypoint){gather(flight->starts, row)};
    rebound->support_count = rebound->rest_count = 0;
}

static void end_path(const Flight *flight, int64_t row, Path *path, Rebound *rebound) {
    const Population *population = flight->population;
    rebound_finish(rebound);
    path->end = path_end(path);
    for (int axis = 0; axis < population->store.dim; axis++) {
        column_set(population->store.position, axis, row, path->end.at[axis]);
        if (rebound->mass > 0)
            column_set(population->velocity, axis, row, rebound->velocity.at[axis]);
    }
    if (flight->clearance)
        column_set(flight->clearance, 0, row, path_clearance(path));
}

// Carries a stuck particle along with its surface for the rest of the step.
static void ride(const Flight *flight, Path *path, Rebound *rebound, Wall wall) {
    const int surface = wall.encounter.touch.surface;
    path->end = vector_step(path->at.point, 1 - path->at.share, wall.encounter.shift);
    if (!barriers_stand_still(flight->airspace.barriers, surface)) {
        wall = path_see(path, surface, (Waypoint){path->end, 1});
        path->end = vector_step(path->end, -wall.gap, wall.encounter.touch.normal);
    }
    rebound_stick(rebound, &wall.encounter.touch);
}

// Returns whether the particle flies on.
static bool meet(const Flight *flight, int64_t row, Path *path, Rebound *rebound, const Wall *wall) {
    const Touch *touch = &wall->encounter.touch;
    const Response *response = &flight->responses[touch->surface];
    if (response->is_sticky) {
        column_integers(flight->stuck)[row] = touch->surface + 1;
        ride(flight, path, rebound, *wall);
        return false;
    }
    if (flight->rule == AT_WALLS_LEAVE) {
        rebound_stick(rebound, touch);
        population_count_out(flight->population, row, touch->surface);
        return false;
    }
    if (flight->mirrors)
        path->end =
            vector_step(path->end, 2 * larger(-wall_gap(wall, (Waypoint){path->end, 1}), 0), wall_normal(wall, 1));
    else
        rebound_from(rebound, path, wall, response->restitution, rebound->mass > 0 ? response->friction : 0);
    return true;
}

static void fly(const Flight *flight, int64_t row, Path *path, Rebound *rebound) {
    Wall wall;
    while (path_reach_wall(path, &wall) && meet(flight, row, path, rebound, &wall))
        if (rebound_is_exhausted(rebound, path)) {
            path_stop(path, &wall);
            return;
        }
}

// One that is not finite is left for population_renew() to report.
static void follow(const Flight *flight, int64_t row) {
    Path path;
    Rebound rebound;
    begin_path(flight, row, &path);
    if (!isfinite(vector_dot(path.end, path.end)) || column_integers(flight->population->store.id)[row] == DROPPED)
        return;
    begin_rebound(flight, row, &rebound);
    const int stuck = flight->stuck ? (int)column_integers(flight->stuck)[row] : 0;
    if (stuck) {
        rebound.velocity = vector_add(rebound.velocity, flight->fall);
        ride(flight, &path, &rebound, path_see(&path, stuck - 1, path.at));
    } else {
        fly(flight, row, &path, &rebound);
    }
    end_path(flight, row, &path, &rebound);
}

// The arrays and limits of the vector pass.
typedef struct {
    const real *starts[3], *ends[3], *diameters;
    real *clearances;
    const int64_t *stuck;
    real low[3], high[3], swept;
} Sieve;

static Sieve create_sieve(const Flight *flight, int dim) {
    const Airspace *airspace = &flight->airspace;
    const Population *population = flight->population;
    Sieve sieve = {.diameters = population->diameter ? column_reals(population->diameter, 0) : NULL,
                   .clearances = flight->clearance ? column_reals(flight->clearance, 0) : NULL,
                   .stuck = flight->stuck ? column_integers(flight->stuck) : NULL,
                   .swept = (real)airspace->swept};
    for (int axis = 0; axis < dim; axis++) {
        const unsigned solid = airspace->solid_faces >> 2 * axis;
        sieve.starts[axis] = flight->starts[axis];
        sieve.ends[axis] = column_at(population->store.position, axis, 0);
        sieve.low[axis] = (real)(solid & 1 ? airspace->skin : -INFINITY);
        sieve.high[axis] = (real)(solid & 2 ? airspace->size.at[axis] - airspace->skin : INFINITY);
    }
    return sieve;
}

// Uses up the clearances of a register of particles, and returns those that must be followed.
KERNEL WideMask sift(const Sieve *sieve, int dim, int64_t row) {
    const Wide radius = sieve->diameters ? wide_load(sieve->diameters + row) / 2 : (Wide){0};
    WideMask picked = wide_first(0);
    Wide square = {0};
    for (int axis = 0; axis < dim; axis++) {
        const Wide end = wide_load(sieve->ends[axis] + row);
        picked |= (end - radius < sieve->low[axis]) | (end + radius > sieve->high[axis]);
        const Wide way = sieve->clearances ? end - wide_load(sieve->starts[axis] + row) : (Wide){0};
        square += way * way;
    }
    if (sieve->clearances) {
        const Wide clearance = wide_load(sieve->clearances + row) - wide_sqrt(square) - sieve->swept;
        wide_store(sieve->clearances + row, clearance);
        picked |= clearance <= 0;
    }
    for (int lane = 0; sieve->stuck && lane < LANES; lane++)
        picked[lane] |= sieve->stuck[row + lane] != 0;
    return picked;
}

KERNEL void follow_picked(const Flight *flight, int dim) {
    const Sieve sieve = create_sieve(flight, dim);
    const int64_t count = flight->population->store.rows.count;
    for (int64_t row = 0; row < count; row += LANES) {
        for (unsigned lanes = wide_bits(sift(&sieve, dim, row) & wide_first(count - row)); lanes; lanes &= lanes - 1)
            follow(flight, row + __builtin_ctz(lanes));
    }
}

// Gravity, less the buoyancy of particles that have a volume.
static Vector net_gravity(Population *population, double time) {
    const FluidOutline *fluid = population->source.fluid;
    const double buoyancy = fluid && population->diameter ? fluid->density / population->sets->density : 0;
    return vector_scale(1 - buoyancy, population_gravity(population, time));
}

void flight_end_part(Flight *flight, Step step, Step whole) {
    Population *population = flight->population;
    if (step.start == whole.start)
        barriers_clear_loads(population->barriers);
    if (!airspace_has_walls(&flight->airspace) ||
        !barriers_pass(population->barriers, step.start, step.end, &population->local_error))
        return;
    flight->airspace.swept = barriers_swept_distance(population->barriers);
    flight->dt = step.dt;
    flight->load_time = whole.dt;
    if (flight->stuck && population_has_mass(population))
        flight->fall = vector_scale(step.dt, net_gravity(population, step.start + step.dt / 2));
    if (population->store.dim == 3)
        follow_picked(flight, 3);
    else
        follow_picked(flight, 2);
}

void flight_end(Flight *flight, Step step) {
    flight_end_part(flight, step, step);
}
