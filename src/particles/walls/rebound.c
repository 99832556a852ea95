// Along a wall's normal the particle is taken to have a constant acceleration a, the mean of the step. If it ends at a
// depth p with the velocity w, both relative to the wall, it struck with the speed u a time tau before the end:
//
//     u^2 = w^2 + 2 a p,    tau = 2 p / (u - w).
//
// It leaves with e u, and so ends at the height e u tau + a tau^2 / 2 with the velocity e u + a tau. With e = 1 that
// keeps its energy, whichever integrator took the step. If it would be back on the wall by then, it rests there: all
// the walls that it rests on give the least push that keeps it out of them, with Coulomb friction, found by projected
// Gauss-Seidel once for its position and once for its velocity.
#include "particles/walls/rebound.h"

enum { MOST_SWEEPS = 200 };

static const double SETTLED = 1e-10; // of the push

static Vector at_most(Vector vector, double length) {
    const double square = vector_dot(vector, vector);
    return square > length * length ? vector_scale(length / sqrt(square), vector) : vector;
}

static void load_surface(const Rebound *rebound, const Touch *touch, Vector impulse) {
    if (rebound->mass > 0)
        barriers_add_load(rebound->barriers, touch, vector_scale(-rebound->mass / rebound->load_time, impulse));
}

static void release(Rebound *rebound, int index) {
    Support *support = &rebound->supports[index];
    load_surface(rebound, &support->touch, support->impulse);
    *support = rebound->supports[--rebound->support_count];
}

void rebound_finish(Rebound *rebound) {
    while (rebound->support_count)
        release(rebound, 0);
}

void rebound_stick(Rebound *rebound, const Touch *touch) {
    load_surface(rebound, touch, vector_subtract(touch->velocity, rebound->velocity));
    rebound->velocity = touch->velocity;
}

// Revises a support's push, within its cone of friction, to bring a value to its target. Returns whether it has
// settled.
static bool press(const Support *support, Vector target, Vector *push, Vector *value) {
    const Vector normal = support->touch.normal, wanted = vector_add(*push, vector_subtract(target, *value));
    const double pressure = larger(vector_dot(wanted, normal), 0);
    const Vector revised =
        vector_step(at_most(vector_across(wanted, normal), support->friction * pressure), pressure, normal);
    const Vector change = vector_subtract(revised, *push);
    *value = vector_add(*value, change);
    *push = revised;
    return vector_dot(change, change) <= SETTLED * SETTLED * vector_dot(revised, revised);
}

static void settle(Rebound *rebound, Path *path) {
    bool has_settled = false;
    for (int sweep = 0; sweep < MOST_SWEEPS && !has_settled; sweep++) {
        has_settled = true;
        for (Support *support = rebound->supports; support < rebound->supports + rebound->support_count; support++) {
            has_settled &= press(support, support->hold, &support->push, &path->end);
            if (rebound->mass > 0)
                has_settled &= press(support, support->touch.velocity, &support->impulse, &rebound->velocity);
        }
        has_settled |= rebound->support_count == 1;
    }
}

static void rest(Rebound *rebound, Path *path, const Wall *wall, Waypoint since, double friction) {
    Touch touch = wall->encounter.touch;
    touch.normal = wall_normal(wall, 1);
    for (int i = rebound->support_count - 1; i >= 0; i--)
        if (touches_are_alike(&rebound->supports[i].touch, &touch))
            release(rebound, i);
    if (rebound->support_count == MOST_SUPPORTS)
        release(rebound, 0);
    const Vector carried = vector_step(since.point, 1 - since.share, wall->encounter.shift);
    const Vector hold = vector_step(carried, -wall_gap(wall, (Waypoint){carried, 1}), touch.normal);
    rebound->supports[rebound->support_count++] = (Support){touch, friction, hold};
    rebound->rest_count++;
    settle(rebound, path);
}

// Returns false, having changed nothing, if the particle would be back on the wall by the end of the step.
static bool bounce(Rebound *rebound, Path *path, const Wall *wall, bool was_on_it, double restitution,
                   double friction) {
    const Encounter *surface = &wall->encounter;
    const Vector normal = surface->touch.normal, relative = vector_subtract(rebound->velocity, surface->touch.velocity);
    const Vector surface_gain = vector_subtract(surface->touch.velocity, surface->earlier_velocity);
    const double a = vector_dot(vector_subtract(rebound->gain, surface_gain), normal) / rebound->dt;
    const double w = vector_dot(relative, normal), p = larger(-wall_gap(wall, (Waypoint){path->end, 1}), 0);
    double u = sqrt(larger(w * w + 2 * a * p, 0));
    const double tau = u > w ? smaller(2 * p / (u - w), rebound->dt) : 0;
    if (was_on_it) // a first-order step would give a resting particle a speed to strike with
        u = smaller(u, a * rebound->dt * (1 - rebound->launch.share) - w);
    const double height = (restitution * u + a * tau / 2) * tau, kick = restitution * u + a * tau - w;
    if (!(restitution * u > 0 && height >= 0 && kick > 0))
        return false;

    rebound_finish(rebound);
    const Vector rub = at_most(vector_scale(-1, vector_across(relative, normal)), friction * kick);
    const Vector impulse = vector_step(rub, kick, normal);
    path->end = vector_step(vector_step(path->end, p + height, normal), tau, rub);
    rebound->velocity = vector_add(rebound->velocity, impulse);
    rebound->launch = path->at;
    load_surface(rebound, &surface->touch, impulse);
    return true;
}

void rebound_from(Rebound *rebound, Path *path, const Wall *wall, double restitution, double friction) {
    const bool was_on_it = wall_gap(wall, rebound->launch) < path->airspace->skin / 2;
    if (!(rebound->mass > 0 && bounce(rebound, path, wall, was_on_it, restitution, friction)))
        rest(rebound, path, wall, was_on_it ? rebound->launch : path->at, friction);
}
