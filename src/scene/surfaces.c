#include "scene/surfaces.h"

int scene_surface_count(const Scene *scene) {
    return FACE_COUNT + scene->obstacles.count;
}

const char *scene_surface_name(const Scene *scene, int surface) {
    return surface < FACE_COUNT ? face_name(surface) : scene->obstacles.names[surface - FACE_COUNT];
}

const Boundary *scene_surface(const Scene *scene, int surface) {
    const Obstacle *obstacles = scene->obstacles.items;
    return surface < FACE_COUNT ? &scene->domain.boundaries[surface] : &obstacles[surface - FACE_COUNT].surface;
}

bool scene_surface_is_solid(const Scene *scene, int surface) {
    return surface >= FACE_COUNT ||
           (domain_has_face(&scene->domain, surface) && !scene_surface_is_open(scene, surface));
}

bool scene_surface_is_open(const Scene *scene, int surface) {
    return surface < FACE_COUNT && domain_has_face(&scene->domain, surface) &&
           boundary_is_open(&scene->domain.boundaries[surface]);
}

void scene_surface_declare_load(const Scene *scene, int surface, double force[3], double torque[3], State *state) {
    enum { MONITOR = NUMBER_MONITORED | NUMBER_SAVED };
    const int dim = scene->domain.size.dim;
    const char *name = scene_surface_name(scene, surface);
    if (!scene_surface_is_solid(scene, surface))
        return;
    for (int axis = 0; axis < dim; axis++)
        state_add_number(state, &force[axis], MONITOR, "%s.force_%s", name, axis_name(axis));
    for (int axis = dim == 3 ? 0 : 2; axis < 3; axis++)
        state_add_number(state, &torque[axis], MONITOR, "%s.torque_%s", name, axis_name(axis));
}
