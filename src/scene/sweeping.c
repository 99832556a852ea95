// How the obstacles move: their speeds, the step that follows them, and the look back over the last move.
#include "scene/arrangement.h"

enum { SPEEDS_PER_STEP = 4, MAX_SHORTENINGS = 60 };

// How far from a line a box reaches; infinite if it has no end away from the line.
static double reach_from_line(Bounds bounds, Vector centre, Vector axis) {
    Vector arm = {0};
    for (int i = 0; i < 3; i++)
        if (fabs(axis.at[i]) < 1)
            arm.at[i] = fmax(bounds.high.at[i] - centre.at[i], centre.at[i] - bounds.low.at[i]);
    return vector_length(arm);
}

// How far its surface inside the domain can be from the line that it turns about.
static double turning_radius(const Obstacles *obstacles, const Body *body, const Pose *pose) {
    const Vector axis = body->motion->rotation.axis;
    const double own = reach_from_line(body->shape->bounds, pose->from, axis);
    const bool may_wrap = isfinite(own) && vector_length(obstacles->period) > 0;
    return may_wrap ? own : fmin(own, reach_from_line(obstacles->domain, pose->to, axis));
}

static Vector last_offset(const Body *body) {
    return vector_subtract(body->state.pose.to, body->earlier.pose.to);
}

static double last_turn(const Body *body) {
    return body->state.angle - body->earlier.angle;
}

static double last_sweep(const Obstacles *obstacles, const Body *body) {
    const double offset = vector_length(last_offset(body));
    if (!body->swings)
        return offset;
    return offset + fabs(last_turn(body)) * (turning_radius(obstacles, body, &body->state.pose) + offset);
}

bool obstacles_move(Obstacles *obstacles, double time, Error *error) {
    bool has_swept = false;
    obstacles->swept = 0;
    for (Body *body = obstacles->bodies; body < obstacles->bodies + obstacles->count; body++) {
        if (!body->motion)
            continue;
        body->earlier = body->state;
        if (!movement_at(body->motion, time, obstacles->space.size, &body->state, error))
            return false;
        if (body->swings)
            body->pose = body->state.pose;
        body->pose.to = body->state.pose.to;
        has_swept |= body->shifts || body->swings;
        obstacles->swept = larger(obstacles->swept, last_sweep(obstacles, body));
    }
    if (has_swept)
        obstacles_arrange(obstacles);
    return true;
}

Twist obstacles_twist(const Obstacles *obstacles, int obstacle) {
    const Kinematics *state = &obstacles->bodies[obstacle].state;
    Twist twist;
    vector_store(twist.pivot, state->pose.to);
    vector_store(twist.velocity, state->velocity);
    vector_store(twist.spin, state->spin);
    return twist;
}

bool obstacles_sweeps(const Obstacles *obstacles, int obstacle) {
    return obstacles->bodies[obstacle].shifts || obstacles->bodies[obstacle].swings;
}

static double rate_at(void *source, const double point[3], double time) {
    (void)point;
    const Rate *rate = source;
    return movement_rate(rate->motion, rate->channel, time, rate->size);
}

static double follow_rate(Rate *rate, double time, double dt, double horizon) {
    if (!movement_varies(rate->motion, rate->channel))
        return dt;
    if (rate->variation.horizon != horizon)
        rate->variation = variation_of_rate((Signal){rate_at, rate}, horizon);
    return variation_limit(&rate->variation, time, dt);
}

static double surface_speed(const Obstacles *obstacles, const Body *body, const Kinematics *state, bool with_turn) {
    return vector_length(state->velocity) +
           (with_turn ? turning_radius(obstacles, body, &state->pose) * vector_length(state->spin) : 0);
}

double obstacles_speed(const Obstacles *obstacles, int obstacle, bool with_spinning) {
    const Body *body = &obstacles->bodies[obstacle];
    return body->motion ? surface_speed(obstacles, body, &body->state, body->swings || with_spinning) : 0;
}

// A bound on the speed at which its surface sweeps through the domain. A motion that is not finite fails elsewhere.
static double sweeping_speed(const Obstacles *obstacles, const Body *body, double time) {
    Kinematics state;
    if (!body->motion || !movement_at(body->motion, time, obstacles->space.size, &state, &(Error){0}))
        return 0;
    return surface_speed(obstacles, body, &state, body->swings);
}

static double limit_sweep(const Obstacles *obstacles, const Body *body, double time, double dt, double distance) {
    for (int attempt = 0; attempt < MAX_SHORTENINGS; attempt++) {
        double speed = 0;
        for (int i = 0; i <= SPEEDS_PER_STEP; i++)
            speed = fmax(speed, sweeping_speed(obstacles, body, time + dt * i / SPEEDS_PER_STEP));
        if (speed * dt <= distance * (1 + 1e-6))
            break;
        dt = fmax(distance / speed, dt / 2); // the fast part may lie beyond a shorter step
    }
    return dt;
}

double obstacles_step_limit(const Obstacles *obstacles, double time, double dt, double distance, double horizon) {
    for (Body *body = obstacles->bodies; body < obstacles->bodies + obstacles->count; body++) {
        for (int channel = 0; body->motion && channel < CHANNEL_COUNT; channel++)
            dt = follow_rate(&body->rates[channel], time, dt, horizon);
        if (body->shifts || body->swings)
            dt = limit_sweep(obstacles, body, time, dt, distance);
    }
    return dt;
}

double obstacles_swept_distance(const Obstacles *obstacles) {
    return obstacles->swept;
}

// Turns an arm as the body did during a share of the last move.
static Vector turn_with(const Body *body, Vector arm, double share) {
    const double angle = share * last_turn(body);
    return angle == 0 ? arm : vector_turn(arm, body->motion->rotation.axis, angle);
}

static Vector arm_between(const Body *body, Vector point, double share) {
    return vector_subtract(point, vector_step(body->state.pose.to, share - 1, last_offset(body)));
}

typedef struct {
    const Obstacles *obstacles;
    int obstacle;
    Vector point;
    double share, reach;
    Sample nearest;
} Retrospect;

// The point goes along with the part for the rest of the move, which brings it to where the part is now.
static void look_back_at_part(void *context, int part) {
    Retrospect *look = context;
    const Obstacles *obstacles = look->obstacles;
    const Image *image = &obstacles->images[part];
    if (look->obstacle != ANY_OBSTACLE && look->obstacle != image->body)
        return;
    const Body *body = &obstacles->bodies[image->body];
    const double rest = body->swings ? 1 - look->share : 0;
    const Vector arm = arm_between(body, vector_subtract(look->point, image->shift), look->share);
    const Vector carried = vector_add(vector_add(body->state.pose.to, image->shift), turn_with(body, arm, rest));
    const Sample sample = shape_nearest(&obstacles->parts[part], &obstacles->space, carried);
    if (sample.distance < look->nearest.distance) {
        look->nearest = (Sample){sample.distance, turn_with(body, sample.normal, -rest), part};
        look->reach = larger(sample.distance, 0) + obstacles->swept;
    }
}

Nearest obstacles_nearest_between(const Obstacles *obstacles, int obstacle, Vector point, double share) {
    if (obstacle == ANY_OBSTACLE && (obstacles->swept == 0 || share == 1))
        return obstacles_nearest(obstacles, point.at);
    Retrospect look = {obstacles, obstacle, obstacles_wrap(obstacles, point.at), share, INFINITY, {INFINITY}};
    hierarchy_visit(&obstacles->all.group.hierarchy, &look.point, &look.reach, look_back_at_part, &look);
    return obstacles_describe(obstacles, look.point, look.nearest);
}

Passage obstacles_passage(const Obstacles *obstacles, int obstacle, Vector place, double share) {
    const Body *body = &obstacles->bodies[obstacle];
    const Vector arm = arm_between(body, place, share);
    if (!body->motion)
        return (Passage){arm};
    const Vector first = turn_with(body, arm, -share), last = turn_with(body, arm, 1 - share);
    return (Passage){arm,
                     vector_add(body->earlier.velocity, vector_cross(body->earlier.spin, first)),
                     vector_add(body->state.velocity, vector_cross(body->state.spin, last)),
                     vector_add(last_offset(body), vector_subtract(last, first)),
                     {last_offset(body), body->motion->rotation.axis, body->swings ? last_turn(body) : 0}};
}
