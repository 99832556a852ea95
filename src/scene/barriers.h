// The domain's faces and the obstacles as particles meet them. Surfaces are numbered faces first, and points count from
// the domain's origin. Local unless marked.
#pragma once

#include "core/team.h"
#include "scene/obstacles.h"
#include "scene/surfaces.h"

typedef struct Barriers Barriers;

// They start as at time zero. The scene must outlive them.
Barriers *barriers_create(const Scene *scene);
void barriers_destroy(Barriers *barriers);
bool barriers_move(Barriers *barriers, double time, Error *error);

// A bound on how fast any surface sweeps through space at present; 0 if none does.
double barriers_sweeping_speed(const Barriers *barriers);
// A bound on how far any surface has swept through space in all moves together.
double barriers_odometer(const Barriers *barriers);
// A bound on how fast any surface moves at present, sliding included.
double barriers_surface_speed(const Barriers *barriers);
// As obstacles_step_limit().
double barriers_step_limit(const Barriers *barriers, double time, double dt, double distance, double horizon);

// In the case's coordinates.
const Obstacles *barriers_obstacles(const Barriers *barriers);
// A box that holds all obstacles at present.
Bounds barriers_occupied(const Barriers *barriers);
// A bit for each solid face, and this one for all obstacles.
enum { NEAR_OBSTACLES = 1 << FACE_COUNT };
// Those that may lie within `reach` of a point, or hold it. Quick where there are none.
unsigned barriers_near(const Barriers *barriers, Vector point, double reach);

typedef struct {
    int surface;
    double distance; // from the point; negative inside the solid
    Vector normal;   // out of the solid
    Vector velocity; // of the surface there
    Vector arm;      // to there from the place that torques are taken about
    Vector spin;     // of the solid
} Touch;

enum { MOST_TOUCHES = 10 };

// Each separate place at which one of the `near` surfaces comes within `radius` of the centre: both sides of a groove
// and all three of a corner, also within one obstacle, but a flat or convex patch only once. Returns how many.
int barriers_touching(const Barriers *barriers, unsigned near, Vector centre, double radius, Touch touches[]);
// The nearest obstacle, if there are any. If it is `reach` or more away, only some such distance is filled in.
Touch barriers_nearest_obstacle(const Barriers *barriers, Vector point, double reach);

// For following a particle through a step, in which obstacles move evenly from one place to the other.
bool barriers_pass(Barriers *barriers, double start, double end, Error *error);
// A bound on how far any surface has swept through space in that step.
double barriers_swept_distance(const Barriers *barriers);

// The nearest place on a surface at some moment of that step, and what it does in the whole of it.
typedef struct {
    Touch touch;             // with the velocity at the step's end
    Vector earlier_velocity; // at its start
    Vector shift;            // sliding included
    Displacement sweep;
} Encounter;

Encounter barriers_meet_face(const Barriers *barriers, int face, Vector point);
// Once `share` of the step has passed. `obstacle` may be ANY_OBSTACLE, if there is one.
Encounter barriers_meet_obstacle(const Barriers *barriers, int obstacle, Vector point, double share);
// At the step's end, for a point on a surface that is pressed along a given normal, as an edge can be along many.
Encounter barriers_meet_at(const Barriers *barriers, int surface, Vector point, Vector normal);
// Whether a surface neither moves nor slides.
bool barriers_stand_still(const Barriers *barriers, int surface);

// Counts a force that a particle puts on a surface, or its impulse over the length of the step.
void barriers_add_load(Barriers *barriers, const Touch *touch, Vector force);
// Likewise a couple, as of rolling friction.
void barriers_add_torque(Barriers *barriers, const Touch *touch, Vector torque);
// Starts a step's count.
void barriers_clear_loads(Barriers *barriers);
// As scene_surface_declare_load(), for every surface.
void barriers_declare_loads(Barriers *barriers, State *state);
// Collective. Sums the count over the ranks into the monitors, unless there has been no step since they were restored.
void barriers_measure_loads(Barriers *barriers, Team *team);
