// The domain's faces and the obstacles as particles meet them. Surfaces are numbered faces first, and points count from
// the domain's origin. Local unless marked.
#pragma once

#include "core/state.h"
#include "core/team.h"
#include "scene/scene.h"
#include "scene/vector.h"

int scene_surface_count(const Scene *scene);
const char *scene_surface_name(const Scene *scene, int surface);
const Boundary *scene_surface(const Scene *scene, int surface);
// The face of a periodic or missing axis is neither.
bool scene_surface_is_solid(const Scene *scene, int surface);
bool scene_surface_is_open(const Scene *scene, int surface);

typedef struct Barriers Barriers;

// They start as at time zero. The scene must outlive them.
Barriers *barriers_create(const Scene *scene);
void barriers_destroy(Barriers *barriers);
bool barriers_move(Barriers *barriers, double time, Error *error);

// A bound on how fast any surface sweeps through space at present; 0 if none does.
double barriers_sweeping_speed(const Barriers *barriers);
// A bound on how fast any surface moves at present, sliding included.
double barriers_surface_speed(const Barriers *barriers);
// As obstacles_step_limit().
double barriers_step_limit(const Barriers *barriers, double time, double dt, double distance, double horizon);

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
} Touch;

enum { MOST_TOUCHES = 10 };

// Each separate place at which one of the `near` surfaces comes within `radius` of the centre: both sides of a groove
// and all three of a corner, also within one obstacle, but a flat or convex patch only once. Returns how many.
int barriers_touching(const Barriers *barriers, unsigned near, Vector centre, double radius, Touch touches[]);

// Counts a force that a particle puts on a surface, or its impulse over the length of the step.
void barriers_add_load(Barriers *barriers, const Touch *touch, Vector force);
// Starts a step's count.
void barriers_clear_loads(Barriers *barriers);
// The monitors NAME.force_x, NAME.torque_z and so on, which checkpoints hold too.
void barriers_declare_loads(Barriers *barriers, State *state);
// Collective. Sums the count over the ranks into the monitors, unless there has been no step since they were restored.
void barriers_measure_loads(Barriers *barriers, Team *team);
