// Walls are planes. Obstacles are taken apart into pieces whose contacts are exact, and those are gathered into
// patches.
#include "rigid/collide/surroundings.h"

#include "core/memory.h"
#include "rigid/collide/obstacles/site.h"
#include "scene/space.h"

#include <stdlib.h>

struct Surroundings {
    Barriers *barriers;
    Vector origin, size;
    Space space;
    double dt;
    Catalogue catalogue;
    Gathering gathering;
};

Surroundings *surroundings_create(const Scene *scene, Barriers *barriers) {
    Surroundings *surroundings = ALLOCATE(Surroundings, 1);
    surroundings->barriers = barriers;
    surroundings->origin = vector_from(scene->domain.origin);
    surroundings->size = vector_from(scene->domain.size.length);
    surroundings->space = domain_space(&scene->domain);
    for (int i = 0; i < scene->obstacles.count; i++)
        catalogue_add(&surroundings->catalogue, ((const Obstacle *)scene->obstacles.items)[i].shape,
                      &surroundings->space);
    catalogue_sort(&surroundings->catalogue);
    return surroundings;
}

void surroundings_destroy(Surroundings *surroundings) {
    if (!surroundings)
        return;
    catalogue_destroy(&surroundings->catalogue);
    free(surroundings);
}

// Barriers look back over their last move, so one from the end to the start lets them look ahead.
bool surroundings_pass(Surroundings *surroundings, double start, double end, Error *error) {
    surroundings->dt = end - start;
    return barriers_pass(surroundings->barriers, end, start, error); // NOLINT(readability-suspicious-call-argument)
}

typedef struct {
    Surroundings *surroundings;
    Placed body;
    double margin;
} Visitor;

static void meet_appearance(void *context, const Appearance *appearance) {
    const Visitor *visitor = context;
    Surroundings *surroundings = visitor->surroundings;
    const Frame *frame = visitor->body.frame;
    Frame own = {pose_to_body(appearance->pose, appearance->point)};
    for (int axis = 0; axis < 3; axis++)
        own.axes[axis] = pose_unturn(appearance->pose, frame->axes[axis]);
    const Obstacles *obstacles = barriers_obstacles(surroundings->barriers);
    const double swept =
        obstacles_sweeps(obstacles, appearance->obstacle) ? barriers_swept_distance(surroundings->barriers) : 0;
    const Site site = {
        {visitor->body.convex, &own}, visitor->margin + swept, &surroundings->space, obstacles, appearance,
        &surroundings->catalogue,     &surroundings->gathering};
    pieces_meet(&site, (Region){appearance->shape, 1});
}

// A body whose centre is buried, or all but, leaves by the nearest way.
static int meet_obstacles(Visitor visitor, double reach, Meeting meetings[], int room) {
    Surroundings *surroundings = visitor.surroundings;
    const Obstacles *obstacles = barriers_obstacles(surroundings->barriers);
    const Placed body = visitor.body;
    const Vector centre = vector_add(body.frame->centre, surroundings->origin);
    const Nearest nearest = obstacles_nearest_within(obstacles, centre.at, reach);
    if (nearest.distance < body.convex->inner_radius / 4) {
        const Vector normal = vector_from(nearest.normal);
        meetings->surface = FACE_COUNT + nearest.obstacle;
        return manifold_with_plane(body.convex, body.frame, vector_step(body.frame->centre, -nearest.distance, normal),
                                   normal, visitor.margin, &meetings->manifold);
    }
    gathering_start(&surroundings->gathering, room, body.convex);
    obstacles_visit(obstacles, centre, reach, meet_appearance, &visitor);
    return gathering_finish(&surroundings->gathering, body.frame->centre, meetings);
}

int surroundings_meet(Surroundings *surroundings, const Convex *convex, const Frame *frame, double margin,
                      Meeting meetings[MOST_MEETINGS]) {
    const Barriers *barriers = surroundings->barriers;
    const double reach = convex->outer_radius + margin + barriers_swept_distance(barriers);
    const unsigned near = barriers_near(barriers, frame->centre, reach);
    int count = 0;
    for (int face = 0; face < FACE_COUNT; face++) {
        if (!(near >> face & 1))
            continue;
        const int axis = face / 2;
        meetings[count].surface = face;
        count += manifold_with_plane(convex, frame, vector_along(axis, face % 2 * surroundings->size.at[axis]),
                                     vector_along(axis, face % 2 ? -1 : 1), margin, &meetings[count].manifold);
    }
    if (near & NEAR_OBSTACLES)
        count += meet_obstacles((Visitor){surroundings, {convex, frame}, margin}, reach, meetings + count,
                                MOST_MEETINGS - count);
    return count;
}

SurfaceMotion surroundings_motion(const Surroundings *surroundings, int surface, Vector point, Vector normal) {
    const Encounter encounter = barriers_meet_at(surroundings->barriers, surface, point, normal);
    const Vector change = vector_subtract(encounter.earlier_velocity, encounter.touch.velocity);
    return (SurfaceMotion){encounter.touch, vector_scale(surroundings->dt > 0 ? 1 / surroundings->dt : 0, change)};
}
