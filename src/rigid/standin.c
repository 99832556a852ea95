#pragma GCC diagnostic ignored "-Wunused-parameter"
#include "rigid/world.h"
Surroundings *surroundings_create(const Scene *scene, Barriers *barriers) {
    return (Surroundings *)scene;
}
void surroundings_destroy(Surroundings *s) {
}
bool surroundings_pass(Surroundings *s, double start, double end, Error *error) {
    return true;
}
int surroundings_meet(Surroundings *s, const Convex *convex, const Frame *frame, double margin,
                      Meeting m[MOST_MEETINGS]) {
    const Scene *scene = (Scene *)s;
    int n = 0;
    for (int f = 0; f < 2 * convex->dim; f++)
        if (scene_surface_is_solid(scene, f) &&
            manifold_with_plane(convex, frame, vector_along(f / 2, f % 2 * scene->domain.size.length[f / 2]),
                                vector_along(f / 2, f % 2 ? -1 : 1), margin, &m[n].manifold))
            m[n++].surface = f;
    return n;
}
SurfaceMotion surroundings_motion(const Surroundings *s, int surface, Vector point, Vector normal) {
    return (SurfaceMotion){{surface, 0, normal}};
}
