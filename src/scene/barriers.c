#include "scene/barriers.h"

#include "core/memory.h"
#include "scene/space.h"
#include "scene/touches.h"

#include <stdlib.h>
#include <string.h>

enum { SPEED_SAMPLES = 5 }; // along each axis

typedef struct {
    Vector force, torque;
} Wrench;

typedef struct {
    const Boundary *boundary;
    bool moves, slides;
    unsigned variables;   // of its sliding velocity
    Vector slide;         // at present, unless it varies in space
    double sliding_speed; // the largest at present
} Surface;

struct Barriers {
    const Scene *scene;
    Obstacles *obstacles;
    int dim, count;
    unsigned solid_faces;
    Vector origin, size;
    Bounds occupied; // holds all obstacles
    double time, earlier_time, odometer;
    Surface *surfaces;
    Wrench *counted, *loads; // on this rank, and on all
    bool is_counting;
};

static Vector evaluate_slide(const Surface *surface, Vector point, double time) {
    Vector slide = {0};
    for (int axis = 0; axis < 3; axis++)
        if (surface->boundary->velocity[axis])
            slide.at[axis] = expression_evaluate(surface->boundary->velocity[axis], point.at, time);
    return slide;
}

static Bounds surface_bounds(const Barriers *barriers, int surface) {
    Bounds bounds = domain_bounds(&barriers->scene->domain);
    if (surface >= FACE_COUNT)
        return bounds_intersection(bounds, obstacles_bounds_of(barriers->obstacles, surface - FACE_COUNT));
    const int axis = surface / 2;
    bounds.low.at[axis] = bounds.high.at[axis] = (surface % 2 ? bounds.high : bounds.low).at[axis];
    return bounds;
}

// On a lattice over the box that holds the surface.
static double sample_sliding_speed(const Barriers *barriers, int surface) {
    const Bounds bounds = surface_bounds(barriers, surface);
    double fastest = 0;
    for (int i = 0; i < SPEED_SAMPLES * SPEED_SAMPLES * (barriers->dim == 3 ? SPEED_SAMPLES : 1); i++) {
        Vector point = bounds.low;
        for (int axis = 0, rest = i; axis < barriers->dim; axis++, rest /= SPEED_SAMPLES)
            point.at[axis] += (bounds.high.at[axis] - point.at[axis]) * (rest % SPEED_SAMPLES) / (SPEED_SAMPLES - 1);
        const double speed = vector_length(evaluate_slide(&barriers->surfaces[surface], point, barriers->time));
        fastest = isfinite(speed) ? larger(fastest, speed) : fastest;
    }
    return fastest;
}

static void update_slide(Barriers *barriers, int index) {
    Surface *surface = &barriers->surfaces[index];
    if (surface->variables & USES_SPACE) {
        surface->sliding_speed = sample_sliding_speed(barriers, index);
    } else {
        surface->slide = evaluate_slide(surface, (Vector){0}, barriers->time);
        surface->sliding_speed = vector_length(surface->slide);
    }
}

static void update_occupied(Barriers *barriers) {
    const Bounds bounds = obstacles_bounds(barriers->obstacles);
    barriers->occupied =
        (Bounds){vector_subtract(bounds.low, barriers->origin), vector_subtract(bounds.high, barriers->origin)};
}

static void create_surface(Barriers *barriers, int index) {
    const Scene *scene = barriers->scene;
    Surface *surface = &barriers->surfaces[index];
    surface->boundary = scene_surface(scene, index);
    if (!scene_surface_is_solid(scene, index))
        return;
    if (index < FACE_COUNT)
        barriers->solid_faces |= 1U << index;
    else
        surface->moves = ((const Obstacle *)scene->obstacles.items)[index - FACE_COUNT].motion != NULL;
    for (int axis = 0; axis < barriers->dim; axis++) {
        const Expression *velocity = surface->boundary->velocity[axis];
        surface->slides |= velocity && !expression_is_zero(velocity);
        surface->variables |= velocity ? expression_variables(velocity) : 0;
    }
    update_slide(barriers, index);
}

Barriers *barriers_create(const Scene *scene) {
    const int count = scene_surface_count(scene);
    Barriers *barriers = ALLOCATE(Barriers, 1);
    *barriers = (Barriers){scene,
                           obstacles_create(scene),
                           scene->domain.size.dim,
                           count,
                           .origin = vector_from(scene->domain.origin),
                           .size = vector_from(scene->domain.size.length),
                           .surfaces = ALLOCATE(Surface, count),
                           .counted = ALLOCATE(Wrench, count),
                           .loads = ALLOCATE(Wrench, count)};
    for (int surface = 0; surface < count; surface++)
        create_surface(barriers, surface);
    update_occupied(barriers);
    return barriers;
}

void barriers_destroy(Barriers *barriers) {
    if (!barriers)
        return;
    obstacles_destroy(barriers->obstacles);
    free(barriers->surfaces);
    free(barriers->counted);
    free(barriers->loads);
    free(barriers);
}

bool barriers_move(Barriers *barriers, double time, Error *error) {
    barriers->earlier_time = barriers->time;
    barriers->time = time;
    if (!obstacles_move(barriers->obstacles, time, error))
        return false;
    barriers->odometer += obstacles_swept_distance(barriers->obstacles);
    update_occupied(barriers);
    for (int i = 0; i < barriers->count; i++) {
        const Surface *surface = &barriers->surfaces[i];
        if (surface->variables & USES_TIME || (surface->variables && surface->moves))
            update_slide(barriers, i);
    }
    return true;
}

bool barriers_pass(Barriers *barriers, double start, double end, Error *error) {
    return (barriers->time == start || barriers_move(barriers, start, error)) && barriers_move(barriers, end, error);
}

double barriers_sweeping_speed(const Barriers *barriers) {
    double fastest = 0;
    for (int i = FACE_COUNT; i < barriers->count; i++)
        fastest = larger(fastest, obstacles_speed(barriers->obstacles, i - FACE_COUNT, false));
    return fastest;
}

double barriers_odometer(const Barriers *barriers) {
    return barriers->odometer;
}

double barriers_surface_speed(const Barriers *barriers) {
    double fastest = 0;
    for (int i = 0; i < barriers->count; i++) {
        const Surface *surface = &barriers->surfaces[i];
        const double rigid = surface->moves ? obstacles_speed(barriers->obstacles, i - FACE_COUNT, true) : 0;
        fastest = larger(fastest, rigid + surface->sliding_speed);
    }
    return fastest;
}

double barriers_swept_distance(const Barriers *barriers) {
    return obstacles_swept_distance(barriers->obstacles);
}

double barriers_step_limit(const Barriers *barriers, double time, double dt, double distance, double horizon) {
    return obstacles_step_limit(barriers->obstacles, time, dt, distance, horizon);
}

static double face_distance(const Barriers *barriers, int face, const Vector *point) {
    return face % 2 ? barriers->size.at[face / 2] - point->at[face / 2] : point->at[face / 2];
}

const Obstacles *barriers_obstacles(const Barriers *barriers) {
    return barriers->obstacles;
}

Bounds barriers_occupied(const Barriers *barriers) {
    return barriers->occupied;
}

static bool may_reach_obstacles(const Barriers *barriers, Vector point, double reach) {
    for (int axis = 0; axis < barriers->dim; axis++)
        if (bounds_excess(&barriers->occupied, point, axis) > reach)
            return false;
    return true;
}

unsigned barriers_near(const Barriers *barriers, Vector point, double reach) {
    unsigned near = 0;
#pragma GCC unroll 6
    for (int face = 0; face < FACE_COUNT; face++)
        near |= (unsigned)(face_distance(barriers, face, &point) <= reach) << face;
    near &= barriers->solid_faces;
    if (!may_reach_obstacles(barriers, point, reach))
        return near;
    int inside = -1;
    const bool is_clear =
        obstacles_are_clear(barriers->obstacles, vector_add(point, barriers->origin).at, reach, &inside);
    return is_clear && inside < 0 ? near : near | NEAR_OBSTACLES;
}

// At a point in the case's coordinates. Particles feel only the part that lies in the surface.
static Vector slide_at(const Barriers *barriers, const Touch *touch, Vector point, double time) {
    const Surface *surface = &barriers->surfaces[touch->surface];
    const bool is_known = !(surface->variables & USES_SPACE) && (!surface->variables || time == barriers->time);
    return vector_across(is_known ? surface->slide : evaluate_slide(surface, point, time), touch->normal);
}

static inline Touch touch_face(const Barriers *barriers, int face, Vector centre) {
    const Vector normal = vector_along(face / 2, face % 2 ? -1 : 1);
    return (Touch){face, face_distance(barriers, face, &centre), normal,
                   .arm = vector_across(vector_step(centre, -0.5, barriers->size), normal)};
}

static Vector face_place(const Barriers *barriers, const Touch *touch, Vector centre) {
    return vector_add(vector_step(centre, -touch->distance, touch->normal), barriers->origin);
}

static Vector nearest_place(const Nearest *nearest) {
    return vector_step(vector_from(nearest->point), -nearest->distance, vector_from(nearest->normal));
}

static Touch touch_obstacle(const Barriers *barriers, const Nearest *nearest) {
    const Twist twist = obstacles_twist(barriers->obstacles, nearest->obstacle);
    const Vector place = nearest_place(nearest), arm = vector_subtract(place, vector_from(twist.pivot));
    Touch touch = {FACE_COUNT + nearest->obstacle,
                   nearest->distance,
                   vector_from(nearest->normal),
                   vector_add(vector_from(twist.velocity), vector_cross(vector_from(twist.spin), arm)),
                   arm,
                   vector_from(twist.spin)};
    if (barriers->surfaces[touch.surface].slides)
        touch.velocity = vector_add(touch.velocity, slide_at(barriers, &touch, place, barriers->time));
    return touch;
}

static int touch_obstacles(const Barriers *barriers, Vector centre, double radius, Touch touches[]) {
    _Static_assert(FACE_COUNT + MOST_OBSTACLE_TOUCHES <= MOST_TOUCHES, "every touch needs room");
    Nearest found[MOST_OBSTACLE_TOUCHES];
    const int count =
        obstacles_touching(barriers->obstacles, barriers->dim, vector_add(centre, barriers->origin), radius, found);
    for (int i = 0; i < count; i++)
        touches[i] = touch_obstacle(barriers, &found[i]);
    return count;
}

int barriers_touching(const Barriers *barriers, unsigned near, Vector centre, double radius, Touch touches[]) {
    int count = 0;
    for (unsigned faces = near & barriers->solid_faces; faces; faces &= faces - 1) {
        const int face = __builtin_ctz(faces);
        if (!(face_distance(barriers, face, &centre) < radius))
            continue;
        Touch *touch = &touches[count++];
        *touch = touch_face(barriers, face, centre);
        if (barriers->surfaces[face].slides)
            touch->velocity = slide_at(barriers, touch, face_place(barriers, touch, centre), barriers->time);
    }
    return near & NEAR_OBSTACLES ? count + touch_obstacles(barriers, centre, radius, touches + count) : count;
}

Touch barriers_nearest_obstacle(const Barriers *barriers, Vector point, double reach) {
    const Nearest nearest =
        obstacles_nearest_within(barriers->obstacles, vector_add(point, barriers->origin).at, reach);
    return nearest.distance < reach ? touch_obstacle(barriers, &nearest) : (Touch){.distance = nearest.distance};
}

static void add_sliding(const Barriers *barriers, Vector place, Encounter *encounter) {
    if (!barriers->surfaces[encounter->touch.surface].slides)
        return;
    const Vector before = slide_at(barriers, &encounter->touch, place, barriers->earlier_time);
    const Vector after = slide_at(barriers, &encounter->touch, place, barriers->time);
    encounter->earlier_velocity = vector_add(encounter->earlier_velocity, before);
    encounter->touch.velocity = vector_add(encounter->touch.velocity, after);
    encounter->shift =
        vector_step(encounter->shift, (barriers->time - barriers->earlier_time) / 2, vector_add(before, after));
}

Encounter barriers_meet_face(const Barriers *barriers, int face, Vector point) {
    Encounter encounter = {touch_face(barriers, face, point)};
    add_sliding(barriers, face_place(barriers, &encounter.touch, point), &encounter);
    return encounter;
}

static Encounter meet_nearest(const Barriers *barriers, const Nearest *nearest, double share) {
    const Vector place = nearest_place(nearest), normal = vector_from(nearest->normal);
    const Passage passage = obstacles_passage(barriers->obstacles, nearest->obstacle, place, share);
    Encounter encounter = {{FACE_COUNT + nearest->obstacle, nearest->distance, normal, passage.last, passage.arm},
                           passage.first,
                           passage.shift,
                           passage.sweep};
    add_sliding(barriers, place, &encounter);
    return encounter;
}

Encounter barriers_meet_obstacle(const Barriers *barriers, int obstacle, Vector point, double share) {
    const Nearest nearest =
        obstacles_nearest_between(barriers->obstacles, obstacle, vector_add(point, barriers->origin), share);
    return meet_nearest(barriers, &nearest, share);
}

Encounter barriers_meet_at(const Barriers *barriers, int surface, Vector point, Vector normal) {
    if (surface < FACE_COUNT)
        return barriers_meet_face(barriers, surface, point);
    const int obstacle = surface - FACE_COUNT;
    Vector place = vector_add(point, barriers->origin);
    if (barriers->scene->domain.periodic)
        place = vector_from(obstacles_nearest_between(barriers->obstacles, obstacle, place, 1).point);
    Nearest nearest = {.obstacle = obstacle};
    vector_store(nearest.normal, normal);
    vector_store(nearest.point, place);
    Encounter encounter = meet_nearest(barriers, &nearest, 1);
    encounter.touch.spin = vector_from(obstacles_twist(barriers->obstacles, obstacle).spin);
    return encounter;
}

bool barriers_stand_still(const Barriers *barriers, int surface) {
    return !barriers->surfaces[surface].moves && !barriers->surfaces[surface].slides;
}

void barriers_add_load(Barriers *barriers, const Touch *touch, Vector force) {
    Wrench *load = &barriers->counted[touch->surface];
    load->force = vector_add(load->force, force);
    load->torque = vector_add(load->torque, vector_cross(touch->arm, force));
}

void barriers_add_torque(Barriers *barriers, const Touch *touch, Vector torque) {
    Wrench *load = &barriers->counted[touch->surface];
    load->torque = vector_add(load->torque, torque);
}

void barriers_clear_loads(Barriers *barriers) {
    memset(barriers->counted, 0, (size_t)barriers->count * sizeof(Wrench));
    barriers->is_counting = true;
}

void barriers_declare_loads(Barriers *barriers, State *state) {
    for (int i = 0; i < barriers->count; i++)
        scene_surface_declare_load(barriers->scene, i, barriers->loads[i].force.at, barriers->loads[i].torque.at,
                                   state);
}

void barriers_measure_loads(Barriers *barriers, Team *team) {
    if (!barriers->is_counting || (!barriers->solid_faces && barriers->count == FACE_COUNT))
        return;
    memcpy(barriers->loads, barriers->counted, (size_t)barriers->count * sizeof(Wrench));
    team_sum(team, (double *)barriers->loads, barriers->count * (int)(sizeof(Wrench) / sizeof(double)));
}
