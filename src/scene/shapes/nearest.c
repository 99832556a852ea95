// The true distance to a shape made of others.
//
// The minimum of the parts' distances measures to faces that other parts hide, and is zero all over the seam between
// two that touch. Where it has measured to such a face, the nearest exit to the other side is found by branch and
// bound. A branch is a set of facets to get past, and its bound is the nearest point past them all. If that point is
// still on the side where it started, the part that keeps it there has facets of which one must be passed as well, and
// each makes a new branch. An exit must clear its facets by the tolerance, which a seam leaves no room for.
#include "scene/shapes/corner.h"
#include "scene/shapes/kind.h"

#include "core/real.h"

// These limit the work deep inside a heap of parts, where the distance matters least.
enum { MAX_DEPTH = 8, MAX_BRANCHES = 200, MAX_ITERATIONS = 16, BALL_SIZES = 4 };

// A shape within the whole, and the side of it to get to.
typedef struct {
    const Shape *shape;
    const Pose *pose;
    double sign; // 1 to get out, -1 to get in
    int part;    // of the whole; -1 for the whole itself
} Goal;

typedef struct {
    Goal goal;
    int index;    // among the shape's facets; -1 for a plane that touches it
    Sample plane; // as seen from the start
} Facet;

typedef struct {
    const Space *space;
    Goal whole;
    Vector start;
    Facet facets[MAX_DEPTH];
    int depth, branches;
    double shortest; // of the ways out so far, with their clearance; at first, how far to look
    double doubt;    // the shortest way that a branch which was given up may hold
    bool has_exit;
    Sample exit; // its length and direction
} Search;

static const Pose IN_PLACE = {0};

// Positive on the side to get to.
static int goal_facets(const Search *search, Goal goal, Vector point, Sample facets[MAX_FACETS]) {
    const Vector local = pose_to_body(goal.pose, point);
    int count = 1;
    if (goal.shape->kind->facets)
        count = goal.shape->kind->facets(goal.shape, search->space, local, facets);
    else
        facets[0] = shape_sample(goal.shape, search->space, local, INFINITY);
    for (int i = 0; i < count; i++)
        facets[i] = sample_signed(goal.sign, (Sample){facets[i].distance, pose_turn(goal.pose, facets[i].normal)});
    return count;
}

// The facet as it looks from `way` beyond the start.
static Plane flatten(const Search *search, const Facet *facet, Vector way, double clearance) {
    if (facet->index < 0)
        return (Plane){facet->plane.normal, clearance - facet->plane.distance};
    Sample facets[MAX_FACETS];
    goal_facets(search, facet->goal, vector_add(search->start, way), facets);
    const Sample *seen = &facets[facet->index];
    return (Plane){seen->normal, clearance - seen->distance + vector_dot(seen->normal, way)};
}

typedef enum { NO_ROOM, SETTLED, UNSETTLED } Outcome;

// Improves the shortest way past the branch's facets by Newton's method, which for flat ones is exact at once.
static Outcome settle(const Search *search, double clearance, Vector *way) {
    const double tolerance = search->space->tolerance;
    for (int iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
        Plane planes[MAX_DEPTH];
        for (int i = 0; i < search->depth; i++)
            planes[i] = flatten(search, &search->facets[i], *way, clearance);
        const Vector before = *way;
        if (!corner_find(planes, search->depth, tolerance / 100, way))
            return NO_ROOM;
        if (vector_length(vector_subtract(*way, before)) < tolerance)
            return SETTLED;
    }
    return UNSETTLED;
}

// On the line between two spheres their facets look like a seam, which from a little to the side they do not.
static Outcome find_way(const Search *search, Vector *way) {
    const double tolerance = search->space->tolerance;
    const Vector aside = {{0.48, 0.64, search->space->dim == 3 ? 0.6 : 0}};
    const Vector second_guess = vector_step(*way, 1e-3 * search->space->size, aside);
    const Outcome outcome = settle(search, tolerance, way);
    if (outcome != NO_ROOM)
        return outcome;
    *way = second_guess;
    return settle(search, tolerance, way);
}

// Whether a point that has just cleared a face has thereby just passed a wall.
static bool is_behind_wall(const Space *space, Vector point) {
    for (int axis = 0; axis < space->dim; axis++)
        if (fabs(bounds_excess(&space->walls, point, axis) - space->tolerance) < 0.75 * space->tolerance)
            return true;
    return false;
}

static bool has_arrived(const Shape *shape, const Space *space, double sign, Vector point) {
    return sign * shape_sample(shape, space, point, INFINITY).distance > space->tolerance / 2;
}

static void record(Search *search, Vector way, Outcome outcome) {
    search->shortest = vector_length(way);
    search->has_exit = true;
    Vector exact = way;
    if (outcome != SETTLED || settle(search, 0, &exact) != SETTLED)
        exact = way;
    const double length = vector_length(exact);
    search->exit = (Sample){length, vector_unit(length > search->space->tolerance ? exact : way),
                            search->facets[search->depth - 1].goal.part};
}

static void branch(Search *search, Goal goal, Vector way);

static void follow(Search *search, Vector way) {
    const double before = vector_length(way);
    const Outcome outcome = find_way(search, &way);
    const double length = vector_length(way);
    const Vector point = vector_add(search->start, way);
    if (outcome == NO_ROOM || !(length > 0 && length < search->shortest))
        return;
    search->branches++;
    if (search->whole.sign > 0 && is_behind_wall(search->space, point))
        return;
    if (has_arrived(search->whole.shape, search->space, search->whole.sign, point))
        record(search, way, outcome);
    else if (outcome == UNSETTLED || search->depth == MAX_DEPTH)
        search->doubt = smaller(search->doubt, larger(before, length));
    else
        branch(search, search->whole, way);
}

static void add_facet(Search *search, Facet facet, Vector way) {
    if (search->branches > MAX_BRANCHES)
        return;
    search->facets[search->depth++] = facet;
    follow(search, way);
    search->depth--;
}

typedef struct {
    int count;
    Vector normals[2 * MAX_FACETS];
} Discovered;

static bool discover(Discovered *known, Vector normal) {
    for (int i = 0; i < known->count; i++)
        if (vector_dot(known->normals[i], normal) > 0.99)
            return false;
    if (known->count == LENGTH(known->normals))
        return false;
    known->normals[known->count++] = normal;
    return true;
}

// A mesh shows only its nearest face. The others show themselves to a ball that is pushed into it, face after face.
// The ball shrinks until it fits.
static void branch_on_unlisted_facets(Search *search, Goal goal, Vector way, Sample nearest) {
    Discovered known = {1, {nearest.normal}};
    const double largest = 1.5 * search->shortest;
    for (int size = 0; size < BALL_SIZES; size++) {
        const double radius = ldexp(largest, -size);
        Sample seen[MAX_FACETS] = {nearest};
        Vector centre = way;
        for (int push = 0; push < search->space->dim; push++) {
            centre = vector_step(centre, -seen->distance - radius, seen->normal);
            goal_facets(search, goal, vector_add(search->start, centre), seen);
            if (seen->distance < -0.99 * radius)
                return;
            const Sample plane = {seen->distance - vector_dot(seen->normal, centre), seen->normal};
            if (discover(&known, plane.normal))
                add_facet(search, (Facet){goal, -1, plane}, way);
        }
    }
}

static int most_positive(const Sample *facets, int count, double sign) {
    int best = 0;
    for (int i = 1; i < count; i++)
        best = sign * facets[i].distance > sign * facets[best].distance ? i : best;
    return best;
}

// Getting in takes every facet, so the furthest will do for now. Getting out takes any, and the nearest goes first.
static void branch_on_facets(Search *search, Goal goal, Vector way) {
    Sample facets[MAX_FACETS];
    const int count = goal_facets(search, goal, vector_add(search->start, way), facets);
    const Sample first = facets[0];
    for (int tried = 0; tried < (goal.sign > 0 ? count : 1); tried++) {
        const int index = most_positive(facets, count, goal.sign);
        if (-facets[index].distance < search->shortest + vector_length(way))
            add_facet(search, (Facet){goal, index}, way);
        facets[index].distance = -INFINITY;
    }
    if (goal.sign > 0 && goal.shape->kind->has_unlisted_facets)
        branch_on_unlisted_facets(search, goal, way, first);
}

typedef struct {
    Search *search;
    Goal goal; // with the sign of the union that the group is
    Vector way;
} Fork;

static void branch_on_part(void *context, int part) {
    const Fork *fork = context;
    const Goal *goal = &fork->goal;
    const Group *group = &goal->shape->group;
    branch(fork->search,
           (Goal){group_part(group, part), goal->pose, goal->sign * group_part_sign(group, part),
                  goal->part < 0 ? part : goal->part},
           fork->way);
}

// Getting out of a union takes every part, so the deepest will do for now. Getting in takes any.
static void branch_on_group(Search *search, Goal goal, Vector way) {
    const Group *group = &goal.shape->group;
    Fork fork = {search, goal, way};
    fork.goal.sign *= group->is_inverted ? -1 : 1;
    const Vector start = pose_to_body(goal.pose, search->start);
    const Vector point = pose_to_body(goal.pose, vector_add(search->start, way));
    if (fork.goal.sign > 0)
        branch_on_part(&fork, shape_sample(goal.shape, search->space, point, INFINITY).part);
    else
        hierarchy_visit(&group->hierarchy, &start, &search->shortest, branch_on_part, &fork);
}

static void branch(Search *search, Goal goal, Vector way) {
    if (goal.shape->kind == &PLACED_KIND)
        branch(search, (Goal){goal.shape->placed.body, &goal.shape->placed.pose, goal.sign, goal.part}, way);
    else if (goal.shape->kind->is_group)
        branch_on_group(search, goal, way);
    else
        branch_on_facets(search, goal, way);
}

// The surface on the way out (`sign` 1) or in (-1). Each round looks twice as far as the last, which keeps the far
// branches out of it, and leaves a distance that is known to be free when there are too many.
static Sample search_surface(const Shape *shape, const Space *space, Vector point, double sign, Sample plain) {
    const double least = larger(fabs(plain.distance), 2 * space->tolerance);
    Sample bound = {-sign * least, plain.normal, plain.part, .is_bound = true};
    for (int round = 0;; round++) {
        const double reach = ldexp(1.25 * least + space->resolution, round), known = round ? reach / 2 : least;
        if (!(known < least + 4 * space->size))
            break;
        Search search = {space, {shape, &IN_PLACE, sign, -1}, point, .shortest = reach, .doubt = INFINITY};
        branch(&search, search.whole, (Vector){0});
        if (search.branches > MAX_BRANCHES && (known > least || !search.has_exit))
            search.doubt = known;
        if (search.doubt < search.shortest - 2 * space->tolerance) {
            bound.distance = -sign * larger(search.doubt, known);
            break;
        }
        if (search.has_exit)
            return (Sample){-sign * search.exit.distance, vector_scale(sign, search.exit.normal),
                            sign > 0 || search.exit.part < 0 ? plain.part : search.exit.part};
    }
    return bound;
}

// Whether the face that a sample has measured to has the other side behind it.
static bool is_exposed(const Shape *shape, const Space *space, Vector point, Sample plain, double sign) {
    const Vector beyond = vector_step(point, sign * space->tolerance - plain.distance, plain.normal);
    return !(sign > 0 && is_behind_wall(space, beyond)) && (!plain.is_bound || has_arrived(shape, space, sign, beyond));
}

Sample shape_nearest_within(const Shape *shape, const Space *space, Vector point, double reach) {
    const Sample plain = shape_sample(shape, space, point, INFINITY);
    if (plain.distance >= reach)
        return plain;
    // Right by a face, the point may be on either side of the true surface.
    const bool may_be_inside = plain.distance <= space->tolerance / 2;
    const bool may_be_outside = plain.distance >= -space->tolerance / 2;
    Sample nearest = plain;
    if (may_be_inside && !is_exposed(shape, space, point, plain, 1))
        nearest = search_surface(shape, space, point, 1, plain);
    if (may_be_outside && nearest.distance >= -space->tolerance && !is_exposed(shape, space, point, plain, -1))
        nearest = search_surface(shape, space, point, -1, plain);
    return nearest;
}

Sample shape_nearest(const Shape *shape, const Space *space, Vector point) {
    return shape_nearest_within(shape, space, point, INFINITY);
}
