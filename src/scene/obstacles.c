// The obstacles are one union, whose parts are each body in its present place and its periodic images.
#include "scene/obstacles.h"

#include "core/memory.h"
#include "scene/movement.h"
#include "scene/space.h"
#include "scene/variation.h"

#include <stdlib.h>
#include <string.h>

enum { SPEEDS_PER_STEP = 4, MAX_SHORTENINGS = 60 };

// The rate of one channel of a motion, for the step to follow.
typedef struct {
    const Movement *motion;
    int channel;
    double size;
    Variation variation; // surveyed when a horizon is first known
} Rate;

typedef struct {
    const Shape *shape;
    const Movement *motion;
    bool shifts, swings;       // whether its offset, and its turn, change the space that it fills
    Kinematics state, earlier; // after the last move, and before
    Pose pose;                 // the same as in `state`, but for a turn that changes nothing
    Rate rates[CHANNEL_COUNT];
} Body;

typedef struct {
    int body;
    Vector shift; // from the body
    unsigned cut; // a bit for each periodic axis along which it is not repeated
} Image;

struct Obstacles {
    Space space;
    Bounds domain;
    Vector period; // 0 along an axis that is not periodic
    int count;
    Body *bodies;
    Shape all;
    Shape *parts;
    Image *images; // one for each part
    double swept;  // in the last move
    size_t part_count, part_capacity, image_capacity;
};

// The whole numbers of periods by which a body is repeated along an axis. One without ends, or that stands still and
// reaches past both faces, is cut by them instead; that is returned.
static bool find_repeats(const Obstacles *obstacles, const Body *body, Bounds bounds, int axis, double range[2]) {
    const double period = obstacles->period.at[axis], low = bounds.low.at[axis], high = bounds.high.at[axis];
    const double first = obstacles->domain.low.at[axis], last = first + period, slack = obstacles->space.tolerance;
    range[0] = range[1] = 0;
    if (period == 0 || !isfinite(high - low) ||
        (!body->shifts && !body->swings && low < first - slack && high > last + slack))
        return period > 0;
    // An image over half a period from the domain is never the nearest.
    const double central = round((first + last - low - high) / (2 * period));
    range[0] = fmax(ceil((first - period / 2 - high) / period), central - 1);
    range[1] = fmin(floor((last + period / 2 - low) / period), central + 1);
    return false;
}

static void add_image(Obstacles *obstacles, Shape part, Image image) {
    const size_t count = ++obstacles->part_count;
    obstacles->parts = memory_reserve(obstacles->parts, &obstacles->part_capacity, count, sizeof(Shape));
    obstacles->images = memory_reserve(obstacles->images, &obstacles->image_capacity, count, sizeof(Image));
    obstacles->parts[count - 1] = part;
    obstacles->images[count - 1] = image;
}

// Adds the images along `axis` and the axes after it.
static void add_images(Obstacles *obstacles, Image image, const Bounds *bounds, int axis) {
    const Body *body = &obstacles->bodies[image.body];
    if (axis == 3) {
        Pose pose = body->pose;
        pose.to = vector_add(pose.to, image.shift);
        add_image(obstacles, shape_place(body->shape, pose), image);
        return;
    }
    double range[2];
    image.cut |= (unsigned)find_repeats(obstacles, body, *bounds, axis, range) << axis;
    for (int i = 0; i == 0 || i <= range[1] - range[0]; i++) {
        image.shift.at[axis] = (range[0] + i) * obstacles->period.at[axis];
        add_images(obstacles, image, bounds, axis + 1);
    }
}

static void arrange(Obstacles *obstacles) {
    obstacles->part_count = 0;
    for (int i = 0; i < obstacles->count; i++) {
        const Bounds bounds = obstacles_bounds_of(obstacles, i);
        add_images(obstacles, (Image){i}, &bounds, 0);
    }
    if (obstacles->part_count)
        shape_unite(&obstacles->all, obstacles->parts, (int)obstacles->part_count);
}

static Body create_body(const Obstacles *obstacles, const Obstacle *obstacle) {
    const Movement *motion = obstacle->motion;
    Body body = {obstacle->shape, motion, .state.pose = {obstacle->shape->centre, obstacle->shape->centre}};
    if (motion) {
        movement_at(motion, 0, obstacles->space.size, &body.state, &(Error){0}); // scene_validate() has seen it succeed
        body.shifts = movement_varies(motion, 0) || movement_varies(motion, 1) || movement_varies(motion, 2);
        body.swings = movement_varies(motion, CHANNEL_ANGLE) &&
                      !shape_is_round(body.shape, &obstacles->space, motion->rotation.centre, motion->rotation.axis);
    }
    body.pose = body.state.pose;
    body.earlier = body.state;
    for (int channel = 0; channel < CHANNEL_COUNT; channel++)
        body.rates[channel] = (Rate){motion, channel, channel == CHANNEL_ANGLE ? 1 : obstacles->space.size};
    return body;
}

Obstacles *obstacles_create(const Scene *scene) {
    const Domain *domain = &scene->domain;
    Obstacles *obstacles = ALLOCATE(Obstacles, 1);
    *obstacles = (Obstacles){domain_space(domain), domain_bounds(domain), .count = scene->obstacles.count,
                             .bodies = ALLOCATE(Body, scene->obstacles.count)};
    for (int axis = 0; axis < domain->size.dim; axis++)
        obstacles->period.at[axis] = domain->periodic & 1U << axis ? domain->size.length[axis] : 0;
    for (int i = 0; i < obstacles->count; i++)
        obstacles->bodies[i] = create_body(obstacles, (const Obstacle *)scene->obstacles.items + i);
    arrange(obstacles);
    return obstacles;
}

void obstacles_destroy(Obstacles *obstacles) {
    if (!obstacles)
        return;
    shape_destroy(&obstacles->all);
    free(obstacles->parts);
    free(obstacles->images);
    free(obstacles->bodies);
    free(obstacles);
}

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
        arrange(obstacles);
    return true;
}

static Vector wrap(const Obstacles *obstacles, const double point[3]) {
    Vector wrapped = {{point[0], point[1], obstacles->space.dim == 3 ? point[2] : 0}};
    for (int axis = 0; axis < 3; axis++) {
        const double period = obstacles->period.at[axis];
        if (period > 0)
            wrapped.at[axis] -= period * floor((point[axis] - obstacles->domain.low.at[axis]) / period);
    }
    return wrapped;
}

static Nearest describe(const Obstacles *obstacles, Vector wrapped, Sample sample) {
    const Image *image = &obstacles->images[sample.part];
    Nearest nearest = {sample.distance, .obstacle = image->body};
    for (int axis = 0; axis < 3; axis++) {
        nearest.normal[axis] = sample.normal.at[axis];
        nearest.point[axis] = wrapped.at[axis] - image->shift.at[axis];
    }
    return nearest;
}

Nearest obstacles_nearest_within(const Obstacles *obstacles, const double point[3], double reach) {
    if (!obstacles->count)
        return (Nearest){INFINITY, {1}, -1, {point[0], point[1], point[2]}};
    const Vector wrapped = wrap(obstacles, point);
    return describe(obstacles, wrapped, shape_nearest_within(&obstacles->all, &obstacles->space, wrapped, reach));
}

Nearest obstacles_nearest(const Obstacles *obstacles, const double point[3]) {
    return obstacles_nearest_within(obstacles, point, INFINITY);
}

bool obstacles_are_clear(const Obstacles *obstacles, const double point[3], double radius, int *inside) {
    *inside = -1;
    if (!obstacles->count)
        return true;
    const double reach = radius + obstacles->space.tolerance;
    const Sample sample = shape_sample(&obstacles->all, &obstacles->space, wrap(obstacles, point), reach);
    if (sample.distance < 0)
        *inside = obstacles->images[sample.part].body;
    return fabs(sample.distance) >= reach;
}

typedef struct {
    const Obstacles *obstacles;
    Vector point;
    unsigned crossed; // a bit for each axis along which the point has been taken through a periodic face
    void (*visit)(void *context, const Appearance *appearance);
    void *context;
} Lookout;

static void show_part(void *context, int part) {
    const Lookout *lookout = context;
    const Obstacles *obstacles = lookout->obstacles;
    const Image *image = &obstacles->images[part];
    if (lookout->crossed & ~image->cut)
        return;
    const Shape *placed = &obstacles->parts[part];
    Appearance appearance = {image->body, placed->placed.body, &placed->placed.pose, lookout->point, EVERYWHERE};
    for (int axis = 0; axis < 3; axis++)
        if (image->cut & 1U << axis) {
            appearance.region.low.at[axis] = obstacles->domain.low.at[axis] - obstacles->space.tolerance;
            appearance.region.high.at[axis] = obstacles->domain.high.at[axis] + obstacles->space.tolerance;
        }
    lookout->visit(lookout->context, &appearance);
}

static void look_out(Lookout lookout, double reach, int axis) {
    const Obstacles *obstacles = lookout.obstacles;
    if (axis == 3) {
        hierarchy_visit(&obstacles->all.group.hierarchy, &lookout.point, &reach, show_part, &lookout);
        return;
    }
    look_out(lookout, reach, axis + 1);
    const double period = obstacles->period.at[axis], place = lookout.point.at[axis];
    lookout.crossed |= 1U << axis;
    for (int side = -1; period > 0 && side <= 1; side += 2) {
        lookout.point.at[axis] = place + side * period;
        if (bounds_excess(&obstacles->domain, lookout.point, axis) < reach)
            look_out(lookout, reach, axis + 1);
    }
}

void obstacles_visit(const Obstacles *obstacles, Vector point, double reach,
                     void (*visit)(void *context, const Appearance *appearance), void *context) {
    if (obstacles->count)
        look_out((Lookout){obstacles, wrap(obstacles, point.at), 0, visit, context}, reach, 0);
}

Bounds obstacles_bounds(const Obstacles *obstacles) {
    Bounds bounds = obstacles->count ? obstacles->all.bounds : NOWHERE;
    for (int axis = 0; axis < 3 && obstacles->count; axis++)
        if (obstacles->period.at[axis] > 0)
            bounds.low.at[axis] = -INFINITY, bounds.high.at[axis] = INFINITY;
    return bounds;
}

Bounds obstacles_bounds_of(const Obstacles *obstacles, int obstacle) {
    return shape_place(obstacles->bodies[obstacle].shape, obstacles->bodies[obstacle].pose).bounds;
}

Twist obstacles_twist(const Obstacles *obstacles, int obstacle) {
    const Kinematics *state = &obstacles->bodies[obstacle].state;
    Twist twist;
    memcpy(twist.pivot, state->pose.to.at, sizeof twist.pivot);
    memcpy(twist.velocity, state->velocity.at, sizeof twist.velocity);
    memcpy(twist.spin, state->spin.at, sizeof twist.spin);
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
    Retrospect look = {obstacles, obstacle, wrap(obstacles, point.at), share, INFINITY, {INFINITY}};
    hierarchy_visit(&obstacles->all.group.hierarchy, &look.point, &look.reach, look_back_at_part, &look);
    return describe(obstacles, look.point, look.nearest);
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
