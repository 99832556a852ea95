// A pass takes the tangent planes of the surfaces that each node may reach, and moves them evenly with their solids.
// Afterwards any node that has gone further than it was known to be free is followed along its path, so that one which
// was jerked, or met a surface that curves towards it, still ends on the right side.
#include "particles/springs/contacts/brushes.h"

#include "particles/springs/outside.h"
#include "particles/walls/rebound.h"

// A node is expected to go this many times as far as it would by itself, and this share of its spacing further.
static const double LEEWAY = 1.5, MARGIN = 0.5;
// Of its radius: how near a surface a node may get before its path is corrected.
static const double GUARDED_SHARE = 0.5;
// Nodes that follow each other lie close, so this many are first looked at as one.
enum { BLOCK = 16 };

// How near a surface must be for a node to meet it.
static double reach_of(const Cloth *cloth, Step pass, double radius, double speed, double spacing) {
    const Brushes *brushes = cloth->brushes;
    return radius + brushes->airspace.swept + MARGIN * spacing +
           LEEWAY * (speed + brushes->gravity * pass.dt) * pass.dt;
}

// The barriers are as at the start of the pass. Returns the node's clearance.
static double list_planes(const Cloth *cloth, Step pass, int32_t node, unsigned near) {
    Brushes *brushes = cloth->brushes;
    const int set = population_set_index(&cloth->population, node);
    const Quad *position = cloth_position(cloth, node);
    const double speed = vector_length(vector_from_quad(&cloth->nodes.velocity[node]));
    double clearance = reach_of(cloth, pass, brushes->radii[set], speed, (*position)[3]);
    Touch touches[MOST_TOUCHES];
    const int count =
        barriers_touching(cloth->population.barriers, near, vector_from_quad(position), clearance, touches);
    for (const Touch *touch = touches; touch < touches + count; touch++) {
        *brush_list_append(&brushes->planes) =
            (Brush){touch->normal,
                    .arm = touch->arm,
                    .node = node,
                    .other = cloth->nodes.count,
                    .surface = touch->surface,
                    .gap = (real)(touch->distance - brushes->radii[set]),
                    .friction = (real)brushes_friction(brushes, set, touch->surface)};
        clearance = smaller(clearance, touch->distance);
    }
    return clearance;
}

// The surfaces that may be within reach of any of some nodes.
static unsigned survey_block(const Cloth *cloth, Step pass, int32_t first, int32_t end, double radius, double *reach) {
    Quad low = *cloth_position(cloth, first), high = low;
    double squared_speed = 0;
    for (int32_t node = first; node < end; node++) {
        const Quad position = *cloth_position(cloth, node);
        for (int i = 0; i < 4; i++) {
            low[i] = position[i] < low[i] ? position[i] : low[i];
            high[i] = position[i] > high[i] ? position[i] : high[i];
        }
        squared_speed = larger(quad_square(&cloth->nodes.velocity[node]), squared_speed);
    }
    const Quad centre = (low + high) / 2, half = high - centre;
    *reach = reach_of(cloth, pass, radius, sqrt(squared_speed), high[3]);
    return barriers_near(cloth->population.barriers, vector_from_quad(&centre),
                         *reach + vector_length(vector_from_quad(&half)));
}

static void list_all_planes(const Cloth *cloth, Step pass) {
    Brushes *brushes = cloth->brushes;
    const Nodes *nodes = &cloth->nodes;
    const int32_t *holders = sharing_holders(cloth->sharing);
    double radius = 0, reach;
    for (int set = 0; set < cloth->population.set_count; set++)
        radius = larger(radius, brushes->radii[set]);
    brushes->clearances =
        memory_reserve(brushes->clearances, &brushes->clearance_capacity, (size_t)nodes->count, sizeof(real));
    for (int32_t first = 0; first < nodes->count; first += BLOCK) {
        const int32_t end = first + BLOCK < nodes->count ? first + BLOCK : nodes->count;
        const unsigned near = survey_block(cloth, pass, first, end, radius, &reach);
        for (int32_t node = first; node < end; node++) {
            const bool may_meet = near && holders[node] && nodes->inverse_mass[node] > 0;
            brushes->clearances[node] = (real)(may_meet ? list_planes(cloth, pass, node, near) : reach);
        }
    }
}

// Once the barriers have passed. The plane gets the normal that it ends with, and the speed that takes it there.
static void follow_surface(const Cloth *cloth, Step pass, Brush *plane) {
    const Brushes *brushes = cloth->brushes;
    const Vector centre = vector_from_quad(cloth_position(cloth, plane->node));
    const double distance = plane->gap + brushes->radii[population_set_index(&cloth->population, plane->node)];
    const Vector place = vector_step(centre, brushes->airspace.skin - distance, plane->normal);
    Wall wall = path_see(&(Path){&brushes->airspace}, plane->surface, (Waypoint){place});
    wall.encounter.touch.normal = plane->normal;
    wall.encounter.touch.distance = distance;
    wall.seen_from.point = centre;
    wall.gap = 0;
    const Vector along = vector_across(wall.encounter.shift, plane->normal = wall_normal(&wall, 1));
    plane->velocity =
        vector_scale(1 / pass.dt, vector_step(along, -wall_gap(&wall, (Waypoint){centre, 1}), plane->normal));
}

static void pass_barriers(Cloth *cloth, double start, double end) {
    Population *population = &cloth->population;
    barriers_pass(population->barriers, start, end, &population->local_error);
    cloth->brushes->airspace.swept = barriers_swept_distance(population->barriers);
}

// The barriers first pass backwards, which tells how far they sweep and leaves them at the start.
void brushes_find_surfaces(Cloth *cloth, Step pass) {
    Brushes *brushes = cloth->brushes;
    BrushList *planes = &brushes->planes;
    brushes->gravity = (real)vector_length(population_present_gravity(&cloth->population));
    planes->count = 0;
    if (airspace_has_walls(&brushes->airspace)) {
        pass_barriers(cloth, pass.end, pass.start);
        list_all_planes(cloth, pass);
        pass_barriers(cloth, pass.start, pass.end);
    }
    for (Brush *plane = planes->items; plane < planes->items + planes->count; plane++)
        if (!barriers_stand_still(cloth->population.barriers, plane->surface))
            follow_surface(cloth, pass, plane);
    brushes_arrange(cloth, pass);
}

static void guard(const Cloth *cloth, Step step, Step pass, int32_t node) {
    const Brushes *brushes = cloth->brushes;
    const Nodes *nodes = &cloth->nodes;
    const int set = population_set_index(&cloth->population, node);
    const Waypoint start = {vector_from_quad(cloth_position(cloth, node))};
    Path path = {&brushes->airspace, GUARDED_SHARE * brushes->radii[set], start,
                 vector_add(start.point, vector_from_quad(&nodes->shift[node]))};
    Wall wall;
    if (!path_reach_wall(&path, &wall))
        return;
    Rebound rebound = {cloth->population.barriers,
                       1 / nodes->inverse_mass[node],
                       pass.dt,
                       step.dt,
                       vector_from_quad(&nodes->velocity[node]),
                       .launch = start};
    do
        rebound_from(&rebound, &path, &wall, 0, brushes_friction(brushes, set, wall.encounter.touch.surface));
    while (!rebound_is_exhausted(&rebound, &path) && path_reach_wall(&path, &wall));
    if (rebound_is_exhausted(&rebound, &path))
        path_stop(&path, &wall);
    rebound_finish(&rebound);
    const Vector shift = vector_subtract(path_end(&path), start.point);
    for (int axis = 0; axis < cloth->dim; axis++) {
        nodes->shift[node][axis] = (real)shift.at[axis];
        nodes->velocity[node][axis] = (real)rebound.velocity.at[axis];
    }
}

// A shift that is not finite is left for the step to report.
static void guard_all(const Cloth *cloth, Step step, Step pass) {
    const Brushes *brushes = cloth->brushes;
    const real spare = (real)(brushes->airspace.swept + brushes->airspace.skin);
    for (int32_t node = 0; node < cloth->population.store.rows.count; node++) {
        const real squared = quad_square(&cloth->nodes.shift[node]), room = brushes->clearances[node] - spare;
        if ((room <= 0 || squared >= room * room) && isfinite(squared) && cloth->nodes.inverse_mass[node] > 0)
            guard(cloth, step, pass, node);
    }
}

void brushes_end(Cloth *cloth, Step step, Step pass) {
    const BrushList *planes = &cloth->brushes->planes;
    if (!airspace_has_walls(&cloth->brushes->airspace))
        return;
    Timer *timer = &cloth->population.team->timer;
    const Phase outer = timer_enter(timer, PHASE_COLLISIONS);
    brushes_collect_impulses(cloth);
    for (const Brush *plane = planes->items; plane < planes->items + planes->count; plane++)
        if (plane->node < cloth->population.store.rows.count)
            barriers_add_load(cloth->population.barriers, &(Touch){plane->surface, .arm = plane->arm},
                              vector_scale(-1 / step.dt, plane->impulse));
    guard_all(cloth, step, pass);
    timer_leave(timer, outer);
}
