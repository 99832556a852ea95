// The answer lies on at most three of the planes, so each such choice is tried, one plane more at a time.
#include "scene/shapes/corner.h"

// Planes that meet at a smaller angle are parallel. It is well above the noise in a mesh of floats.
static const double SMALLEST_ANGLE = 1e-4;

typedef struct {
    const Plane *planes;
    int count;
    double slack;
    Vector fixed[3]; // an orthonormal basis of the chosen planes' normals
    Vector best;
    double best_squared;
} Choice;

static double shortfall(const Plane *plane, Vector point) {
    return plane->offset - vector_dot(plane->normal, point);
}

static bool is_in_front(const Choice *choice, Vector point) {
    for (int i = 0; i < choice->count; i++)
        if (shortfall(&choice->planes[i], point) > choice->slack)
            return false;
    return true;
}

// `point` is the nearest on the planes that are chosen so far, which all come before `next`.
static void choose(Choice *choice, int chosen, int next, Vector point) {
    if (vector_dot(point, point) >= choice->best_squared)
        return;
    if (is_in_front(choice, point)) {
        choice->best = point;
        choice->best_squared = vector_dot(point, point);
        return;
    }
    for (int i = next; i < choice->count && chosen < 3; i++) {
        Vector unfixed = choice->planes[i].normal;
        for (int j = 0; j < chosen; j++)
            unfixed = vector_across(unfixed, choice->fixed[j]);
        const double sine = vector_length(unfixed);
        if (sine < SMALLEST_ANGLE)
            continue;
        choice->fixed[chosen] = vector_scale(1 / sine, unfixed);
        choose(choice, chosen + 1, i + 1,
               vector_step(point, shortfall(&choice->planes[i], point) / sine, choice->fixed[chosen]));
    }
}

bool corner_find(const Plane *planes, int count, double slack, Vector *corner) {
    Choice choice = {planes, count, slack, .best_squared = INFINITY};
    choose(&choice, 0, 0, (Vector){0});
    *corner = choice.best;
    return isfinite(choice.best_squared);
}
