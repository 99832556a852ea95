// Faces are planes, which a line meets in closed form. Obstacles are found by sphere tracing (Hart 1996): a particle
// can safely go as far as the nearest surface is from it. That crawls along a surface that it grazes or slides on, so a
// longer stride, up to the tangent plane, is tried first. It is taken if a ball as large as the stride, resting on the
// known planes above its middle, meets nothing else, and if the stride ends on the same side of the surface.
#include "particles/walls/path.h"

enum { MOST_LOOKS = 4096, MOST_PLANES = 3 };

// In skins, below the level of rest. A particle is lifted to the first, and heads for the second on a surface that is
// not yet its nearest, so that it becomes so.
static const double LIFTED_DEPTH = 0.5, DEEPEST = 0.75;
// In strides. Whatever stands about twice as high above a surface stops a particle that slides along it.
static const double ROUGHNESS = 0.05;

static Waypoint between(Waypoint from, Waypoint to, double part) {
    if (part >= 1)
        return to;
    return (Waypoint){vector_step(from.point, part, vector_subtract(to.point, from.point)),
                      from.share + part * (to.share - from.share)};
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

typedef struct {
    Waypoint goal;
    double length; // a bound on how far the particle and any surface close in, on the way to the goal
    double part;   // of that way
    Wall planes[MOST_PLANES];
    int plane_count;
} Stride;

static void stop_at_plane(const Path *path, Stride *stride, const Wall *plane, double level) {
    const double here = wall_gap(plane, path->at), there = wall_gap(plane, stride->goal);
    if (there < level)
        stride->part = smaller(stride->part, (here - level) / (here - there));
}

static Vector sum_of_normals(const Stride *stride) {
    Vector sum = {0};
    for (int i = 0; i < stride->plane_count; i++)
        sum = vector_add(sum, stride->planes[i].encounter.touch.normal);
    return sum;
}

static bool knows_plane(const Stride *stride, const Wall *wall) {
    for (int i = 0; i < stride->plane_count; i++)
        if (vector_dot(stride->planes[i].encounter.touch.normal, wall->encounter.touch.normal) > 0.9)
            return true;
    return false;
}

// Adds the other side of a groove, or a wall ahead, unless it leaves the ball no room.
static bool learn_plane(const Path *path, Stride *stride, const Wall *wall) {
    const double level = -DEEPEST * path->airspace->skin;
    if (stride->plane_count == MOST_PLANES || knows_plane(stride, wall) || wall_gap(wall, path->at) <= level ||
        vector_length(vector_add(sum_of_normals(stride), wall->encounter.touch.normal)) < 0.1)
        return false;
    stride->planes[stride->plane_count++] = *wall;
    stop_at_plane(path, stride, wall, level);
    return true;
}

// If not, it shortens the stride or learns of another plane.
static bool has_headroom(Path *path, Stride *stride) {
    const double length = stride->part * stride->length;
    const Vector sum = sum_of_normals(stride);
    Waypoint above = between(path->at, stride->goal, stride->part / 2);
    above.point = vector_step(above.point, length * stride->plane_count / vector_dot(sum, sum), sum);
    const Wall seen = look(path, above);
    // High in a narrow groove, the ball may have come out on the far side of a thin solid.
    const bool is_on_this_side =
        stride->plane_count == 1 || wall_gap(&seen, path->at) > -ROUGHNESS * length - path->airspace->skin;
    for (int i = 0; i < stride->plane_count && is_on_this_side; i++)
        if (seen.gap >= wall_gap(&stride->planes[i], above) - ROUGHNESS * length)
            return true;
    if (!learn_plane(path, stride, &seen))
        stride->part /= 2;
    return false;
}

// If not, it shortens the stride. One that started behind the plane of its landing has crossed a solid, unless it has
// only gone over a convex one, which stays behind the first plane. One that slides may sink into a concave surface, but
// one that flies in must find the place where it strikes, by Newton's method.
static bool lands_well(const Path *path, Stride *stride, const Wall *landing) {
    const Wall *first = &stride->planes[0];
    const double skin = path->airspace->skin, gap_before = wall_gap(landing, path->at);
    const double over_first = wall_gap(first, landing->seen_from);
    const bool has_crossed = gap_before < -skin && (over_first < -skin || over_first > landing->gap + skin);
    const bool slides = first->gap < skin && wall_gap(first, stride->goal) < skin && knows_plane(stride, landing);
    const bool has_overshot = landing->gap < -skin && !slides;
    if (has_crossed || has_overshot)
        stride->part *= gap_before > skin ? gap_before / (gap_before - landing->gap) : 0.5;
    return !has_crossed && !has_overshot;
}

// Returns the nearest wall from the stride's end.
static Wall take_stride(Path *path, Waypoint goal, const Wall *nearest) {
    const Airspace *airspace = path->airspace;
    const double length =
        vector_length(vector_subtract(goal.point, path->at.point)) + airspace->swept * (goal.share - path->at.share);
    Stride stride = {goal, length, 1, {*nearest}, 1};
    if (nearest->gap >= airspace->skin / 2)
        stop_at_plane(path, &stride, nearest, 0);
    const double safe = smaller(stride.part, (nearest->gap + DEEPEST * airspace->skin) / length);
    while (stride.part > safe) {
        if (!has_headroom(path, &stride))
            continue;
        const Wall landing = look(path, between(path->at, goal, stride.part));
        if (lands_well(path, &stride, &landing))
            return landing;
    }
    return look(path, between(path->at, goal, safe));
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
    const double depth = larger(-wall_gap(wall, (Waypoint){path->at.point, 1}), 0);
    path->end = vector_step(path->at.point, depth, wall_normal(wall, 1));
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
