// The obstacles are one union, whose parts are each body in its present place and its periodic images.
#include "scene/arrangement.h"

#include "core/memory.h"
#include "scene/space.h"

#include <stdlib.h>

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

void obstacles_arrange(Obstacles *obstacles) {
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
    obstacles_arrange(obstacles);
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

Vector obstacles_wrap(const Obstacles *obstacles, const double point[3]) {
    Vector wrapped = {{point[0], point[1], obstacles->space.dim == 3 ? point[2] : 0}};
    for (int axis = 0; axis < 3; axis++) {
        const double period = obstacles->period.at[axis];
        if (period > 0)
            wrapped.at[axis] -= period * floor((point[axis] - obstacles->domain.low.at[axis]) / period);
    }
    return wrapped;
}

Nearest obstacles_describe(const Obstacles *obstacles, Vector wrapped, Sample sample) {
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
    const Vector wrapped = obstacles_wrap(obstacles, point);
    return obstacles_describe(obstacles, wrapped,
                              shape_nearest_within(&obstacles->all, &obstacles->space, wrapped, reach));
}

Nearest obstacles_nearest(const Obstacles *obstacles, const double point[3]) {
    return obstacles_nearest_within(obstacles, point, INFINITY);
}

bool obstacles_are_clear(const Obstacles *obstacles, const double point[3], double radius, int *inside) {
    *inside = -1;
    if (!obstacles->count)
        return true;
    const double reach = radius + obstacles->space.tolerance;
    const Sample sample = shape_sample(&obstacles->all, &obstacles->space, obstacles_wrap(obstacles, point), reach);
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
        look_out((Lookout){obstacles, obstacles_wrap(obstacles, point.at), 0, visit, context}, reach, 0);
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
