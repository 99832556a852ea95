#include "rigid/collide/surroundings.h"

#include "core/memory.h"

#include <stdlib.h>

struct Surroundings {
    Barriers *barriers;
    Vector size;
    double dt;
};

Surroundings *surroundings_create(const Scene *scene, Barriers *barriers) {
    Surroundings *surroundings = ALLOCATE(Surroundings, 1);
    *surroundings = (Surroundings){barriers, vector_from(scene->domain.size.length)};
    return surroundings;
}

void surroundings_destroy(Surroundings *surroundings) {
    free(surroundings);
}

// Barriers look back over their last move, so one from the end to the start lets them look ahead.
bool surroundings_pass(Surroundings *surroundings, double start, double end, Error *error) {
    surroundings->dt = end - start;
    return barriers_pass(surroundings->barriers, end, start, error); // NOLINT(readability-suspicious-call-argument)
}

int surroundings_meet(Surroundings *surroundings, const Convex *convex, const Frame *frame, double margin,
                      Meeting meetings[MOST_MEETINGS]) {
    const Barriers *barriers = surroundings->barriers;
    const double swept = barriers_swept_distance(barriers), reach = convex->outer_radius + margin + swept;
    const unsigned near = barriers_near(barriers, frame->centre, reach);
    int count = 0;
    for (unsigned faces = near & (NEAR_OBSTACLES - 1); faces; faces &= faces - 1) {
        const int face = __builtin_ctz(faces), axis = face / 2;
        meetings[count].surface = face;
        count += manifold_with_plane(convex, frame, vector_along(axis, face % 2 * surroundings->size.at[axis]),
                                     vector_along(axis, face % 2 ? -1 : 1), margin, &meetings[count].manifold);
    }
    if (!(near & NEAR_OBSTACLES))
        return count;
    const Touch touch = barriers_nearest_obstacle(barriers, frame->centre, INFINITY);
    meetings[count].surface = touch.surface;
    return count + manifold_with_plane(convex, frame, vector_step(frame->centre, -touch.distance, touch.normal),
                                       touch.normal, margin + swept, &meetings[count].manifold);
}

SurfaceMotion surroundings_motion(const Surroundings *surroundings, int surface, Vector point, Vector normal) {
    const Encounter encounter = barriers_meet_at(surroundings->barriers, surface, point, normal);
    const Vector change = vector_subtract(encounter.earlier_velocity, encounter.touch.velocity);
    return (SurfaceMotion){encounter.touch, vector_scale(surroundings->dt > 0 ? 1 / surroundings->dt : 0, change)};
}
