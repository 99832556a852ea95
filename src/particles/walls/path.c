// Faces are planes, which a line meets in closed form. Obstacles are found by sphere tracing (Hart 1996): a particle
// can safely go as far as the nearest surface is from it. That crawls along a surface that it grazes or slides on, so a
// longer stride, up to the tangent plane, is tried first. It is taken if two balls as large as the stride, which rest
// on the surface at its two ends, are empty and overlap: no wall can then lie between the ends.
#include "particles/walls/path.h"

#include "core/real.h"
#include "scene/space.h"

enum { MOST_LOOKS = 4096, MOST_PLANES = 3 };

// In skins, below the level of rest. A particle is lifted to the first, and heads for the second on a surface that is
// not yet its nearest, so that it becomes so.
static const double LIFTED_DEPTH = 0.5, DEEPEST = 0.75;
// In strides: how far a concave surface may reach into a ball, and how near the other side of a groove is.
static const double SAG = 0.05, GROOVE_WIDTH = 0.01;

Airspace airspace_create(const Scene *scene, const Barriers *barriers) {
    const Space space = domain_space(&scene->domain);
    Airspace airspace = {barriers, vector_from(scene->domain.size.length), .has_obstacles = scene->obstacles.count > 0,
                         .skin = larger(4 * space.tolerance, 8 * REAL_EPSILON * space.size)};
    for (int face = 0; face < FACE_COUNT; face++) {
        airspace.solid_faces |= (unsigned)scene_surface_is_solid(scene, face) << face;
        airspace.open_faces |= (unsigned)scene_surface_is_open(scene, face) << face;
    }
    return airspace;
}

static Waypoint between(Waypoint from, Waypoint to, double part) {
    if (part >= 1)
        return to;
    return (Waypoint){vector_step(from.point, part, vector_subtract(to.point, from.point)),
                      from.share + part * (to.share - from.share)};
}

// Where a point goes by another share of the step if it moves with the wall's solid.
static Waypoint carry(const Wall *wall, Waypoint from, double share) {
    const Touch *touch = &wall->encounter.touch;
    const Displacement *sweep = &wall->encounter.sweep;
    const Vector from_pivot = vector_step(touch->arm, touch->distance, touch->normal);
    const Vector pivot = vector_step(vector_subtract(wall->seen_from.point, from_pivot),
                                     from.share - wall->seen_from.share, sweep->offset);
    const double span = share - from.share;
    if (sweep->angle != 0)
        from.point =
            vector_add(pivot, vector_turn(vector_subtract(from.point, pivot), sweep->axis, span * sweep->angle));
    return (Waypoint){vector_step(from.point, span, sweep->offset), share};
}

static Wall see_obstacle(const Path *path, int obstacle, Waypoint from) {
    const Encounter encounter = barriers_meet_obstacle(path->airspace->barriers, obstacle, from.point, from.share);
    return (Wall){encounter, from, encounter.touch.distance - path->radius - path->airspace->skin};
}

Wall path_see(const Path *path, int surface, Waypoint from) {
    if (surface >= FACE_COUNT)
        return see_obstacle(path, surface - FACE_COUNT, from);
    const Encounter encounter = barriers_meet_face(path->airspace->barriers, surface, from.point);
    return (Wall){encounter, from, encounter.touch.distance - path->radius};
}

static Wall look(Path *path, Waypoint from) {
    path->looks++;
    return see_obstacle(path, ANY_OBSTACLE, from);
}

// Whether the end touches a plane that has not been dealt with, or lies behind one that has.
static bool is_in_the_way(const Path *path, const Touch *touch, double gap_at_end) {
    const double skin = path->airspace->skin;
    for (int i = 0; i < path->met_count && i < REMEMBERED_WALLS; i++)
        if (touches_are_alike(&path->met[i], touch))
            return gap_at_end < -skin / 4;
    return gap_at_end < skin / 2;
}

// Where a ball can rest: on one plane, or in a groove or a corner.
typedef struct {
    Wall planes[MOST_PLANES];
    int count;
    Vector normals; // their sum
} Seat;

static bool are_parallel(const Wall *one, const Wall *other) {
    return vector_dot(one->encounter.touch.normal, other->encounter.touch.normal) > 0.9;
}

// Fails if the plane is there already, or leaves a ball no room.
static bool add_to_seat(Seat *seat, const Wall *plane) {
    const Vector normals = vector_add(seat->normals, plane->encounter.touch.normal);
    for (int i = 0; i < seat->count; i++)
        if (are_parallel(&seat->planes[i], plane))
            return false;
    if (seat->count == MOST_PLANES || vector_length(normals) < 0.1)
        return false;
    seat->planes[seat->count++] = *plane;
    seat->normals = normals;
    return true;
}

// Looks from the centre of a ball that sits by the point that the first plane was seen from. Returns whether it is
// empty, and on that point's side of what it sees.
static bool seat_ball(Path *path, const Seat *seat, double size, Wall *seen) {
    const double skin = path->airspace->skin;
    const Waypoint base = seat->planes[0].seen_from;
    const double lift = size * seat->count / vector_dot(seat->normals, seat->normals);
    *seen = look(path, (Waypoint){vector_step(base.point, lift, seat->normals), base.share});
    const bool faces_base = wall_gap(seen, base) > smaller(seat->planes[0].gap, 0) - skin;
    for (const Wall *plane = seat->planes; plane < seat->planes + seat->count; plane++) {
        const double intrusion = wall_gap(plane, seen->seen_from) - seen->gap;
        if (intrusion < skin ? faces_base || seat->count == 1
                             : faces_base && intrusion < SAG * size && are_parallel(plane, seen))
            return true;
    }
    return false;
}

static bool balls_overlap(const Wall *one, const Wall *other) {
    return vector_length(vector_subtract(one->seen_from.point, other->seen_from.point)) < one->gap + other->gap;
}

typedef struct {
    Waypoint goal;
    double length; // a bound on how far the particle and any surface close in, on the way to the goal
    double part;   // of that way
    Seat seat;     // at its start
    Wall ball;     // as seen from its centre
} Stride;

static bool is_sliding(const Path *path, const Stride *stride) {
    const Wall *first = &stride->seat.planes[0];
    return first->gap < path->airspace->skin && wall_gap(first, stride->goal) < path->airspace->skin;
}

// A particle that slides on a turning solid goes straight as that solid sees it, since a chord would cut into it.
static Wall look_ahead(Path *path, const Stride *stride, double part) {
    const Wall *first = &stride->seat.planes[0];
    const Waypoint ahead = between(path->at, stride->goal, part);
    if (part >= 1 || first->encounter.sweep.angle == 0 || !is_sliding(path, stride))
        return look(path, ahead);
    return look(path, carry(first, between(path->at, carry(first, stride->goal, path->at.share), part), ahead.share));
}

static double part_to_plane(const Path *path, const Stride *stride, const Wall *plane, double level) {
    const double here = wall_gap(plane, path->at), there = wall_gap(plane, stride->goal);
    return here > level && there < level ? (here - level) / (here - there) : 1;
}

// If not, it shortens the stride or learns of the other side of a groove.
static bool starts_well(Path *path, Stride *stride) {
    if (seat_ball(path, &stride->seat, stride->part * stride->length, &stride->ball))
        return true;
    const double skin = path->airspace->skin, gap = wall_gap(&stride->ball, path->at);
    const bool is_groove = gap > -DEEPEST * skin && gap < GROOVE_WIDTH * stride->length + 2 * skin &&
                           add_to_seat(&stride->seat, &stride->ball);
    const double part = part_to_plane(path, stride, &stride->ball, -DEEPEST * skin);
    stride->part = is_groove ? smaller(stride->part, part) : stride->part / 2;
    return false;
}

static bool is_joined_to_start(Path *path, const Stride *stride, const Wall *landing) {
    if (balls_overlap(&stride->ball, landing))
        return true;
    Seat seat = {0};
    add_to_seat(&seat, landing);
    for (int i = 0; i < stride->seat.count && stride->seat.count > 1; i++)
        add_to_seat(&seat, &stride->seat.planes[i]);
    Wall ball;
    return seat_ball(path, &seat, stride->part * stride->length, &ball) && balls_overlap(&stride->ball, &ball);
}

// If not, it shortens the stride. One that started behind the plane of its landing has jumped a solid, unless it has
// only gone over a convex one, which stays behind the first plane. One that slides may sink into a concave surface, but
// one that flies in must find the place where it strikes, by Newton's method.
static bool lands_well(Path *path, Stride *stride, const Wall *landing) {
    const Wall *first = &stride->seat.planes[0];
    const double skin = path->airspace->skin, gap_before = wall_gap(landing, path->at);
    const double over_first = wall_gap(first, landing->seen_from);
    const bool has_jumped = gap_before < -skin && (over_first < -skin || over_first > landing->gap + skin);
    const bool has_overshot = landing->gap < -skin && !(is_sliding(path, stride) && are_parallel(first, landing));
    if (!has_jumped && !has_overshot && is_joined_to_start(path, stride, landing))
        return true;
    stride->part *= has_overshot && gap_before > skin ? gap_before / (gap_before - landing->gap) : 0.5;
    return false;
}

// Returns the nearest wall from the stride's end.
static Wall take_stride(Path *path, Waypoint goal, const Wall *nearest) {
    const Airspace *airspace = path->airspace;
    const double length =
        vector_length(vector_subtract(goal.point, path->at.point)) + airspace->swept * (goal.share - path->at.share);
    Stride stride = {goal, length, 1};
    add_to_seat(&stride.seat, nearest);
    if (nearest->gap >= airspace->skin / 2)
        stride.part = part_to_plane(path, &stride, nearest, 0);
    const double safe = smaller(stride.part, (nearest->gap + DEEPEST * airspace->skin) / length);
    while (stride.part > safe) {
        if (!starts_well(path, &stride))
            continue;
        const Wall landing = look_ahead(path, &stride, stride.part);
        if (lands_well(path, &stride, &landing))
            return landing;
    }
    return look_ahead(path, &stride, safe);
}

// Moves to where the wall was seen from, or out of the wall from there.
static void arrive(Path *path, Wall *nearest) {
    const Airspace *airspace = path->airspace;
    const double lift = larger(-LIFTED_DEPTH * airspace->skin - nearest->gap, 0);
    nearest->seen_from.point = vector_step(nearest->seen_from.point, lift, nearest->encounter.touch.normal);
    nearest->gap += lift;
    nearest->encounter.touch.distance += lift;
    path->at = nearest->seen_from;
    path->free_centre = path->at.point;
    path->free_radius = nearest->gap - airspace->skin - airspace->swept;
}

static double room_at(const Path *path, Vector point) {
    return path->free_radius - vector_length(vector_subtract(point, path->free_centre));
}

// A path that runs out of looks ends where it has got to.
static bool reach_obstacle(Path *path, Waypoint goal, Wall *wall) {
    if (room_at(path, path->at.point) > 0 && room_at(path, goal.point) > 0)
        return false;
    for (*wall = look(path, path->at);; *wall = take_stride(path, goal, wall)) {
        const Vector left = vector_subtract(goal.point, wall->seen_from.point);
        const bool is_there = wall->seen_from.share == goal.share && vector_dot(left, left) == 0;
        arrive(path, wall);
        if (wall->gap < path->airspace->skin / 2 &&
            is_in_the_way(path, &wall->encounter.touch, wall_gap(wall, (Waypoint){path->end, 1})))
            return true;
        if (path->looks > MOST_LOOKS)
            path_stop(path, wall);
        if (is_there || path->looks > MOST_LOOKS || room_at(path, goal.point) > 0)
            return false;
    }
}

static double face_gap(const Path *path, int face, Vector point) {
    const double distance = face % 2 ? path->airspace->size.at[face / 2] - point.at[face / 2] : point.at[face / 2];
    return path->airspace->solid_faces & 1U << face ? distance - path->radius : distance;
}

// The part of the way that is left at which it meets a face; infinite if it does not.
static double part_to_face(const Path *path, int face) {
    const Airspace *airspace = path->airspace;
    const double here = face_gap(path, face, path->at.point), there = face_gap(path, face, path->end);
    const Touch touch = {face, .normal = vector_along(face / 2, face % 2 ? -1 : 1)};
    if (airspace->solid_faces & 1U << face ? !is_in_the_way(path, &touch, there) : there >= 0)
        return INFINITY;
    return here < airspace->skin / 2 ? 0 : here / (here - smaller(there, 0));
}

bool path_reach_wall(Path *path, Wall *wall) {
    const Airspace *airspace = path->airspace;
    int first = -1;
    double part = INFINITY;
    for (unsigned faces = airspace->solid_faces | airspace->open_faces; faces; faces &= faces - 1) {
        const int face = __builtin_ctz(faces);
        const double candidate = face_gap(path, face, path->end) < airspace->skin ? part_to_face(path, face) : INFINITY;
        if (candidate < part)
            part = candidate, first = face;
    }
    const Waypoint goal = between(path->at, (Waypoint){path->end, 1}, part);
    if (!airspace->has_obstacles || !reach_obstacle(path, goal, wall)) {
        if (first < 0 || airspace->open_faces & 1U << first || path->looks > MOST_LOOKS)
            return false;
        path->at = goal;
        *wall = path_see(path, first, goal);
    }
    path->met[path->met_count++ % REMEMBERED_WALLS] = wall->encounter.touch;
    return true;
}

void path_stop(Path *path, const Wall *wall) {
    path->end = carry(wall, path->at, 1).point;
}

Vector path_end(const Path *path) {
    Vector end = path->end;
    for (unsigned faces = path->airspace->solid_faces; faces; faces &= faces - 1) {
        const int face = __builtin_ctz(faces);
        if (face_gap(path, face, end) < 0)
            end.at[face / 2] = face % 2 ? path->airspace->size.at[face / 2] - path->radius : path->radius;
    }
    return end;
}

double path_clearance(const Path *path) {
    return room_at(path, path->end);
}
