// The straight line that a particle takes in one step, and the first surface in its way. Local.
#pragma once

#include "scene/barriers.h"

typedef struct {
    Vector point;
    double share; // of the step that has passed
} Waypoint;

// A surface's tangent plane, which moves with it.
typedef struct {
    Encounter encounter;
    Waypoint seen_from;
    double gap; // between there and where the particle would rest on it
} Wall;

static inline Vector wall_normal(const Wall *wall, double share) {
    const Encounter *met = &wall->encounter;
    const double angle = met->sweep.angle * (share - wall->seen_from.share);
    return angle == 0 ? met->touch.normal : vector_turn(met->touch.normal, met->sweep.axis, angle);
}

static inline double wall_gap(const Wall *wall, Waypoint at) {
    const Encounter *met = &wall->encounter;
    const Vector way = vector_step(vector_subtract(at.point, wall->seen_from.point), wall->seen_from.share - at.share,
                                   met->sweep.offset);
    if (met->sweep.angle == 0)
        return wall->gap + vector_dot(met->touch.normal, way);
    const Vector normal = wall_normal(wall, at.share);
    const Vector from_pivot = vector_step(met->touch.arm, met->touch.distance, met->touch.normal);
    return wall->gap + vector_dot(normal, way) + vector_dot(vector_subtract(normal, met->touch.normal), from_pivot);
}

static inline bool touches_are_alike(const Touch *one, const Touch *other) {
    return one->surface == other->surface && vector_dot(one->normal, other->normal) > 0.999;
}

// What the paths of one step have in common.
typedef struct {
    const Barriers *barriers;
    Vector size;
    unsigned solid_faces, open_faces;
    bool has_obstacles;
    double swept; // as barriers_swept_distance()
    // Particles rest this far off an obstacle, so that round-off never puts one inside, and touch any surface that they
    // are within half of it of resting on.
    double skin;
} Airspace;

// The caller sets `swept` for each step.
Airspace airspace_create(const Scene *scene, const Barriers *barriers);

static inline bool airspace_has_walls(const Airspace *airspace) {
    return airspace->solid_faces || airspace->has_obstacles;
}

enum { REMEMBERED_WALLS = 4 };

typedef struct {
    const Airspace *airspace;
    double radius;
    Waypoint at; // how far it has got
    Vector end;
    Vector free_centre; // no obstacle touches a particle in this ball during the step
    double free_radius;
    Touch met[REMEMBERED_WALLS];
    int met_count, looks;
} Path;

// Goes on to the next solid surface that the particle touches and would not leave again, and returns false if there is
// none before the end or an open face. The caller then changes the end, so that it does not lie behind that wall.
bool path_reach_wall(Path *path, Wall *wall);
// Ends the path where it has got to, on a wall.
void path_stop(Path *path, const Wall *wall);
// Any surface, as seen from a point.
Wall path_see(const Path *path, int surface, Waypoint from);
// The end, with any round-off that puts it behind a solid face taken back.
Vector path_end(const Path *path);
// How far a particle at the end can go before it may touch an obstacle.
double path_clearance(const Path *path);
