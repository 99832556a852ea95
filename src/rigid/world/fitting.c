#include "rigid/world/fitting.h"

#include "rigid/joints/joints.h"

#include <stdlib.h>

// It has solids of its own, so that moving them to a birth leaves no trace in the steps.
typedef struct Fitting {
    Barriers *barriers;
    Surroundings *surroundings;
    double time; // that they stand at
} Fitting;

static const Convex *convex_of(Stance stance) {
    return &((const RigidBody *)stance.set->settings->kind.own)->convex;
}

static Frame frame_of(Stance stance) {
    return frame_create(stance.centre, quaternion_multiply(stance.turn, convex_of(stance)->principal));
}

static double depth_of(const Manifold *manifold) {
    return larger(0, -manifold_least_gap(manifold));
}

static double overlap(Stance first, Stance second) {
    const Frame frames[] = {frame_of(first), frame_of(second)};
    Manifold manifold;
    return manifold_between(convex_of(first), &frames[0], convex_of(second), &frames[1], 0, &manifold)
               ? depth_of(&manifold) / (2 * smaller(convex_of(first)->inner_radius, convex_of(second)->inner_radius))
               : 0;
}

// A motion that fails is for the step to report.
static Intrusion intrusion(Population *population, Stance stance) {
    Fitting *fitting = ((World *)population)->fitting;
    if (fitting->time != population->time)
        surroundings_pass(fitting->surroundings, population->time, population->time, &(Error){0});
    fitting->time = population->time;
    const Frame frame = frame_of(stance);
    Meeting meetings[MOST_MEETINGS];
    Intrusion deepest = {0};
    for (int i = surroundings_meet(fitting->surroundings, convex_of(stance), &frame, 0, meetings); i-- > 0;) {
        const double depth = depth_of(&meetings[i].manifold) / (2 * convex_of(stance)->inner_radius);
        if (depth > deepest.depth)
            deepest = (Intrusion){depth, scene_surface_name(population->source.scene, meetings[i].surface)};
    }
    return deepest;
}

static bool may_overlap(const Population *population, uint64_t first, uint64_t second) {
    return joints_exempt(((const World *)population)->joints, first, second);
}

void fitting_create(World *world) {
    static const Figures FIGURES = {overlap, intrusion, may_overlap};
    const Scene *scene = world->population.source.scene;
    Barriers *barriers = barriers_create(scene);
    world->fitting = ALLOCATE(Fitting, 1);
    *world->fitting = (Fitting){barriers, surroundings_create(scene, barriers), NAN};
    world->population.figures = &FIGURES;
}

void fitting_destroy(Fitting *fitting) {
    surroundings_destroy(fitting->surroundings);
    barriers_destroy(fitting->barriers);
    free(fitting);
}
