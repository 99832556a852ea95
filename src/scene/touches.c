// Shapes tell only of the nearest surface. But from a point that has backed away from the known ones, along the sum of
// their normals, any other that the ball touches is nearer than they are. It is then measured from a point between it
// and the centre, where it is the nearest too.
#include "scene/touches.h"

enum { MOST_REFINEMENTS = 16, MOST_RETREATS = 4 };

// Normals within 2.6 degrees belong to one patch, so that the facets of a fine mesh push as one surface.
static const double SAME_PATCH = 0.999;
static const double SETTLED_ANGLE = 1e-6;

typedef struct {
    const Obstacles *obstacles;
    Vector centre;
    double radius;
    Nearest *touches;
    int count;
} Ball;

static bool is_known(const Ball *ball, Vector normal) {
    for (int i = 0; i < ball->count; i++)
        if (vector_dot(vector_from(ball->touches[i].normal), normal) > SAME_PATCH)
            return true;
    return false;
}

// The tangent plane of the surface that is nearest to the centre plus an offset, as the centre sees it. `away` points
// from the place where that plane touches it to the centre.
static Nearest look_from(const Ball *ball, Vector offset, Vector *away) {
    Nearest seen = obstacles_nearest(ball->obstacles, vector_add(ball->centre, offset).at);
    const Vector normal = vector_from(seen.normal);
    *away = vector_step(vector_scale(seen.distance, normal), -1, offset);
    seen.distance -= vector_dot(offset, normal);
    for (int axis = 0; axis < 3; axis++)
        seen.point[axis] -= offset.at[axis];
    return seen;
}

// Looking along the last normal finds the nearest point of a face at once, and looking at the last point finds that of
// a corner. Taken in turns they find that of an edge, and gain a digit a round on a curved surface.
static Nearest refine(const Ball *ball, Nearest seen, double reach) {
    Vector away = {0};
    for (int i = 0; i < MOST_REFINEMENTS && !is_known(ball, vector_from(seen.normal)); i++) {
        const Vector direction = i % 2 ? vector_unit(away) : vector_from(seen.normal);
        seen = look_from(ball, vector_scale(-reach, direction), &away);
        if (vector_length(vector_subtract(vector_from(seen.normal), direction)) < SETTLED_ANGLE)
            break;
    }
    return seen;
}

// A surface that is out of reach may hide one that is not, but less so from nearer the centre.
static bool find_another(Ball *ball, Vector direction) {
    const double reach = ball->touches[0].distance / 2;
    for (int retreat = 0; retreat < MOST_RETREATS; retreat++) {
        Nearest seen = look_from(ball, vector_scale(reach / (1 << 2 * retreat), direction), &(Vector){0});
        if (seen.distance < ball->radius + reach / 2)
            seen = refine(ball, seen, reach);
        if (is_known(ball, vector_from(seen.normal)))
            return false;
        if (seen.distance < ball->radius && seen.distance > reach) {
            ball->touches[ball->count++] = seen;
            return true;
        }
    }
    return false;
}

// Between opposite walls there is no backing away, so it looks along them.
static bool find_another_in_slot(Ball *ball, int dim) {
    const Vector normal = vector_from(ball->touches[0].normal);
    const Vector along = vector_perpendicular(normal);
    for (int i = 0; i < 2 * (dim - 1); i++)
        if (find_another(ball, vector_scale(i % 2 ? -1 : 1, i < 2 ? along : vector_cross(normal, along))))
            return true;
    return false;
}

int obstacles_touching(const Obstacles *obstacles, int dim, Vector centre, double radius,
                       Nearest touches[MOST_OBSTACLE_TOUCHES]) {
    touches[0] = obstacles_nearest_within(obstacles, centre.at, radius);
    if (!(touches[0].distance < radius))
        return 0;
    Ball ball = {obstacles, centre, radius, touches, 1};
    Vector sum = {0};
    for (bool goes_on = touches[0].distance > 0; goes_on && ball.count < MOST_OBSTACLE_TOUCHES;) {
        sum = vector_add(sum, vector_from(touches[ball.count - 1].normal));
        goes_on = vector_length(sum) > 0.1 ? find_another(&ball, vector_unit(sum)) : find_another_in_slot(&ball, dim);
    }
    return ball.count;
}
