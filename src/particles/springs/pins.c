// A pinned node keeps the place from which its group's motion counts. Each pass aims at where that motion puts it, so
// round-off does not add up.
#include "particles/springs/pins.h"

#include "particles/springs/outside.h"
#include "scene/movement.h"
#include "scene/space.h"

const Option PIN_OPTIONS[] = {
    {"shape", OPTION_INDIRECT, offsetof(Obstacle, shape), .required = true, HOLDS_SHAPES,
     .help = "The nodes that the case puts inside it are held."},
    {"motion", OPTION_INDIRECT, offsetof(Obstacle, motion), HOLDS_MOVEMENT,
     .help = "How they move, as an obstacle does."},
    {0},
};

typedef struct Pins {
    Column *group;     // among those of all sets
    Column *hold;      // in the case's coordinates
    int *first_groups; // by set
    // The groups as the obstacles of a scene of their own, since their motions limit the step in the same way.
    Scene scene;
    Obstacles *movers;
    Kinematics *states;
    bool has_motion;
    double horizon;
} Pins;

int pins_group_count(const ClothSettings *own) {
    return (own->pinned.shape != NULL) + own->pins.count;
}

static const Obstacle *group_of(const ClothSettings *own, int group) {
    const int named = group - (own->pinned.shape != NULL);
    return named < 0 ? &own->pinned : (const Obstacle *)own->pins.items + named;
}

Text pins_group_key(const ClothSettings *own, int group, const char *key) {
    const int named = group - (own->pinned.shape != NULL);
    return named < 0 ? text_format("%s.pinned", key) : text_format("%s.pins.%s.shape", key, own->pins.names[named]);
}

int pins_find_group(const ClothSettings *own, const Region *region, Vector drawn, int group) {
    for (; group < pins_group_count(own); group++)
        if (region_shape_holds(region, group_of(own, group)->shape, drawn))
            return group;
    return NO_GROUP;
}

bool pins_check_settings(const Scene *scene, const ClothSettings *own, Error *error) {
    for (int i = 0; i < pins_group_count(own); i++)
        if (!obstacle_check(group_of(own, i), &scene->domain, error))
            return false;
    return true;
}

void pins_destroy_settings(ClothSettings *own) {
    for (int i = 0; i < pins_group_count(own); i++) {
        shape_destroy(group_of(own, i)->shape);
        movement_destroy(group_of(own, i)->motion);
    }
}

static const Movement *motion_of(const Pins *pins, int group) {
    return ((const Obstacle *)pins->scene.obstacles.items)[group].motion;
}

// A group whose motion fails stays as it was.
static void move_groups(Pins *pins, double time, Error *error) {
    for (int group = 0; group < pins->scene.obstacles.count; group++)
        if (motion_of(pins, group))
            movement_at(motion_of(pins, group), time, domain_longest(&pins->scene.domain), &pins->states[group], error);
}

static void list_groups(Pins *pins, const Population *population) {
    Named *groups = &pins->scene.obstacles;
    size_t capacity = 0;
    pins->first_groups = ALLOCATE(int, population->set_count);
    for (int set = 0; set < population->set_count; set++) {
        const ClothSettings *own = cloth_settings(population->sets[set].settings);
        pins->first_groups[set] = groups->count;
        for (int i = 0; i < pins_group_count(own); i++) {
            groups->items = memory_reserve(groups->items, &capacity, (size_t)groups->count + 1, sizeof(Obstacle));
            ((Obstacle *)groups->items)[groups->count++] = *group_of(own, i);
            pins->has_motion |= group_of(own, i)->motion != NULL;
        }
    }
}

Pins *pins_create(Cloth *cloth) {
    Population *population = &cloth->population;
    Pins *pins = ALLOCATE(Pins, 1);
    pins->scene.domain = population->source.scene->domain;
    pins->horizon = drives_horizon(population);
    list_groups(pins, population);
    if (!pins->has_motion)
        return pins;
    pins->group = columns_add(&population->store.rows, "pin_group", 1, COLUMN_GHOSTED | COLUMN_SAVED);
    pins->hold =
        columns_add(&population->store.rows, "hold", cloth->dim, COLUMN_GHOSTED | COLUMN_SAVED | COLUMN_DOUBLE);
    pins->movers = obstacles_create(&pins->scene);
    pins->states = ALLOCATE(Kinematics, pins->scene.obstacles.count);
    move_groups(pins, 0, &population->local_error);
    return pins;
}

void pins_destroy(Pins *pins) {
    obstacles_destroy(pins->movers);
    free(pins->scene.obstacles.items);
    free(pins->first_groups);
    free(pins->states);
    free(pins);
}

static Vector posed(const Pose *pose, Vector point) {
    return vector_add(pose->to, pose_turn(pose, vector_subtract(point, pose->from)));
}

// From a node to the nearest image of a point in the case's coordinates.
static Vector way_to(const Cloth *cloth, int64_t row, Vector point) {
    const Columns *rows = &cloth->population.store.rows;
    const Vector stored = vector_subtract(point, vector_from(rows->origin));
    return cloth_nearest_image(cloth, vector_subtract(stored, vector_from_quad(cloth_position(cloth, row))));
}

void pins_hold(Cloth *cloth, int64_t row, int group, Vector drawn, bool is_inherited) {
    const Population *population = &cloth->population;
    const Pins *pins = cloth->pins;
    const Domain *domain = &pins->scene.domain;
    group += pins->first_groups[population_set_index(population, row)];
    const Kinematics *state = pins->has_motion ? &pins->states[group] : &(Kinematics){0};
    Vector place = posed(&state->pose, drawn);
    // One that only a snapshot's rounding has moved goes back.
    const Vector error = way_to(cloth, row, place);
    if (is_inherited && vector_length(error) > 2 * FLT_EPSILON * (vector_length(place) + domain_longest(domain))) {
        place = vector_subtract(place, error);
        drawn = pose_to_body(&state->pose, place);
    }
    const Vector velocity =
        vector_add(state->velocity, vector_cross(state->spin, vector_subtract(place, state->pose.to)));
    *cloth_velocity(cloth, row) = QUAD_FROM(velocity);
    for (int axis = 0; axis < cloth->dim; axis++) {
        (*cloth_position(cloth, row))[axis] = (real)(place.at[axis] - domain->origin[axis]);
        if (pins->has_motion)
            column_set(pins->hold, axis, row, drawn.at[axis]);
    }
    if (pins->has_motion)
        column_set(pins->group, 0, row, group);
}

void pins_move(Cloth *cloth, Step pass) {
    Pins *pins = cloth->pins;
    const Nodes *nodes = &cloth->nodes;
    if (!pins->has_motion)
        return;
    move_groups(pins, pass.end, &cloth->population.local_error);
    for (int32_t node = 0; node < nodes->count; node++) {
        const int group = (int)column_reals(pins->group, 0)[node];
        if (nodes->inverse_mass[node] > 0 || !motion_of(pins, group))
            continue;
        Vector hold = {0};
        for (int axis = 0; axis < cloth->dim; axis++)
            hold.at[axis] = column_get(pins->hold, axis, node);
        const Vector way = way_to(cloth, node, posed(&pins->states[group].pose, hold));
        for (int axis = 0; axis < cloth->dim; axis++)
            nodes->velocity[node][axis] = (real)(way.at[axis] / pass.dt);
    }
}

double pins_step_limit(const Cloth *cloth, double dt, double distance) {
    const Pins *pins = cloth->pins;
    return pins->has_motion ? obstacles_step_limit(pins->movers, cloth->population.time, dt, distance, pins->horizon)
                            : dt;
}
